"""What the ledger tracks of one listing."""

import datetime as dt
from math import nan
from typing import NamedTuple

from forecourt.dictionary import NUMBER
from forecourt.history.record import HISTORY_COLUMNS, Status
from forecourt.listings.car import Facts

# The fields of an `Entry` that the table of listings stores, with their types.
TRACK_COLUMNS: dict[str, str] = {
    **{name: kind for name, kind in HISTORY_COLUMNS.items() if name != "site"},
    "price": NUMBER,
    "known_price": NUMBER,
    "named": "int64",
    "missed_at": "int64",
    "reposted_as": "int64",
    "copy_of": "int64",
}


class Entry(NamedTuple):
    """The tracked state of one listing. The rules never change an entry, but return a new one.

    `forecourt.dictionary` explains the fields that users see. This is a named tuple because a large day makes
    tens of thousands of entries, and tuples are the cheapest records.
    """

    number: int
    key: str
    # The fingerprint of its site and present id. It is the listing's own number, unless several listings
    # have had the id or this one has had several.
    named: int
    car: str
    first_seen: dt.date
    car_first_seen: dt.date
    last_seen: dt.date
    digest: int = 0
    status: str = Status.LIVE.value
    excluded: str | None = None

    scope: str | None = None
    price_floor: float = nan
    price_cap: float = nan
    watched: bool = False
    wait_days: int = 0
    absent_before: dt.date | None = None
    absent_since: dt.date | None = None
    censored: str | None = None
    # How many looks in a row have missed it, and which of its scope's looks was the first of them.
    absences: int = 0
    missed_at: int = 0

    # What it last showed, and the last price that was believed.
    price: float = nan
    known_price: float = nan
    first_price: float = nan
    lowest_price: float = nan
    highest_price: float = nan
    price_changes: int = 0
    last_change: dt.date | None = None

    # The numbers of the listing that re-posts this one, and of the listing that this one is a copy of. 0
    # means none.
    reposted_as: int = 0
    copy_of: int = 0
    # True if another open advert stands for the same car, so that this one must not be counted.
    is_double: bool = False

    @property
    def is_open(self) -> bool:
        return self.status != Status.GONE and self.censored is None


class ListedCar(NamedTuple):
    """A listing in the form in which it is compared with others."""

    entry: Entry
    # What its advert states. Inferred facts are no evidence: a '1.2' says nothing against 1,149 cc.
    facts: Facts

    @property
    def price(self) -> float:
        return self.entry.known_price
