"""Finding adverts that offer one car at the same time: at several branches, or on several sites."""

import numpy as np
import pandas as pd

from forecourt.history import same_car
from forecourt.listings.arrays import map_distinct
from forecourt.sources.urls import site_of

KIND = ["model_key", "year", "mileage"]
COLUMNS = sorted({"url", *same_car.DETAILS})
# A car's highest price over its lowest.
PRICE_SPREAD = 1.1


def candidates(live: pd.DataFrame) -> pd.Series:
    """Numbers the groups of adverts that may be one car, and drops the rest. `live` has KIND and `price`.

    A round reading is shared by many cars, so it needs the same price too.
    """
    year, mileage, price = (live[name].to_numpy() for name in ("year", "mileage", "price"))
    is_usable = (mileage >= same_car.LEAST_MILEAGE) & (price > 0) & ~np.isnan(year)
    live = live[is_usable & pd.Index(year + 1j * mileage).duplicated(keep=False)]
    if live.empty:
        return pd.Series(dtype=int)
    live = live[~live["model_key"].str.endswith("/")]
    keys = live[KIND].assign(price=live["price"].mask(same_car.is_exact(live["mileage"].to_numpy()), 0))
    return keys[keys.duplicated(keep=False)].groupby(list(keys), sort=False).ngroup()


def are_one_car(adverts: pd.DataFrame, groups: pd.Series) -> pd.Series:
    """For each of the `candidates`, whether its group is one car. `adverts` have COLUMNS too.

    Two adverts in one place are two cars of a fleet, and then none of its cars can be told apart.
    """
    outlet = adverts["site"] + " " + map_distinct(adverts["url"], site_of).fillna("")
    cars = same_car.coded(adverts.assign(site=outlet)).assign(group=groups)
    by_group = cars.groupby("group")
    values, stated = (by_group[same_car.DETAILS].transform(how) for how in ("nunique", "count"))
    size = by_group["price"].transform("size")

    # An advert that names no branch may be at any of them.
    of_outlet = cars.groupby(["group", "site"])["location"]
    is_apart = of_outlet.transform("size") == of_outlet.transform("nunique").clip(lower=1)
    is_one = is_apart.groupby(groups).transform("all") & (values[list(same_car.FIXED_DETAILS)] <= 1).all(
        axis=1
    )
    is_one &= by_group["price"].transform("max") <= PRICE_SPREAD * by_group["price"].transform("min")
    agrees = (values == 1) & stated.eq(size, axis=0)
    on_several_sites = (values["site"] == size) & (values["location"] <= 1)
    is_told = on_several_sites & agrees[list(same_car.TELLING_FIELDS)].any(axis=1)
    return is_one & (is_told | np.asarray(same_car.is_exact(adverts["mileage"].to_numpy())))
