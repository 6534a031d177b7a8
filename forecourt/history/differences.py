"""Compares a whole day with the register at once, and picks out the rows that need the slower rules.

Most listings are just as they were yesterday, and most of the rest are plain new adverts.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecourt.history.entry import Entry, ListedCar
from forecourt.history.record import Status
from forecourt.history.register import Register
from forecourt.history.sightings import SIGHTING, Day, RecordedSnapshot
from forecourt.listings.arrays import Columns, known_values, take
from forecourt.listings.car import Facts
from forecourt.listings.record import ENDING_FLAGS, SEPARATOR, Flag
from forecourt.listings.snapshot import Kind

# A row with one of these flags does not simply offer a car at its price, so the rules must see it.
_SPECIAL_FLAGS = frozenset([*ENDING_FLAGS, Flag.INSTALMENT])


class Sighting(NamedTuple):
    """A row of a snapshot that shows something new."""

    snapshot: RecordedSnapshot
    # The fingerprint of its site and id.
    named: int
    digest: int
    price: float
    facts: Facts
    # The listing that it is, as that stood before today. None for a car that is not known.
    listing: Entry | None
    # The likeliest listing with its id, name and year, even if that has proved to be another car.
    nearest: Entry | None
    # Groups the rows that show the same unknown car under one id. It is the digest of one of those rows.
    advert: int

    def of(self, listing: Entry) -> "Sighting":
        return self._replace(listing=listing)

    def has_flag(self, flag: Flag) -> bool:
        return flag in self.facts.get("flags", "")

    @property
    def is_ended(self) -> bool:
        """Whether it says that its advert has left the market."""
        return "flags" in self.facts and any(map(self.has_flag, ENDING_FLAGS))


class Arrivals(NamedTuple):
    """New adverts that need no rule: each is on offer, has a single row, and has an id never seen before."""

    # An array of the dtype SIGHTING.
    sightings: np.ndarray
    descriptions: Columns
    # For each, the place of its snapshot in `Day.ranked`.
    places: np.ndarray


@dataclass(frozen=True)
class Differences:
    # For each snapshot, the register's rows that it shows just as they were.
    unchanged: Mapping[RecordedSnapshot, np.ndarray]
    arrivals: Arrivals
    # All other rows, which the rules must weigh.
    sightings: list[Sighting]


def find_differences(day: Day, register: Register, stamping_feeds: Collection[str]) -> Differences:
    """Sort a day's rows into unchanged listings, plain arrivals, and sightings that need the rules.

    A listing is unchanged if it is live, and each row with its id has its description and its price.

    Any row of a feed that stamps its rows may be a copy of an old one, so the rules see all of those.
    """
    shown = np.concatenate([np.empty(0, SIGHTING), *(snapshot.sightings for snapshot in day.ranked)])
    places = np.repeat(np.arange(len(day.ranked)), [len(snapshot.sightings) for snapshot in day.ranked])
    is_stamped = np.array([snapshot.feed in stamping_feeds for snapshot in day.ranked], bool)[places]
    rows = _rows_with_digest(register, shown)
    if register.recall(pd.unique(shown["listing"][rows < 0]).tolist()):
        rows = _rows_with_digest(register, shown)

    # A row of no known listing has the index -1, which picks the NaN that is appended here.
    is_unchanged = ~is_stamped & (np.append(_steady_prices(register), np.nan)[rows] == shown["price"])
    is_unchanged &= ~pd.Index(shown["listing"]).isin(shown["listing"][~is_unchanged])
    unchanged = by_snapshot(day, places[is_unchanged], rows[is_unchanged])

    shown, places, rows, is_stamped = (each[~is_unchanged] for each in (shown, places, rows, is_stamped))
    descriptions = day.descriptions.of(shown["digest"])
    is_plain = ~is_stamped & _has_new_id(register, shown) & ~_may_hide_known_cars(register, unchanged)[places]
    if "flags" in descriptions:
        is_plain &= ~_has_special_flag(descriptions["flags"])
    arrivals = Arrivals(shown[is_plain], take(descriptions, is_plain), places[is_plain])

    shown, places, rows = (each[~is_plain] for each in (shown, places, rows))
    by_digest = {entry.digest: entry for entry in register.read(register.numbers(rows[rows >= 0]))}
    sightings = []
    for place, (named, digest, price), facts in zip(
        places.tolist(), shown.tolist(), known_values(take(descriptions, ~is_plain)), strict=True
    ):
        listing = by_digest.get(digest)
        sightings.append(Sighting(day.ranked[place], named, digest, price, facts, listing, listing, digest))
    return Differences(unchanged, arrivals, sightings)


def by_snapshot(day: Day, places: np.ndarray, rows: np.ndarray) -> dict[RecordedSnapshot, np.ndarray]:
    """Split the rows by the snapshot that showed them.

    `places` has the place in `day.ranked` of each row's snapshot, and is sorted.
    """
    ends = np.searchsorted(places, np.arange(1, len(day.ranked) + 1))
    return dict(zip(day.ranked, np.split(rows, ends)[:-1], strict=True))


def is_unseen(
    register: Register, unchanged: Iterable[np.ndarray], sightings: Iterable[Sighting]
) -> np.ndarray:
    """Mark the register's open listings that are neither among the `unchanged` rows nor sighted."""
    unseen = register.is_open
    for rows in unchanged:
        unseen[rows] = False
    unseen[register.rows(sighting.listing.number for sighting in sightings if sighting.listing)] = False
    return unseen


