"""The stored listings that are most like a given car."""

import numpy as np
import pandas as pd

from forecourt.history.record import Status
from forecourt.listings.arrays import each, hashes, numbers
from forecourt.listings.versions import badge, sporting_words

# Distances are in years: another fuel makes a car as different as two years do.
OTHER_LABEL = {
    "make": 20.0,
    "family": 20.0,
    "fuel": 2.0,
    "gearbox": 1.2,
    "version": 1.0,
    "body": 1.0,
    "drive": 0.7,
}
# For each unit of log ratio, so a tenth more power is about half a year.
LOG_RATIO = {"power_hp": 5.0, "engine_cc": 4.0, "mileage": 3.5}
# Added to both mileages, or delivery mileages would seem far apart.
MILEAGE_OFFSET = 20_000
OTHER_BADGE = 2.0
HEAVY_DAMAGE = 3.0
# A live advert can be opened and bought, so it is preferred unless it is a much worse match.
NOT_LIVE = 3.0
# The part of a difference that is charged when the candidate does not say.
UNSTATED_SHARE = 0.4


def comparables(car: pd.DataFrame, candidates: pd.DataFrame, n: int) -> pd.DataFrame:
    """The `n` candidates nearest to a frame of one car, nearest first, and each of their cars once."""
    distance = _distances(car, candidates)
    rows = np.flatnonzero(~np.isnan(distance))
    rows = rows[np.argsort(distance[rows], kind="stable")]
    return candidates.take(rows[~candidates["car"].take(rows).duplicated()][:n])


def _distances(car: pd.DataFrame, candidates: pd.DataFrame) -> np.ndarray:
    distance = np.abs(numbers(candidates, "year") - np.nan_to_num(numbers(car, "year")))
    for name, cost in OTHER_LABEL.items():
        if own := hashes(car, name)[0]:
            theirs = hashes(candidates, name)
            distance += cost * np.where(theirs == 0, UNSTATED_SHARE, theirs != own)
    # A 318 is further from a 340 than one trim is from the next.
    if own := hashes(car, "version", badge)[0]:
        distance += OTHER_BADGE * (hashes(candidates, "version", badge) != own)
    own_word, words = (sporting_words(cars).fillna("").to_numpy() for cars in (car, candidates))
    distance += OTHER_BADGE * (words != own_word)
    for name, cost in LOG_RATIO.items():
        offset = MILEAGE_OFFSET if name == "mileage" else 1
        if (own := numbers(car, name)[0]) >= 0:
            gap = cost * np.abs(np.log((np.abs(numbers(candidates, name)) + offset) / (own + offset)))
            distance += np.nan_to_num(gap, nan=UNSTATED_SHARE * cost)
    is_damaged, are_damaged = (numbers(cars, "heavy_damage") == 1 for cars in (car, candidates))
    has_left = each(candidates, "status", lambda status: status != Status.LIVE, False).astype(bool)
    return distance + HEAVY_DAMAGE * (are_damaged != is_damaged) + NOT_LIVE * has_left
