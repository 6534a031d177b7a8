"""Where a dealer's cars stand among their rivals."""

from collections.abc import Set

import numpy as np

from forecourt.liquidity.rivals import RIVAL_YEARS
from forecourt.listings.arrays import UNSTATED, Cars, Columns, numbers, text_hash
from forecourt.pricing.comparables import Pool
from forecourt.pricing.naming import family_labels

_COMPARED = ("year", "price", "score")


def standing(cars: Cars, pool: Pool, own_cars: Set[str]) -> Columns:
    """Count each car's rivals, and rank it among them by price and by value.

    A rival is an advert on offer of the same family, within RIVAL_YEARS of the car's year. Rank 1 is the
    cheapest, or the best value. The cars with a key in `own_cars` are nobody's rivals.
    """
    names = ("rivals", "price_rank", "value_rank", "cheapest_rival", "median_rival")
    rows = np.full((len(cars), len(names)), np.nan)
    others, own = pool.columns, np.array([text_hash(key) for key in own_cars], np.uint64)
    families, (years, prices, scores) = family_labels(cars), (numbers(cars, name) for name in _COMPARED)
    for family in set(families.tolist()) - {UNSTATED}:
        of_family = pool.rows_of(family)
        is_rival = others["on_offer"][of_family] & ~np.isin(others["car"][of_family], own)
        their_years, their_prices, their_scores = (others[name][of_family][is_rival] for name in _COMPARED)
        for place in np.flatnonzero((families == family) & ~np.isnan(years)):
            is_near = np.abs(their_years - years[place]) <= RIVAL_YEARS
            asked = their_prices[is_near]
            rows[place, 0] = len(asked)
            if len(asked):
                ranks = _rank(prices[place] or np.nan, asked), _rank(-scores[place], -their_scores[is_near])
                # The pool holds each family's cars in the order of their prices.
                rows[place, 1:] = (
                    *ranks,
                    asked[0],
                    (asked[(len(asked) - 1) // 2] + asked[len(asked) // 2]) / 2,
                )
    return dict(zip(names, rows.T, strict=True))


def _rank(own: float, others: np.ndarray) -> float:
    return np.nan if np.isnan(own) else 1.0 + float(np.count_nonzero(others < own))
