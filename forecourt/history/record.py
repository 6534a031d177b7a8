"""A market's derived history, as the models and the report read it."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from statistics import median_low

import numpy as np
import pandas as pd

from forecourt.listings.arrays import map_distinct, numbers
from forecourt.listings.record import DAY, NUMBER, TEXT

# One or two absences are often a gap in the site's paging: the advert is seen again.
ABSENCES_TO_GONE = 3
# After this long unseen, leaving is far likelier than such a gap, and fewer absences do.
DAYS_TO_GONE = 7
# Once a sighting is this many days overdue, a listing no longer counts as stock or as a deal.
FRESH_DAYS = 14
# So many looks say how often a source reports.
RECENT_LOOKS = 8


class Status(StrEnum):
    LIVE = "live"
    MISSING = "missing"
    GONE = "gone"


# Beside the listing columns, which hold the last value that the advert gave for each field.
# `price` is that of the last sighting.
HISTORY_COLUMNS: dict[str, str] = {
    "site": TEXT,
    # "site:id", with the id that it first had, and "~2" and so on for later cars under one id. Unlike a row
    # number, it does not depend on the order of loading.
    "key": TEXT,
    # The key of the car's first advert: re-posts and copies share it.
    "car": TEXT,
    "car_first_seen": DAY,
    # Whether another advert stands for its car, or did when this one left.
    "is_double": "bool",
    # A hash of the advert's last description. While it stands, so does the price model's estimate.
    "digest": "int64",
    "status": TEXT,
    "first_seen": DAY,
    "last_seen": DAY,
    # The last day on which we looked and the advert was not yet there. Unknown for stock found in place.
    "absent_before": DAY,
    # The first day after `last_seen` on which we looked and it was not there.
    "absent_since": DAY,
    # The feed and scope whose silence would count against it, as "feed<tab>scope".
    "scope": TEXT,
    # Where its source flickers: the days from a first absence until an exit is confirmed. Otherwise 0.
    "wait_days": "int64",
    # Whether its exit could have been seen. False for listings known only from samples.
    "watched": "bool",
    # Why a missing listing will never count as gone, or unknown.
    "censored": TEXT,
    "first_price": NUMBER,
    "lowest_price": NUMBER,
    "highest_price": NUMBER,
    "price_changes": "int64",
    "last_change": DAY,
    # Why the listing is kept out of the models, or unknown.
    "excluded": TEXT,
    # The price filter of the search that showed it.
    "price_floor": NUMBER,
    "price_cap": NUMBER,
}
PRICE_COLUMNS: dict[str, str] = {"key": TEXT, "date": DAY, "price": NUMBER}


@dataclass(frozen=True)
class History:
    today: dt.date
    # One row for each listing, sorted by key: the listing columns, extras and HISTORY_COLUMNS.
    listings: pd.DataFrame
    # Each listing's first price and each change, sorted by key and date: PRICE_COLUMNS.
    prices: pd.DataFrame
    # The days on which an exit could have been seen, in order. A gap is an outage.
    looked_days: tuple[dt.date, ...]
    # If set, listings last seen before this day are left out. Earlier days then show only their survivors.
    since: dt.date | None = None

    @classmethod
    def of(
        cls, today: dt.date, listings: pd.DataFrame, prices: pd.DataFrame, looked_days: Iterable[dt.date]
    ) -> "History":
        """From listings indexed by their number, and prices that name it in a column `listing`."""
        prices = prices.assign(key=listings["key"].loc[prices["listing"]].array)[list(PRICE_COLUMNS)]
        return cls(
            today,
            listings.sort_values("key", ignore_index=True),
            prices.sort_values(["key", "date"], ignore_index=True),
            tuple(looked_days),
        )


@dataclass(frozen=True)
class DayRecord:
    """What history made of one day's snapshots."""

    date: dt.date
    # A row for each listing that was seen: `listing`, the `price` that it asked, and its `scope`.
    seen: pd.DataFrame
    # The scopes in which an absence counted.
    covered: list[str]


@dataclass(frozen=True)
class ListingHistory:
    # Every advert for one car, oldest first, by stored `listing` number.
    adverts: pd.DataFrame
    # Each advert's first price and changes, oldest first: listing, id, date, price.
    prices: pd.DataFrame

    @property
    def days_on_market(self) -> int:
        return int(days_on_market(self.adverts).max())

    @property
    def start_known(self) -> bool:
        """False for a car that was already there at the first look, and so has stood for longer."""
        return bool(start_known(self.adverts).iloc[0])


def on_offer(listings: pd.DataFrame, today: dt.date) -> pd.Series:
    """Live, and seen lately enough to be believed. A watched listing stays live no longer than that."""
    is_fresh = pd.Timestamp(today) - listings["last_seen"] <= pd.Timedelta(days=FRESH_DAYS)
    return (listings["status"] == Status.LIVE) & (listings["watched"] | is_fresh)


def in_stock(listings: pd.DataFrame, today: dt.date) -> pd.Series:
    """One advert for each car on offer."""
    return on_offer(listings, today) & ~listings["is_double"]


def flickers(cars: pd.DataFrame) -> np.ndarray:
    """Whether each one's source misses cars for so long that no exit can be dated."""
    return numbers(cars, "wait_days") >= DAYS_TO_GONE


def usual_wait(listings: pd.DataFrame) -> int:
    """The `wait_days` of most live listings."""
    return int(np.nan_to_num(listings["wait_days"][listings["status"] == Status.LIVE].median()))


def feeds_of(listings: pd.DataFrame) -> pd.Series:
    """The search or the site's files that last showed each listing. Samples have none."""
    return map_distinct(listings["scope"], lambda scope: scope.partition("\t")[0])


def last_settled(looked_days: Sequence[dt.date]) -> dt.date | None:
    """The last look whose absences have lasted long enough to be exits, in a source that does not flicker."""
    for place in reversed(range(len(looked_days))):
        unseen = looked_days[-1] - looked_days[max(place - 1, 0)]
        if len(looked_days) - place >= ABSENCES_TO_GONE or unseen.days >= DAYS_TO_GONE:
            return looked_days[place]
    return None


def usual_interval(days: Sequence[dt.date]) -> int:
    """The days between the latest of these, whatever an outage did."""
    return median_low([(later - day).days for day, later in pairwise(days[-RECENT_LOOKS:])] or [1])


def has_left(cars: pd.DataFrame) -> pd.Series:
    """Whether a car's advert is missing or gone. A car with no advert has not left."""
    return cars["status"].notna() & (cars["status"] != Status.LIVE)


def start_known(listings: pd.DataFrame) -> pd.Series:
    """Whether `days_on_market` is surely all of the car's days."""
    is_first = listings["car"] == listings["key"]
    return is_first & (listings["absent_before"].notna() | listings["posted"].notna())


def days_listed(listings: pd.DataFrame) -> pd.Series:
    """Days from the advert's first sighting to its last, both counted."""
    return (listings["last_seen"] - listings["first_seen"]).dt.days + 1


def days_on_market(listings: pd.DataFrame) -> pd.Series:
    """As `days_listed`, but from the car's first advert or the posting date, whichever is earlier."""
    start = np.fmin(*(listings[name].to_numpy(DAY) for name in ("car_first_seen", "posted")))
    return (listings["last_seen"] - start).dt.days + 1
