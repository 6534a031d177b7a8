"""Snapshots in the form that is recorded: narrow sightings that point at shared descriptions."""

import datetime as dt
import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecourt.dictionary import TEXT
from forecourt.history.coverage import WATCHED_FIELDS
from forecourt.listings.frames import Arrays, arrays_of
from forecourt.listings.names import name_key
from forecourt.listings.plausibility import LARGEST_JUMP
from forecourt.listings.record import DESCRIPTION, extra_columns
from forecourt.listings.snapshot import Completeness, Kind, Snapshot


@dataclass(frozen=True)
class Look:
    """What history needs to know of a snapshot, beside its sightings."""

    site: str
    origin: str
    kind: Kind
    status: Completeness
    rows: int
    # How many rows state each of WATCHED_FIELDS.
    stated: Mapping[str, int]
    price_floor: float | None
    price_cap: float | None
    # Whether a person has said that a change in all its cars is real.
    accepted: bool = False

    @property
    def feed(self) -> str | None:
        return feed_name(self.kind, self.site, self.origin)


@dataclass(frozen=True)
class Day:
    date: dt.date
    looks: Mapping[int, Look]
    # Columns: look, listing, digest, price.
    sightings: pd.DataFrame
    # Descriptions by digest. Few change from day to day, so they are fetched only when needed.
    describe: Callable[[np.ndarray], pd.DataFrame]

    def without(self, numbers: Collection[int]) -> "Day":
        looks = {number: look for number, look in self.looks.items() if number not in numbers}
        return replace(self, looks=looks, sightings=self.sightings[self.sightings["look"].isin(looks)])

    @property
    def ranked_looks(self) -> list[int]:
        """The most trusted first, whatever the order of loading."""
        return sorted(self.looks, key=lambda number: _preference(self.looks[number]))

    @property
    def feeds(self) -> dict[str, list[int]]:
        """Each feed's looks."""
        feeds = defaultdict(list)
        for number in self.ranked_looks:
            if name := self.looks[number].feed:
                feeds[name].append(number)
        return feeds


@dataclass(frozen=True)
class Recording:
    look: Look
    # Columns: listing, digest, price.
    sightings: pd.DataFrame
    # Indexed by digest: site, id, the description and the extras.
    descriptions: pd.DataFrame

    @cached_property
    def digest(self) -> str:
        """The same for the same rows, in any order."""
        digests, prices = self.sightings["digest"].to_numpy("<i8"), self.sightings["price"].to_numpy("<f8")
        order = np.lexsort([prices, digests])
        content = (
            digests[order].tobytes() + np.where(np.isnan(prices), 0, prices)[order].astype("<f8").tobytes()
        )
        return hashlib.sha256(content).hexdigest()


def feed_name(kind: str, site: str, origin: str) -> str | None:
    return {Kind.SEARCH.value: f"search {origin}", Kind.FILE.value: f"files {site}"}.get(kind)


def fingerprints(texts: Iterable[str]) -> np.ndarray:
    """62-bit hashes. They are stored, so they must never depend on a library's version."""
    hashes = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    # Two spare bits, because pandas adds and subtracts an index's values to see if they form a range.
    return (np.frombuffer(hashes, dtype="<u8") >> 2).astype("int64")


def is_evidence(status: Completeness, rows: int) -> bool:
    """A crawl that failed before its first listing says nothing, and history passes over it."""
    return rows > 0 or status == Completeness.COMPLETE


