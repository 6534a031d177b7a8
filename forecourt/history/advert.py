"""One stored advert as a record, and the history of its car."""

import datetime as dt
from dataclasses import dataclass
from typing import Any, NamedTuple

from forecourt.history.record import HISTORY_COLUMNS, Status, days_on_market, start_known
from forecourt.listings.car import Car, Facts
from forecourt.listings.features import Features


@dataclass(frozen=True, slots=True)
class Advert:
    """One stored listing. `advert["status"]` gives any of its columns, or None if that is unknown."""

    # The listing's number in the database.
    number: int
    columns: Facts

    # Any name gives a value or None, so Python must not take an advert for a sequence.
    __iter__ = None

    def __getitem__(self, name: str) -> Any:
        return self.columns.get(name)

    get = __getitem__

    @property
    def is_live(self) -> bool:
        return self.columns["status"] == Status.LIVE

    def described(self) -> Car:
        """Return the car that the advert describes, without the columns of its history."""
        return Car.of_columns(self.columns, but=HISTORY_COLUMNS)


class AskedPrice(NamedTuple):
    """An advert's first price, or a change in it."""

    listing: int
    date: dt.date
    price: float


@dataclass(frozen=True)
class ListingHistory:
    # Every advert for one car, and all the prices that they asked. The oldest come first.
    adverts: list[Advert]
    prices: list[AskedPrice]

    @property
    def last_seen(self) -> dt.date:
        return max(advert["last_seen"] for advert in self.adverts)

    @property
    def days_on_market(self) -> int:
        return int(days_on_market(Features([advert.columns for advert in self.adverts])).max())

    @property
    def start_known(self) -> bool:
        """False for a car that was already there at the first look, and so has stood for longer."""
        return bool(start_known(Features([self.adverts[0].columns]))[0])
