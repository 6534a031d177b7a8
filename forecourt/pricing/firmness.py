"""Whether a verdict is firm, and if it is only rough, why."""

from enum import StrEnum

import numpy as np

from forecourt.listings.arrays import Columns
from forecourt.pricing.comparables import Neighbours
from forecourt.pricing.rating import Rating, first_that_holds
from forecourt.pricing.slips import SLIPS

# A verdict is firm only if `high` is at most this many times `low`, which is about a quarter either way.
FIRM_RANGE = 1.6
# A firm fair price lies at most this share outside its comparables' asking prices. Further out, it rests on
# the model alone.
FURTHEST_OUTSIDE = 0.07
# A comparable that asks within this share of the price does not show the car to be cheap or dear.
SAME_PRICE = 0.01
# The adjusted prices contradict a verdict if this many of the five lie on the wrong side of the car's price.
CONTRADICTING_COMPARABLES = 4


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
    """Return each car's first Roughness that applies, or None. `rated` has its estimates and verdict."""
    fair, rating = rated["fair_price"], rated["rating"]
    # A comparable that has no verdict of its own is no evidence, so its price is ignored.
    asked = np.where(np.isnan(near.price_to_value), np.nan, near.price)
    adjusted = near.price_to_value * fair[:, None]
    cheapest, dearest = np.fmin.reduce(asked, axis=1), np.fmax.reduce(asked, axis=1)
    too_high = fair > (1 + FURTHEST_OUTSIDE) * dearest
    too_high |= _is_contradicted(
        is_strong=(rating == Rating.GREAT) | (rating == Rating.SUSPICIOUSLY_LOW),
        is_mild=rating == Rating.GOOD,
        all_against=dearest < (1 + SAME_PRICE) * price,
        adjusted_against=adjusted < price[:, None],
    )
    too_low = fair < (1 - FURTHEST_OUTSIDE) * cheapest
    too_low |= _is_contradicted(
        is_strong=rating == Rating.OVERPRICED,
        is_mild=rating == Rating.HIGH,
        all_against=cheapest > (1 - SAME_PRICE) * price,
        adjusted_against=adjusted > price[:, None],
    )
    rules = {
        Roughness.PROVISIONAL: np.full(len(fair), is_provisional),
        Roughness.ODD_ENGINE: rated[SLIPS["engine_cc"]] > 0,
        Roughness.ODD_POWER: rated[SLIPS["power_hp"]] > 0,
        Roughness.RARE: rated["is_rare"] | np.isnan(cheapest) | near.has_other_fuel.all(axis=1),
        Roughness.SCATTERED: rated["high"] > FIRM_RANGE * rated["low"],
        Roughness.LIKE_CARS_CHEAPER: too_high,
        Roughness.LIKE_CARS_DEARER: too_low,
    }
    return first_that_holds(rules)


def _is_contradicted(
    is_strong: np.ndarray, is_mild: np.ndarray, all_against: np.ndarray, adjusted_against: np.ndarray
) -> np.ndarray:
    """Mark the verdicts that their comparables contradict.

    For a strong verdict such as "great", either the asking prices or the adjusted prices are enough. A mild
    one such as "good" is contradicted only by both.
    """
    most_against = adjusted_against.sum(axis=1) >= CONTRADICTING_COMPARABLES
    return (is_strong & (all_against | most_against)) | (is_mild & all_against & most_against)
