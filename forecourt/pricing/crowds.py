"""A crowd of near-identical adverts is one seller's opinion of a price, however often it is repeated.

Two adverts are twins if they have the same model, year and details, and nearly the same mileage and price.
An advert is at the heart of a crowd if it has many twins, and they are most of the cars of its model and year
that have gone about as far. A crowd is such adverts and their twins.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from forecourt.listings.arrays import combine, hashes, numbers
from forecourt.pricing.naming import family_labels

DETAILS = ("version", "fuel", "gearbox", "engine_cc")
CROWD_COLUMNS = ("make", "family", "year", "mileage", "price", *DETAILS)
# How far apart twins may be, and the cars that have gone about as far. All three are in logs.
TWIN_PRICE, TWIN_MILEAGE, NEARBY_MILEAGE = 0.03, 0.05, 0.25
# Added to every mileage, so that a twin may differ by 1,500 on a new car and by 6,500 at 100,000.
MILEAGE_OFFSET = 30_000
MANY_TWINS, MOST_NEARBY = 10, 0.6
# Groups are laid along one line, this far apart, so that no reach spans two of them.
_APART = 100


def is_surplus(cars: pd.DataFrame) -> np.ndarray:
    """The cars in crowds, but for the first of each."""
    mileage = np.log(np.fmax(numbers(cars, "mileage"), 0) + MILEAGE_OFFSET)
    price = np.log(np.fmax(numbers(cars, "price"), 1))
    model_year = combine(family_labels(cars), numbers(cars, "year").view(np.uint64))
    # One is added, since a combination with an unstated label would itself be unstated.
    version = pd.factorize(combine(model_year, *(hashes(cars, name) + np.uint64(1) for name in DETAILS)))[0]
    nearby = _count_within(_APART * pd.factorize(model_year)[0] + mileage, NEARBY_MILEAGE)
    needed = np.maximum(MANY_TWINS, MOST_NEARBY * nearby)

    # Counting by mileage alone is quick, and rules out nearly every car.
    along = _APART * version + mileage
    is_suspect = (_count_within(along, TWIN_MILEAGE) >= needed) & (numbers(cars, "mileage") >= 0)
    in_crowd = np.zeros(len(cars), bool)
    if not is_suspect.any():
        return in_crowd
    rows = np.flatnonzero(np.isin(version, version[is_suspect]))
    points = np.column_stack([along / TWIN_MILEAGE, price / TWIN_PRICE])
    twins = KDTree(points[rows]).query_ball_point(points[is_suspect], 1, p=np.inf, return_length=True)
    hearts = points[is_suspect][twins >= needed[is_suspect]]
    in_crowd[rows] = KDTree(hearts).query(points[rows], p=np.inf)[0] <= 1
    return in_crowd & pd.Index(np.where(in_crowd, version, -1)).duplicated()


def _count_within(values: np.ndarray, reach: float) -> np.ndarray:
    """How many of the values lie within reach of each."""
    in_order = np.sort(values)
    return in_order.searchsorted(values + reach, side="right") - in_order.searchsorted(values - reach)
