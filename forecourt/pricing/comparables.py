"""The stored listings that are most like a given car."""

from collections.abc import Sequence

import numpy as np

from forecourt.history.record import has_left
from forecourt.listings.arrays import hashes, numbers
from forecourt.listings.car import Car, Facts
from forecourt.listings.features import Features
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
# The columns that a candidate needs.
COMPARED = ("car", "status", "year", "heavy_damage", *OTHER_LABEL, *LOG_RATIO)


def comparables(car: Car, candidates: Sequence[Facts], count: int) -> list[Facts]:
    """So many of the candidates, nearest to the car first, and each of their cars once."""
    distances = _distances(Features([car.facts]), Features(candidates))
    nearest: dict[str, Facts] = {}
    for place in np.argsort(distances, kind="stable").tolist():
        if len(nearest) == count or np.isnan(distances[place]):
            break
        nearest.setdefault(candidates[place]["car"], candidates[place])
    return list(nearest.values())


def _distances(car: Features, candidates: Features) -> np.ndarray:
    distance = np.abs(numbers(candidates, "year") - np.nan_to_num(numbers(car, "year")))
    for name, cost in OTHER_LABEL.items():
        if own := hashes(car, name)[0]:
            theirs = hashes(candidates, name)
            distance += cost * np.where(theirs == 0, UNSTATED_SHARE, theirs != own)
    # A 318 is further from a 340 than one trim is from the next.
    if own := hashes(car, "version", badge)[0]:
        distance += OTHER_BADGE * (hashes(candidates, "version", badge) != own)
    distance += OTHER_BADGE * (sporting_words(candidates) != sporting_words(car))
    for name, cost in LOG_RATIO.items():
        offset = MILEAGE_OFFSET if name == "mileage" else 1
        if (own := numbers(car, name)[0]) >= 0:
            gap = cost * np.abs(np.log((np.abs(numbers(candidates, name)) + offset) / (own + offset)))
            distance += np.nan_to_num(gap, nan=UNSTATED_SHARE * cost)
    is_damaged, are_damaged = (numbers(cars, "heavy_damage") == 1 for cars in (car, candidates))
    return distance + HEAVY_DAMAGE * (are_damaged != is_damaged) + NOT_LIVE * has_left(candidates)
