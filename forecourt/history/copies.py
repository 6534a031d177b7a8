"""Finding adverts that offer one car at the same time: at several branches, or on several sites."""

import numpy as np
import pandas as pd

from forecourt.history import same_car
from forecourt.listings.arrays import map_distinct
from forecourt.listings.frames import distinct_rows
from forecourt.sources.urls import site_of

KIND = ["model_key", "year", "mileage"]
COLUMNS = sorted({"url", *same_car.DETAILS})
# A car's highest price over its lowest.
PRICE_SPREAD = 1.1


def candidates(live: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The places and groups of the adverts that may be one car with others. `live` has KIND and `price`.

    A round reading is shared by many cars, so it needs the same price too.
    """
    year, mileage, price = (live[name].to_numpy() for name in ("year", "mileage", "price"))
    is_usable = (mileage >= same_car.LEAST_MILEAGE) & (price > 0) & ~np.isnan(year)
    places = np.flatnonzero(is_usable & pd.Index(year + 1j * mileage).duplicated(keep=False))
    models = live["model_key"].array.take(places)
    price = np.where(same_car.is_exact(mileage), 0, price)
    group = distinct_rows(models, *(pd.array(figures[places]) for figures in (year, mileage, price)))[0]
    is_kept = (np.bincount(group)[group] > 1) & ~pd.Series(models).str.endswith("/").to_numpy()
    return places[is_kept], pd.factorize(group[is_kept])[0]


def are_one_car(adverts: pd.DataFrame, groups: pd.Series) -> np.ndarray:
    """For each of the `candidates`, whether its group is one car. `adverts` have COLUMNS too.

    Two adverts in one place are two cars of a fleet, and then none of its cars can be told apart.
    """
    outlet = distinct_rows(adverts["site"].array, map_distinct(adverts["url"], site_of).fillna("").array)[0]
    details = same_car.detail_codes(adverts) | {"site": outlet.astype(float)}
    group, price = groups.to_numpy(), adverts["price"].to_numpy()
    size = np.bincount(group)[group]
    values = {name: same_car.count_distinct(group, codes) for name, codes in details.items()}

    # An advert that names no branch may be at any of them.
    of_outlet = pd.factorize(group + 1j * details["site"])[0]
    is_apart = np.bincount(of_outlet)[of_outlet] == same_car.count_distinct(
        of_outlet, details["location"]
    ).clip(min=1)
    is_one = np.all([values[name] <= 1 for name in same_car.FIXED_DETAILS], axis=0)
    lowest = np.full(group.max() + 1, np.inf)
    np.minimum.at(lowest, group, price)
    is_one &= _holds_for_all(group, is_apart & (price <= PRICE_SPREAD * lowest[group]))
    agrees = [
        (values[name] == 1) & _holds_for_all(group, ~np.isnan(details[name]))
        for name in same_car.TELLING_FIELDS
    ]
    is_told = (values["site"] == size) & (values["location"] <= 1) & np.any(agrees, axis=0)
    return is_one & (is_told | same_car.is_exact(adverts["mileage"].to_numpy()))


def _holds_for_all(group: np.ndarray, holds: np.ndarray) -> np.ndarray:
    return np.bincount(group, ~holds)[group] == 0