def with_like_figures(
    register: Register, among: np.ndarray, sightings: Collection[Sighting], figure: str
) -> list[ListedCar]:
    """Return the listings `among` these that share their year and `figure` with any of the sightings.

    `figure` is "mileage" or "price".
    """
    is_price = figure == "price"
    years = np.array([sighting.facts.get("year") for sighting in sightings], float)
    figures = np.array([each.price if is_price else each.facts.get(figure) for each in sightings], float)
    theirs = register["year"][among], register["known_price" if is_price else figure][among]
    # A complex number holds both figures, so that one look-up compares them.
    wanted, held = (
        np.nan_to_num(year) + 1j * np.nan_to_num(other) for year, other in ((years, figures), theirs)
    )
    numbers = register["number"][among][pd.Index(held).isin(wanted)]
    return list(register.read_cars(sorted(numbers.tolist())).values())


def _rows_with_digest(register: Register, shown: np.ndarray) -> np.ndarray:
    """The row that has each one's digest, or -1. A digest covers the site and the id, so only one can."""
    return pd.Index(register["digest"]).get_indexer(pd.Index(shown["digest"]))


def _steady_prices(register: Register) -> np.ndarray:
    """The price at which each listing would be unchanged, or NaN if any sighting of it needs the rules."""
    is_steady = (register["status"] == Status.LIVE.value) & (register["price"] == register["known_price"])
    is_steady &= ~_has_special_flag(register["flags"])
    is_steady &= register["reposted_as"] == 0
    # Such a date may be a scraper's stamp, which `carried_rows` must see.
    is_steady &= register["posted"] != register["last_seen"]
    return np.where(is_steady, register["price"], np.nan)


def _has_special_flag(flags: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(flags)
    is_special = [not _SPECIAL_FLAGS.isdisjoint(joined.split(SEPARATOR)) for joined in distinct]
    return np.array([*is_special, False])[codes]


def _has_new_id(register: Register, shown: np.ndarray) -> np.ndarray:
    """Whether each row is the only one today with its id, and no listing has had that."""
    ids = pd.Index(shown["listing"])
    return ~ids.duplicated(keep=False) & ~ids.isin(register["named"]) & ~ids.isin(register["number"])


def _may_hide_known_cars(register: Register, unchanged: Mapping[RecordedSnapshot, np.ndarray]) -> np.ndarray:
    """Mark the snapshots that may show known cars under new ids: samples, and those mostly changed."""
    may = [
        each.kind == Kind.SAMPLE or 2 * len(rows) <= len(each.sightings) for each, rows in unchanged.items()
    ]
    return np.array(may, bool) & register.is_open.any()
