"""A market's derived history, as the models and the report read it."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from statistics import median_low

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecourt.dictionary import table_named
from forecourt.listings.arrays import Cars, dates, each, is_known, map_distinct, numbers, texts

# One or two absences are often a gap in the site's paging: the advert is seen again.
ABSENCES_TO_GONE = 3
# After this long unseen, leaving is far likelier than such a gap, and fewer absences do.
DAYS_TO_GONE = 7
# Once a sighting is this many days overdue, a listing no longer counts as stock or as a deal.
FRESH_DAYS = 14
# A source's usual interval is measured over this many of its latest looks.
RECENT_LOOKS = 8


class Status(StrEnum):
    LIVE = "live"
    MISSING = "missing"
    GONE = "gone"


# Beside the listing columns, which hold the last value that the advert gave for each field.
# `price` is that of the last sighting.
HISTORY_COLUMNS = table_named("history").types


@dataclass(frozen=True)
class History:
    today: dt.date
    # One row for each listing, sorted by key: the listing columns, extras and HISTORY_COLUMNS.
    listings: pd.DataFrame
    # Each listing's first price and each change, sorted by key and date: key, date, price.
    prices: pd.DataFrame
    # The days on which an exit could have been seen, in order. A gap is an outage.
    looked_days: tuple[dt.date, ...]
    # If set, listings last seen before this day are left out. Earlier days then show only their survivors.
    since: dt.date | None = None

    @cached_property
    def price_places(self) -> np.ndarray:
        """For each row of `prices`, the place of its listing, or -1."""
        keys = pa.array(self.listings["key"])
        return pc.index_in(pa.array(self.prices["key"], keys.type), keys).fill_null(-1).to_numpy()

    @classmethod
    def of(
        cls, today: dt.date, listings: pd.DataFrame, prices: pd.DataFrame, looked_days: Iterable[dt.date]
    ) -> "History":
        """From listings indexed by their number, and prices that name it in a column `listing`."""
        if not listings["key"].is_monotonic_increasing:
            listings = listings.sort_values("key")
        places = listings.index.get_indexer(pd.Index(prices["listing"]))
        order = np.lexsort([prices["date"], places])
        prices = prices[["date", "price"]].take(order).reset_index(drop=True)
        prices.insert(0, "key", listings["key"].array.take(places[order]))
        return cls(today, listings.reset_index(drop=True), prices, tuple(looked_days))


@dataclass(frozen=True)
class DayRecord:
    """What history made of one day's snapshots."""

    date: dt.date
    # A row for each listing that was seen: `listing`, the `price` that it asked, and its `scope`.
    seen: pa.Table
    # The scopes in which an absence counted.
    covered: list[str]


def fresh_since(today: dt.date) -> dt.date:
    """Return the earliest sighting that keeps a listing in stock, if no search or file watches it."""
    return today - dt.timedelta(days=FRESH_DAYS)


def on_offer(listings: Cars, today: dt.date) -> np.ndarray:
    """Mark the listings that are live and were seen recently enough.

    A watched listing needs no check of its date, since `exits` makes it missing once it is overdue.
    """
    is_fresh = dates(listings, "last_seen") >= np.datetime64(fresh_since(today))
    return np.asarray(listings["status"] == Status.LIVE.value) & (
        (numbers(listings, "watched") > 0) | is_fresh
    )


def in_stock(listings: pd.DataFrame, today: dt.date) -> pd.Series:
    """One advert for each car on offer."""
    return on_offer(listings, today) & ~listings["is_double"]


def flickers(cars: Cars) -> np.ndarray:
    """Whether each one's source misses cars for so long that no exit can be dated."""
    return numbers(cars, "wait_days") >= DAYS_TO_GONE


def usual_wait(listings: pd.DataFrame) -> int:
    """The `wait_days` of most live listings."""
    return int(np.nan_to_num(listings["wait_days"][listings["status"] == Status.LIVE].median()))


def feeds_of(listings: pd.DataFrame) -> pd.Series:
    """The search or the site's files that last showed each listing. Samples have none."""
    return map_distinct(listings["scope"], lambda scope: scope.partition("\t")[0])


def last_settled(looked_days: Sequence[dt.date]) -> dt.date | None:
    """Return the last look whose absences have had time to become exits, if the source misses no cars."""
    for place in reversed(range(len(looked_days))):
        unseen = looked_days[-1] - looked_days[max(place - 1, 0)]
        if len(looked_days) - place >= ABSENCES_TO_GONE or unseen.days >= DAYS_TO_GONE:
            return looked_days[place]
    return None


def usual_interval(days: Sequence[dt.date]) -> int:
    """Return the median gap between the latest of these days, so that one outage does not move it."""
    return median_low([(later - day).days for day, later in pairwise(days[-RECENT_LOOKS:])] or [1])


def has_left(cars: Cars) -> np.ndarray:
    """Whether a car's advert is missing or gone. A car with no advert has not left."""
    return each(cars, "status", lambda status: status != Status.LIVE, False).astype(bool)


def start_known(listings: Cars) -> np.ndarray:
    """Whether `days_on_market` is surely all of the car's days."""
    is_first = texts(listings, "car") == texts(listings, "key")
    return is_first & (is_known(listings, "absent_before") | is_known(listings, "posted"))


def days_listed(listings: pd.DataFrame) -> pd.Series:
    """Days from the advert's first sighting to its last, both counted."""
    return (listings["last_seen"] - listings["first_seen"]).dt.days + 1


def days_on_market(listings: Cars) -> np.ndarray:
    """Count the days to the last sighting, from the car's first advert or an earlier posting date."""
    start = np.fmin(dates(listings, "car_first_seen"), dates(listings, "posted"))
    return np.floor((dates(listings, "last_seen") - start) / np.timedelta64(1, "D")) + 1
