"""Where a dealer's cars stand among their rivals."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from forecourt.liquidity.rivals import RIVAL_YEARS
from forecourt.listings.arrays import Columns
from forecourt.listings.car import Car


class Offered(NamedTuple):
    """The plausible cars of one model that are on offer at a price."""

    car_keys: list[str]
    years: np.ndarray
    prices: np.ndarray
    # The saving against the fair price, as `verdicts` gives it.
    scores: np.ndarray


def standing(
    cars: Sequence[Car], scores: np.ndarray, offered: Mapping[str, Offered], own_cars: Collection[str]
) -> Columns:
    """For each car, among the others of its model within RIVAL_YEARS. `offered` goes by model key.

    Rank 1 is the cheapest, or the best value. The cars with a key in `own_cars` are nobody's rivals.
    """
    names = ("rivals", "price_rank", "value_rank", "cheapest_rival", "median_rival")
    rows = np.full((len(cars), len(names)), np.nan)
    others = {key: _without(of_model, own_cars) for key, of_model in offered.items()}
    for place, car in enumerate(cars):
        if car["family"] is None or car["year"] is None:
            continue
        years, prices, their_scores = others[car.model_key]
        is_near = np.abs(years - car["year"]) <= RIVAL_YEARS
        prices = prices[is_near]
        rows[place, 0] = len(prices)
        if len(prices):
            ranks = _rank(car["price"] or np.nan, prices), _rank(-scores[place], -their_scores[is_near])
            rows[place, 1:] = (
                *ranks,
                prices[0],
                (prices[(len(prices) - 1) // 2] + prices[len(prices) // 2]) / 2,
            )
    return dict(zip(names, rows.T, strict=True))


def _without(offered: Offered, own_cars: Collection[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The years, prices and scores of the others, the cheapest first."""
    kept = np.flatnonzero([key not in own_cars for key in offered.car_keys])
    kept = kept[np.argsort(offered.prices[kept])]
    return offered.years[kept], offered.prices[kept], offered.scores[kept]


def _rank(own: float, others: np.ndarray) -> float:
    return np.nan if np.isnan(own) else 1.0 + float(np.count_nonzero(others < own))
