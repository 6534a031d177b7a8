"""The newest part of a long history, as if the watch had begun then."""

import datetime as dt
from dataclasses import replace

import pandas as pd

from forecourt.history.record import History
from forecourt.listings.arrays import is_among


def as_if_begun(history: History) -> History:
    """Rewrite a history that was cut at `since` as if the market had first been seen on that day.

    Of the adverts from earlier days, it holds only those that lasted. Their true starts would make cars look
    slow to sell, so they are treated as stock that was already there.
    """
    if history.since is None:
        return history
    listings, prices = history.listings, history.prices
    start = listings["last_seen"].min()
    is_superseded = (prices["date"] <= start) & (prices.groupby("key")["date"].shift(-1) <= start)
    prices = prices[~is_superseded].reset_index(drop=True)
    prices = prices.assign(date=prices["date"].clip(lower=start))
    asked = prices.groupby("key")["price"].agg(["first", "min", "max", "size"]).reindex(listings["key"])
    asked = asked.set_axis(listings.index)
    earliest = listings.sort_values("first_seen", kind="stable").groupby("car")["key"].transform("first")
    listings = listings.assign(
        car=listings["car"].where(is_among(listings["car"], listings["key"]), earliest),
        first_seen=listings["first_seen"].clip(lower=start),
        # A car whose earlier adverts are left out is no arrival either.
        absent_before=listings["absent_before"].where(listings["car_first_seen"] > start),
        first_price=asked["first"],
        lowest_price=asked["min"],
        highest_price=asked["max"],
        price_changes=(asked["size"].fillna(1) - 1).astype("int64"),
        last_change=listings["last_change"].where(listings["last_change"] > start),
    )
    listings["car_first_seen"] = listings.groupby("car")["first_seen"].transform("min")
    looked_days = tuple(day for day in history.looked_days if pd.Timestamp(day) >= start)
    return replace(history, listings=listings, prices=prices, looked_days=looked_days, since=start.date())


def why_cut(since: dt.date) -> str:
    return (
        f"This market is too large to read whole, so these figures treat {since} as its first day. "
        "The exported tables go back further, so their index and totals differ."
    )
