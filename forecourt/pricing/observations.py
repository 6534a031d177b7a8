"""Which prices are learnt from: each car's first asking price, on the day it was first seen."""

import datetime as dt

import numpy as np
import pandas as pd

from forecourt.listings.arrays import Cars, dates
from forecourt.pricing.crowds import is_surplus

# A first price more than this factor from the last is taken for a typing slip that the seller corrected.
MAX_PRICE_MOVE = 1.6
# In sampled data, a day is taken for the whole standing stock if it has this many times the median rows of
# the days around it. The window must hold at least STOCK_MIN_DAYS days with data.
STOCK_DAY_FACTOR = 8
STOCK_WINDOW_DAYS = 29
STOCK_MIN_DAYS = 7


def observations(listings: pd.DataFrame) -> pd.DataFrame:
    """One row for each usable car outside crowds, sorted by key, with `price` the price to learn from.

    Last prices would mix the market's level with cuts and with time on the market.
    """
    usable = listings["excluded"].isna() & (listings["price"] > 0) & listings["year"].notna()
    # Chosen on three columns, since each copy of a large market's whole rows takes half a gigabyte.
    chosen = listings[["first_seen", "key", "car"]].reset_index(drop=True)
    chosen = chosen[(usable & listings["mileage"].notna()).to_numpy()].sort_values(["first_seen", "key"])
    cars = listings.take(chosen.drop_duplicates("car").sort_values("key").index)
    believable = (cars["first_price"] / cars["price"]).between(1 / MAX_PRICE_MOVE, MAX_PRICE_MOVE)
    cars["price"] = cars["first_price"].where(believable, cars["price"])
    surplus = is_surplus(cars)
    return cars[~surplus] if surplus.any() else cars


def days_before(day: dt.date, cars: Cars) -> np.ndarray:
    """How long before `day` each car was first seen."""
    return (np.datetime64(day) - dates(cars, "first_seen")) / np.timedelta64(1, "D")


def found_in_place(cars: pd.DataFrame) -> np.ndarray:
    """Return 1 for stock that was there when we first looked, and 0 for a new arrival.

    Standing stock is priced unlike new arrivals: its prices have been cut, and its bargains are gone. It gets
    its own offset in the regression, so that adding a search does not move the market's level.

    Samples do not say which is which. But a table of each advert's last sighting shows its stock as one
    crowded day. Together its rows stand for all arrivals, so their values are centred on 0.
    """
    watched = cars["watched"].to_numpy(dtype=bool)
    in_place = (watched & cars["absent_before"].isna().to_numpy()).astype(float)
    if not watched.all():
        daily = cars["first_seen"][~watched].value_counts().sort_index()
        around = daily.rolling(f"{STOCK_WINDOW_DAYS}D", center=True, min_periods=STOCK_MIN_DAYS).median()
        crowded = cars["first_seen"][~watched].map(daily > STOCK_DAY_FACTOR * around).to_numpy(dtype=float)
        in_place[~watched] = crowded - crowded.mean()
    return in_place
