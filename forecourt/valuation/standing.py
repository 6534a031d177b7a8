"""Where a dealer's cars stand among their rivals."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np

from forecourt.liquidity.rivals import RIVAL_YEARS
from forecourt.listings.arrays import Columns
from forecourt.listings.car import Car


class Offered(NamedTuple):
    """The plausible cars of one model that are on offer, the cheapest first."""

    # Each one's place in the arrays, by the key that its adverts share.
    places: dict[str, int]
    years: np.ndarray
    prices: np.ndarray
    # The saving against the fair price, as `verdicts` gives it.
    scores: np.ndarray


def standing(
    cars: Sequence[Car], scores: np.ndarray, offered: Mapping[str, Offered], own_cars: Set[str]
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


def _without(offered: Offered, own_cars: Set[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The years, prices and scores of the others."""
    is_kept = np.ones(len(offered.prices), bool)
    is_kept[[offered.places[key] for key in offered.places.keys() & own_cars]] = False
    return offered.years[is_kept], offered.prices[is_kept], offered.scores[is_kept]


def _rank(own: float, others: np.ndarray) -> float:
    return np.nan if np.isnan(own) else 1.0 + float(np.count_nonzero(others < own))
