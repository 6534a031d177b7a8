"""Finds crowds: sets of near-identical adverts, which are one seller's opinion of a price repeated.

Two adverts are twins if they have the same model, year and DETAILS, and nearly the same mileage and price. An
advert is at the heart of a crowd if it has at least MANY_TWINS twins, and they are most of the cars of its
model and year with a similar mileage. A crowd is such adverts and their twins.

For example, a dealer's 40 ex-rental Corollas at one price and mileage count as one car.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from forecourt.listings.arrays import combine, hashes, numbers
from forecourt.pricing.naming import family_labels

DETAILS = ("version", "fuel", "gearbox", "engine_cc")
CROWD_COLUMNS = ("make", "family", "year", "mileage", "price", *DETAILS)
# The largest gaps, in logs, between twins' prices, between twins' mileages, and between similar mileages.
TWIN_PRICE, TWIN_MILEAGE, NEARBY_MILEAGE = 0.03, 0.05, 0.25
# Added to every mileage before its log is taken, or delivery mileages would seem far apart.
MILEAGE_OFFSET = 30_000
# A crowd needs this many twins, and they must be this share of the cars with a similar mileage.
MANY_TWINS, MOST_NEARBY = 10, 0.6
# All groups are laid along one line, this far apart, so that one sorted search serves them all.
_APART = 100


def is_surplus(cars: pd.DataFrame) -> np.ndarray:
    """Mark every car that is in a crowd, except the first of each crowd."""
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
    if not is_suspect.any():
        return is_suspect
    rows = np.flatnonzero(np.isin(version, version[is_suspect]))
    points = np.column_stack([along / TWIN_MILEAGE, price / TWIN_PRICE])
    # A flood of copies lies on a few spots, and the twins of each spot are counted once.
    spots, spot = np.unique(points[is_suspect].round(1), axis=0, return_inverse=True)
    twins = KDTree(points[rows]).query_ball_point(spots, 1, p=np.inf, return_length=True)[spot]
    hearts = spots[np.unique(spot[twins >= needed[is_suspect]])]
    distances, heart = KDTree(hearts).query(points[rows], p=np.inf)
    # The hearts are in the order of version and mileage, so a gap between two begins another crowd.
    crowd_of_heart = np.cumsum(np.diff(hearts[:, 0], prepend=-np.inf) > 1)
    crowd = np.zeros(len(cars), int)
    crowd[rows[distances <= 1]] = crowd_of_heart[heart[distances <= 1]]
    return (crowd > 0) & pd.Index(crowd).duplicated()


def _count_within(values: np.ndarray, reach: float) -> np.ndarray:
    """How many of the values lie within reach of each."""
    in_order = np.sort(values)
    return in_order.searchsorted(values + reach, side="right") - in_order.searchsorted(values - reach)
