"""What happened to some adverts since a date."""

import datetime as dt
from enum import StrEnum

import numpy as np
import pandas as pd

from forecourt.dictionary import TEXT
from forecourt.history.record import Status, has_left

DAYS_BACK = 7


class Event(StrEnum):
    CUT = "cut"
    RISE = "rise"
    NEW = "new"
    REPOST = "re-post"
    GONE = "gone"
    # Absent at the last look, which may yet prove a gap in the site's paging.
    MISSING = "missing"


def changes(adverts: pd.DataFrame, prices: pd.DataFrame, since: dt.date) -> pd.DataFrame:
    """Return a row for each event from `since` on, the newest and largest first, indexed by listing.

    `adverts` are stored listings with `car_goes_on`, which is true if the car has another advert. `prices`
    has all their prices, oldest first. The rows have `date`, `change`, `price` and the price that it `was`.

    An advert that was there at the first snapshot is not new, and a car with another advert has not left.
    """
    is_repost = adverts["car"] != adverts["key"]
    arrived = pd.DataFrame({"date": adverts["first_seen"], "price": adverts["first_price"]})
    arrived["change"] = np.where(is_repost, Event.REPOST.value, Event.NEW.value)
    # A snapshot of part of a market cannot show that an advert was absent before, but its date may.
    is_new = adverts["absent_before"].notna() | (adverts["posted"] >= pd.Timestamp(since)) | is_repost

    steps = prices.assign(was=prices.groupby("listing")["price"].shift()).dropna().set_index("listing")
    steps["change"] = np.where(steps["price"] < steps["was"], Event.CUT.value, Event.RISE.value)

    left = pd.DataFrame({"date": adverts["absent_since"], "price": adverts["price"]})
    left["change"] = np.where(adverts["status"] == Status.GONE, Event.GONE.value, Event.MISSING.value)
    is_exit = has_left(adverts) & adverts["censored"].isna() & ~adverts["car_goes_on"]

    events = pd.concat([arrived[is_new & (adverts["copy_of"] == 0)], steps, left[is_exit]]).rename_axis(None)
    events = events[events["date"] >= pd.Timestamp(since)].astype({"change": TEXT})
    order = events.assign(
        kind=events["change"].map(list(Event).index),
        size=(events["price"] / events["was"] - 1).abs(),
        key=adverts["key"][events.index].array,
    ).sort_values(["date", "kind", "size", "key"], ascending=[False, True, False, True])
    # A car with several adverts gets each change once a day, and one exit whatever the adverts' dates.
    is_exit = order["change"].isin([Event.GONE, Event.MISSING])
    told = order.assign(**{name: order[name].mask(is_exit) for name in ("date", "change")})
    told = told[["date", "change"]].assign(car=adverts["car"][order.index].array)
    return order[~told.duplicated().to_numpy()][["date", "change", "price", "was"]]
