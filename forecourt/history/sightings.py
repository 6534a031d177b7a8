"""Snapshots in the form that is recorded: narrow sightings that point at shared descriptions."""

import datetime as dt
import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecourt.dictionary import TEXT
from forecourt.history.coverage import WATCHED_FIELDS
from forecourt.history.lookup import Lookup
from forecourt.listings.arrays import Columns, columns_of, stacked, take
from forecourt.listings.record import DESCRIPTION, extra_columns
from forecourt.listings.snapshot import Completeness, Kind, Snapshot

# `listing` is the fingerprint of the site and the id, and `digest` is that of the description.
SIGHTING = np.dtype([("listing", "i8"), ("digest", "i8"), ("price", "f8")])


@dataclass(frozen=True, eq=False)
class RecordedSnapshot:
    number: int
    site: str
    origin: str
    kind: Kind
    status: Completeness
    # The number of rows in its source, including any repeats.
    rows: int
    # How many rows state each of WATCHED_FIELDS.
    stated: Mapping[str, int]
    price_floor: float | None
    price_cap: float | None
    sightings: np.ndarray
    # Whether a person has said that a change in all its cars is real.
    accepted: bool = False

    @cached_property
    def feed(self) -> str | None:
        return feed_name(self.kind, self.site, self.origin)

    @cached_property
    def digest(self) -> str:
        """A hash of the snapshot's rows that does not depend on their order."""
        digests, prices = self.sightings["digest"].astype("<i8"), self.sightings["price"]
        order = np.lexsort([prices, digests])
        content = (
            digests[order].tobytes() + np.where(np.isnan(prices), 0, prices)[order].astype("<f8").tobytes()
        )
        return hashlib.sha256(content).hexdigest()

    @property
    def quality(self) -> int:
        """Lower is better: a complete search or file, then a partial one, then a sample."""
        return 2 if self.kind == Kind.SAMPLE else int(self.status != Completeness.COMPLETE)

    @cached_property
    def rank(self) -> tuple[int, bool, int, str, str, int]:
        """Puts the most trusted of a day's snapshots first, whatever the order of loading."""
        is_filtered = self.price_floor is not None or self.price_cap is not None
        checksum = int(np.bitwise_xor.reduce(self.sightings["digest"]))
        return self.quality, is_filtered, -self.rows, self.kind, self.origin, checksum


class Descriptions:
    """Descriptions by their digests. Few change from day to day, so most are never fetched."""

    def __init__(self, known: pd.DataFrame, fetch: Callable[[pd.Index], pd.DataFrame] | None = None) -> None:
        self._digests, self._columns, self._fetch = known.index, columns_of(known), fetch

    def of(self, digests: np.ndarray) -> Columns:
        places = self._digests.get_indexer(pd.Index(digests))
        if self._fetch and (places < 0).any():
            fetched = self._fetch(pd.Index(digests[places < 0]).unique())
            self._digests = self._digests.append(fetched.index)
            self._columns = stacked(self._columns, columns_of(fetched))
            places = self._digests.get_indexer(pd.Index(digests))
        return take(self._columns, places)


@dataclass(frozen=True)
class Day:
    date: dt.date
    snapshots: Sequence[RecordedSnapshot]
    descriptions: Descriptions

    @cached_property
    def ranked(self) -> list[RecordedSnapshot]:
        return sorted(self.snapshots, key=lambda snapshot: snapshot.rank)

    @cached_property
    def feeds(self) -> dict[str, list[RecordedSnapshot]]:
        return dict(Lookup((snapshot.feed, snapshot) for snapshot in self.ranked if snapshot.feed).groups)


class Recording(NamedTuple):
    # Each snapshot's `number` is its index in this list.
    snapshots: list[RecordedSnapshot]
    # Indexed by digest: site, id, the description and the extras.
    descriptions: pd.DataFrame


def feed_name(kind: str, site: str, origin: str) -> str | None:
    return {Kind.SEARCH.value: f"search {origin}", Kind.FILE.value: f"files {site}"}.get(kind)


def fingerprints(texts: Iterable[str]) -> np.ndarray:
    """62-bit hashes. They are stored, so they must never depend on a library's version."""
    # Copying an empty hash takes half as long as setting up a new one.
    empty, hashes = hashlib.blake2b(digest_size=8), bytearray()
    for text in texts:
        hashed = empty.copy()
        hashed.update(text.encode())
        hashes += hashed.digest()
    # Two spare bits, because pandas adds and subtracts an index's values to see if they form a range.
    return (np.frombuffer(hashes, dtype="<u8") >> 2).astype("int64")


def is_evidence(status: Completeness, rows: int) -> bool:
    """Whether history should read a snapshot. A crawl that failed before its first listing says nothing."""
    return rows > 0 or status == Completeness.COMPLETE


def record(snapshots: Sequence[Snapshot]) -> Recording:
    """Split snapshots into sightings and distinct descriptions.

    Daily snapshots repeat most of their rows, so each distinct description is hashed once for all.
    """
    sizes = [len(snapshot.listings) for snapshot in snapshots]
    rows = pd.concat([snapshot.listings for snapshot in snapshots], ignore_index=True)
    rows["site"] = pd.array([snapshot.site for snapshot in snapshots], dtype=TEXT).repeat(sizes)
    descriptions = rows[["site", "id", *DESCRIPTION, *extra_columns(rows)]]
    codes, distinct = _spelled_out(descriptions).factorize()
    if len(distinct) < len(rows):
        descriptions = descriptions.take(np.unique(codes, return_index=True)[1])
    digests = fingerprints(distinct.tolist())

    sightings = np.empty(len(rows), SIGHTING)
    sightings["listing"] = fingerprints((descriptions["site"] + ":" + descriptions["id"]).tolist())[codes]
    sightings["digest"], sightings["price"] = digests[codes], rows["price"]
    is_stated = rows[list(WATCHED_FIELDS)].notna().to_numpy()
    recorded = []
    for number, (snapshot, size, end) in enumerate(zip(snapshots, sizes, np.cumsum(sizes), strict=True)):
        own = slice(end - size, end)
        recorded.append(
            RecordedSnapshot(
                number=number,
                site=snapshot.site,
                origin=snapshot.origin,
                kind=snapshot.kind,
                status=snapshot.status,
                rows=size,
                stated=dict(zip(WATCHED_FIELDS, is_stated[own].sum(axis=0).tolist(), strict=True)),
                price_floor=snapshot.price_floor,
                price_cap=snapshot.price_cap,
                sightings=_without_repeats(sightings[own]),
            )
        )
    return Recording(recorded, descriptions.set_axis(digests))


def _without_repeats(sightings: np.ndarray) -> np.ndarray:
    if pd.Index(sightings["digest"]).is_unique:
        return sightings
    return sightings[~pd.DataFrame(sightings).duplicated()]


def _spelled_out(descriptions: pd.DataFrame) -> pd.Series:
    """Each row as text. Unknown fields are left out, so an empty column changes no digest."""
    columns = {name: pa.array(descriptions[name], from_pandas=True) for name in sorted(descriptions)}
    fields = [
        pc.binary_join_element_wise(name, pc.cast(values, pa.string()), "=")
        for name, values in columns.items()
        if values.null_count < len(values) or name == "site"
    ]
    return pd.Series(pc.binary_join_element_wise(*fields, "\x1f", null_handling="skip"), dtype=TEXT)
