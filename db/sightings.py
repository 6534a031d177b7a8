"""Writing snapshots into the record, and reading its days back. Both work on many days at once."""

import datetime as dt
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import sqlalchemy as sa

from db.bulk import among, copy_in, copy_out, read_numbers
from db.snapshots import remove_snapshots
from db.tables import descriptions, sightings, snapshots
from forecourt.history.lookup import Lookup
from forecourt.history.sightings import SIGHTING, Day, Descriptions, RecordedSnapshot, is_evidence, record
from forecourt.listings.snapshot import READING, Completeness, Kind, Snapshot
from forecourt.markets import MarketRow

# Snapshots are stored, and days are derived, in batches of about this many rows, which bounds the memory.
BATCH_ROWS = 1_000_000
# Two snapshots with the same rows are duplicates if these columns match too.
_IDENTITY = ("search_id", "site", "kind", "status", "cause", "day", "date_assumed")

Item = TypeVar("Item")
_Row = Mapping[str, Any]


def in_batches(items: Iterable[Item], rows_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    rows = 0
    for item in items:
        batch.append(item)
        rows += rows_of(item)
        if rows >= BATCH_ROWS:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def store_snapshots(
    connection: sa.Connection,
    market: MarketRow,
    given: Iterable[Snapshot],
    *,
    search_id: int | None = None,
    import_id: int | None = None,
) -> int:
    """Add those that the record does not have yet, and count them. The caller holds the write lock."""
    owners = {"market_id": market.id, "search_id": search_id, "import_id": import_id}
    batches = in_batches(given, lambda snapshot: len(snapshot.listings))
    return sum(_store_batch(connection, market, batch, owners) for batch in batches)


def read_record(connection: sa.Connection, market: MarketRow, stored: Sequence[sa.Row]) -> Iterator[Day]:
    """The days of these rows of `snapshots`, which must be in the order of their days."""
    shown = _read_sightings(connection, [row.id for row in stored])
    # The ledger already knows most of the first day's descriptions, so those are fetched on demand. Those
    # that appear on later days will be needed, so they are fetched at once.
    first_day = _digests(shown[row.id] for row in stored if row.day == stored[0].day)
    later_days = _digests(shown[row.id] for row in stored if row.day > stored[0].day)
    fetch = partial(_read_descriptions, connection, market)
    described = Descriptions(fetch(later_days.difference(first_day, sort=False)), fetch)
    for date, of_day in groupby(stored, key=lambda row: row.day):
        yield Day(date, [_recorded(row, shown[row.id]) for row in of_day], described)


def _store_batch(connection: sa.Connection, market: MarketRow, batch: list[Snapshot], owners: _Row) -> int:
    recorded, described = record(batch)
    rows = [{**_row_of(snapshot, its), **owners} for snapshot, its in zip(batch, recorded, strict=True)]
    if not (places := _supersede_and_pick_new(connection, market, rows)):
        return 0
    shown = [recorded[place].sightings for place in places]
    unknown = _undescribed(connection, market, _digests(shown), rows[places[0]]["day"])
    added = snapshots.insert().returning(snapshots.c.id, sort_by_parameter_order=True)
    numbers = connection.scalars(added, [rows[place] for place in places]).all()
    seen = pd.DataFrame(np.concatenate(shown)).assign(snapshot_id=np.repeat(numbers, list(map(len, shown))))
    copy_in(connection, sightings, seen)
    new = described[described.index.isin(unknown)].reset_index(names="digest")
    copy_in(connection, descriptions, new.assign(market_id=market.id))
    return len(places)


def _row_of(snapshot: Snapshot, recorded: RecordedSnapshot) -> dict[str, Any]:
    return {
        "day": snapshot.day,
        "date_assumed": snapshot.date_assumed,
        "site": snapshot.site,
        "origin": snapshot.origin,
        "kind": snapshot.kind.value,
        "status": snapshot.status.value,
        "cause": snapshot.cause,
        "digest": recorded.digest,
        "reading": READING,
        "rows": recorded.rows,
        "listings": len(pd.unique(recorded.sightings["listing"])),
        "stated": recorded.stated,
        "price_floor": snapshot.price_floor,
        "price_cap": snapshot.price_cap,
        "pending": is_evidence(snapshot.status, recorded.rows),
    }


def _supersede_and_pick_new(connection: sa.Connection, market: MarketRow, rows: Sequence[_Row]) -> list[int]:
    """Remove undated copies of these snapshots, and return the places of those that are to be stored."""
    same_rows = among(snapshots.c.digest, [row["digest"] for row in rows])
    stored = sa.select(*snapshots.c["id", "digest", *_IDENTITY]).filter_by(market_id=market.id)
    known = Lookup(
        (row["digest"], dict(row)) for row in connection.execute(stored.where(same_rows)).mappings()
    )
    outdated: list[_Row] = []
    new = []
    for place, row in enumerate(rows):
        copies = known.groups[row["digest"]]
        if any(_is_same_snapshot(row, copy) for copy in copies):
            continue
        if row["search_id"] is None:
            outdated += [copy for copy in copies if copy["date_assumed"] and copy["search_id"] is None]
        copies.append({**row, "place": place})
        new.append(place)
    if numbers := [copy["id"] for copy in outdated if "id" in copy]:
        remove_snapshots(connection, market, among(snapshots.c.id, numbers))
    return sorted(set(new).difference(copy.get("place") for copy in outdated))


def _is_same_snapshot(new: _Row, old: _Row) -> bool:
    """Whether two snapshots with the same rows are duplicates.

    An undated file duplicates any imported snapshot with its rows, whichever day that has.
    """
    if new["date_assumed"]:
        return old["search_id"] is None
    return all(new[name] == old[name] for name in _IDENTITY)


def _undescribed(connection: sa.Connection, market: MarketRow, digests: pd.Index, day: dt.date) -> pd.Index:
    """Return the digests that have no stored description yet.

    Most were seen the day before. Leaving those out first spares a look-up for each in an ever larger index.
    """
    of_market = snapshots.c.market_id == market.id
    last_day = sa.select(sa.func.max(snapshots.c.day)).where(of_market, snapshots.c.day <= day)
    latest = sa.select(snapshots.c.id).where(of_market, snapshots.c.day == last_day.scalar_subquery())
    seen_before = _digests(_read_sightings(connection, connection.scalars(latest).all()).values())
    unseen = digests.difference(seen_before, sort=False)
    described = sa.select(descriptions.c.digest).filter_by(market_id=market.id)
    found = copy_out(connection, described.where(among(descriptions.c.digest, unseen)))
    return unseen.difference(pd.Index(found["digest"]), sort=False)


def _read_sightings(connection: sa.Connection, numbers: Collection[int]) -> dict[int, np.ndarray]:
    query = sa.select(*sightings.c["snapshot_id", "listing", "digest", "price"])
    rows = read_numbers(connection, query.where(among(sightings.c.snapshot_id, numbers)))
    shown = np.asarray(rows.drop(columns="snapshot_id").to_records(index=False), SIGHTING)
    places = rows.groupby("snapshot_id").indices
    return {number: shown[places.get(number, [])] for number in numbers}


def _read_descriptions(connection: sa.Connection, market: MarketRow, digests: pd.Index) -> pd.DataFrame:
    query = sa.select(*(column for column in descriptions.c if column.name != "market_id"))
    query = query.where(descriptions.c.market_id == market.id, among(descriptions.c.digest, digests))
    return copy_out(connection, query, "digest")


def _digests(shown: Iterable[np.ndarray]) -> pd.Index:
    return pd.Index(np.concatenate([np.array([], "int64"), *(each["digest"] for each in shown)])).unique()


def _recorded(row: sa.Row, shown: np.ndarray) -> RecordedSnapshot:
    return RecordedSnapshot(
        number=row.id,
        site=row.site,
        origin=row.origin,
        kind=Kind(row.kind),
        status=Completeness(row.status),
        rows=row.rows,
        stated=row.stated,
        price_floor=row.price_floor,
        price_cap=row.price_cap,
        sightings=shown,
        accepted=row.accepted,
    )