def record(snapshot: Snapshot) -> Recording:
    listings = snapshot.listings
    descriptions = arrays_of(listings, ["id", *DESCRIPTION, *extra_columns(listings)])
    descriptions["site"] = pd.array([snapshot.site], dtype=TEXT).repeat(len(listings))
    digests = fingerprints(_spelled_out(descriptions)) if len(listings) else np.array([], "int64")
    sightings = pd.DataFrame(
        {
            "listing": fingerprints((descriptions["site"] + ":" + descriptions["id"]).tolist()),
            "digest": digests,
            "price": listings["price"].to_numpy("float64"),
        }
    )
    look = Look(
        site=snapshot.site,
        origin=snapshot.origin,
        kind=snapshot.kind,
        status=snapshot.status,
        rows=len(listings),
        stated={name: int(listings[name].count()) for name in WATCHED_FIELDS},
        price_floor=snapshot.price_floor,
        price_cap=snapshot.price_cap,
    )
    described = pd.DataFrame(descriptions, digests)
    if described.index.is_unique:
        return Recording(look, sightings, described)
    return Recording(look, sightings.drop_duplicates(), described[~described.index.duplicated()])


def day_of(date: dt.date, recordings: Sequence[Recording]) -> Day:
    descriptions = pd.concat([recording.descriptions for recording in recordings])
    descriptions = descriptions[~descriptions.index.duplicated()]
    sightings = [recording.sightings.assign(look=number) for number, recording in enumerate(recordings)]
    return Day(
        date,
        dict(enumerate(recording.look for recording in recordings)),
        pd.concat(sightings, ignore_index=True),
        lambda digests: descriptions.loc[digests],
    )


def settle(day: Day) -> pd.DataFrame:
    """One sighting for each listing, indexed by listing, by a rule that ignores the order of loading.

    A price beats a rate or deposit, a search or file a sample, and a complete snapshot a partial one. Then
    comes the row whose title names its model, since a broken search files cars under the wrong one; then the
    lower price. The sightings say whether each `is_rate`.
    """
    repeated = day.sightings["listing"].duplicated(keep=False)
    if not repeated.any():
        return day.sightings.set_index("listing")
    rows = np.flatnonzero(repeated)
    rivals = {
        name: day.sightings[name].to_numpy()[rows]
        for name in ("listing", "digest", "price", "look", "is_rate")
    }
    descriptions, looks = day.describe(rivals["digest"]), rivals["look"].tolist()
    highest = pd.Series(rivals["price"]).groupby(rivals["listing"]).transform("max").to_numpy()
    names = zip(descriptions["title"].tolist(), descriptions["model"].tolist(), strict=True)
    ranks = {number: rank for rank, number in enumerate(day.ranked_looks)}
    merits = [
        rivals["listing"],
        rivals["is_rate"] | (rivals["price"] * LARGEST_JUMP < highest),
        np.array([_preference(day.looks[number])[0] for number in looks]),
        np.array([not _names_model(title, model) for title, model in names]),
        rivals["price"],
        descriptions.isna().to_numpy().sum(axis=1),
        rivals["digest"],
        np.array([ranks[number] for number in looks]),
    ]
    order = np.lexsort(merits[::-1])
    winners = rows[order[np.unique(rivals["listing"][order], return_index=True)[1]]]
    return day.sightings.take(np.concatenate([np.flatnonzero(~repeated), winners])).set_index("listing")


def _preference(look: Look) -> tuple[int, bool, int, str, str]:
    quality = 2 if look.kind == Kind.SAMPLE else int(look.status != Completeness.COMPLETE)
    filtered = look.price_floor is not None or look.price_cap is not None
    return quality, filtered, -look.rows, look.kind, look.origin


def _names_model(title: object, model: object) -> bool:
    # A single character, such as "5", stands in nearly every title by chance.
    if not isinstance(title, str) or not isinstance(model, str):
        return False
    return len(name_key(model)) > 1 and name_key(model) in name_key(title)


def _spelled_out(descriptions: Arrays) -> list[str]:
    """Each row as text. Unknown fields are left out, so an empty column changes no digest."""
    stated = (name for name in sorted(descriptions) if not descriptions[name].isna().all())
    columns = ((name, pa.array(pd.Series(descriptions[name]), from_pandas=True)) for name in stated)
    fields = [
        pc.binary_join_element_wise(name, pc.cast(values, pa.string()), "=") for name, values in columns
    ]
    return pc.binary_join_element_wise(*fields, "\x1f", null_handling="skip").to_pylist()
