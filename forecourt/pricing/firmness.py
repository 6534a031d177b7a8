"""Whether a verdict is firm, and if it is only rough, why."""

from enum import StrEnum

import numpy as np

from forecourt.listings.arrays import Columns
from forecourt.pricing.comparables import COMPARABLES, Neighbours
from forecourt.pricing.rating import Rating, first_that_holds
from forecourt.pricing.slips import SLIPS

# A firm verdict has a range within this factor, about a quarter either way.
FIRM_RANGE = 1.6
# Its fair price is no further than this outside the prices that its comparables ask.
FURTHEST_OUTSIDE = 0.1
# If so many of its comparables are better buys, a car is not clearly cheap; and if worse, not clearly dear.
TOO_MANY_AGAINST = 4
_CHEAP = (Rating.SUSPICIOUSLY_LOW, Rating.GREAT)


class Firmness(StrEnum):
    FIRM = "firm"
    ROUGH = "rough"


class Roughness(StrEnum):
    PROVISIONAL = "the advert pages are still to be read"
    ODD_ENGINE = "such cars never have that engine size, so it was valued without it"
    ODD_POWER = "such cars never have that power, so it was valued without it"
    RARE = "few such cars are known"
    SCATTERED = "such cars' prices vary widely"
    LIKE_CARS_CHEAPER = "the cars most like it ask less than this suggests"
    LIKE_CARS_DEARER = "the cars most like it ask more than this suggests"


def why_rough(rated: Columns, price: np.ndarray, near: Neighbours, is_provisional: bool) -> np.ndarray:
    """The first reason that holds for each car, or None. `rated` has its estimates and its verdict."""
    fair, asked = rated["fair_price"], near.price[:, :COMPARABLES]
    adjusted = near.price_to_value[:, :COMPARABLES] * fair[:, None]
    cheapest, dearest = np.fmin.reduce(asked, axis=1), np.fmax.reduce(asked, axis=1)
    is_cheap = (rated["rating"] == _CHEAP[0]) | (rated["rating"] == _CHEAP[1])
    is_dear = rated["rating"] == Rating.OVERPRICED
    is_beaten = (price > dearest) | ((adjusted < price[:, None]).sum(axis=1) >= TOO_MANY_AGAINST)
    beats_them = (price < cheapest) | ((adjusted > price[:, None]).sum(axis=1) >= TOO_MANY_AGAINST)
    rules = {
        Roughness.PROVISIONAL: np.full(len(fair), is_provisional),
        Roughness.ODD_ENGINE: rated[SLIPS["engine_cc"]] > 0,
        Roughness.ODD_POWER: rated[SLIPS["power_hp"]] > 0,
        Roughness.RARE: rated["is_rare"] | np.isnan(cheapest),
        Roughness.SCATTERED: rated["high"] > FIRM_RANGE * rated["low"],
        Roughness.LIKE_CARS_CHEAPER: (fair > (1 + FURTHEST_OUTSIDE) * dearest) | (is_cheap & is_beaten),
        Roughness.LIKE_CARS_DEARER: (fair < (1 - FURTHEST_OUTSIDE) * cheapest) | (is_dear & beats_them),
    }
    return first_that_holds(rules)
