"""Imports: batches of snapshots from files, which can be listed and taken back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from db.bulk import among, copy_out
from db.markets import update_market
from db.sightings import store_snapshots
from db.snapshots import remove_snapshots
from db.tables import descriptions, imports, sightings, snapshots
from forecourt.errors import ForecourtError
from forecourt.history.corrections import Earlier, corrected, earlier_readings
from forecourt.history.identity import ID_FACTS
from forecourt.listings.snapshot import READING, Snapshot
from forecourt.markets import MarketRow
from forecourt.sources.files.remembered import Conventions, Corrections


@dataclass(frozen=True)
class StoredImport:
    # None if every snapshot was there already.
    number: int | None
    added: int
    # How many stored snapshots were replaced because an earlier release read the same files differently.
    read_again: int = 0


def store_import(
    connection: sa.Connection,
    market: MarketRow,
    paths: str,
    batch: Iterable[Snapshot],
    number: int | None = None,
) -> StoredImport:
    """Store the snapshots as a new import, or as more of import `number`. The caller holds the write lock."""
    if number is None:
        created = imports.insert().values(market_id=market.id, paths=paths)
        number = connection.execute(created.returning(imports.c.id)).scalar_one()
    batch, read_again = _in_place_of_earlier_readings(connection, market, list(batch))
    added = store_snapshots(connection, market, batch, import_id=number)
    return StoredImport(None if number in _drop_empty(connection, market) else number, added, read_again)


def remember_corrections(
    connection: sa.Connection, market: MarketRow, number: int | None, corrections: Corrections
) -> None:
    """Keep the user's corrections for later files, until import `number` is removed."""
    update_market(connection, market, column_map={**market.column_map, **corrections.mapping})
    connection.execute(imports.update().filter_by(id=number).values(column_map=corrections.mapping))
    if conventions := list(map(asdict, corrections.conventions)):
        # Where the files were all stored before, the market's last import keeps what was said of them.
        last = sa.select(sa.func.max(imports.c.id)).filter_by(market_id=market.id).scalar_subquery()
        with_these = imports.c.conventions.concat(sa.literal(conventions, JSONB))
        connection.execute(
            imports.update().filter_by(id=last if number is None else number).values(conventions=with_these)
        )


def read_conventions(connection: sa.Connection, market: MarketRow) -> list[Conventions]:
    """Those of all the market's imports, the oldest first."""
    query = sa.select(imports.c.conventions).filter_by(market_id=market.id).order_by(imports.c.id)
    return [Conventions(**stored) for of_import in connection.scalars(query) for stored in of_import]


def make_way(
    connection: sa.Connection, market: MarketRow, corrections: Sequence[Snapshot]
) -> list[list[Earlier]]:
    """Remove what each correction replaces, and return that."""
    replaced = [
        corrected(snapshot, _earlier(connection, market, _correctable_by(snapshot)))
        for snapshot in corrections
    ]
    remove_snapshots(
        connection, market, among(snapshots.c.id, [old.number for olds in replaced for old in olds])
    )
    return replaced


def _in_place_of_earlier_readings(
    connection: sa.Connection, market: MarketRow, batch: list[Snapshot]
) -> tuple[list[Snapshot], int]:
    """Remove the snapshots that an earlier release read differently from these same files.

    Ids and digests depend on how a file is read, so its cars would otherwise be stored twice. Returns the
    batch to store, and the number of snapshots removed.
    """
    is_old = snapshots.c.reading < READING
    if not connection.scalar(sa.select(sa.exists().where(_imported_into(market), is_old))):
        return batch, 0
    files = defaultdict(list)
    for snapshot in batch:
        files[snapshot.site, snapshot.origin].append(snapshot)
    replaced, dated = [], []
    for (site, _), of_file in files.items():
        days = [snapshot.day for snapshot in of_file]
        sizes = [len(snapshot.listings) for snapshot in of_file]
        is_alike = snapshots.c.rows.in_([*sizes, sum(sizes)])
        is_of_day = snapshots.c.date_assumed | snapshots.c.day.in_(days) | of_file[0].date_assumed
        earlier = _earlier(connection, market, is_old & (snapshots.c.site == site) & is_alike & is_of_day)
        readings = earlier_readings(of_file, earlier)
        replaced += [old.number for old in readings]
        for new in of_file:
            if readings and new.date_assumed:
                # An undated file keeps the day that it was given then.
                new = replace(new, day=readings[0].day, date_assumed=not readings[0].is_dated)
            dated.append(new)
    removed = remove_snapshots(connection, market, among(snapshots.c.id, replaced))
    return sorted(dated, key=lambda snapshot: snapshot.day), removed


def _imported_into(market: MarketRow) -> sa.ColumnElement[bool]:
    return (snapshots.c.market_id == market.id) & snapshots.c.import_id.is_not(None)


def _correctable_by(correction: Snapshot) -> sa.ColumnElement[bool]:
    is_of_day = snapshots.c.date_assumed | (snapshots.c.day == correction.day)
    return (snapshots.c.site == correction.site) & is_of_day


def _earlier(connection: sa.Connection, market: MarketRow, which: sa.ColumnElement[bool]) -> list[Earlier]:
    query = sa.select(
        snapshots.c.id.label("number"),
        *snapshots.c["day", "origin", "digest"],
        snapshots.c.rows.label("row_count"),
        (~snapshots.c.date_assumed).label("is_dated"),
        snapshots.c.import_id.label("import_number"),
    ).where(_imported_into(market), which)
    described = (descriptions.c.market_id == market.id) & (descriptions.c.digest == sightings.c.digest)
    rows = sa.select(sightings.c.price, *descriptions.c["id", *ID_FACTS]).join_from(
        sightings, descriptions, described
    )

    def cars(number: int) -> pd.DataFrame:
        return copy_out(connection, rows.where(sightings.c.snapshot_id == number))

    return [Earlier(**row, rows=cars(row["number"])) for row in connection.execute(query).mappings().all()]


def list_imports(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    query = (
        sa.select(
            imports.c.id.label("number"),
            sa.cast(imports.c.added_at, sa.Date).label("imported_on"),
            imports.c.paths,
            sa.func.count().label("snapshots"),
            sa.func.min(snapshots.c.day).label("first_day"),
            sa.func.max(snapshots.c.day).label("last_day"),
            sa.func.sum(snapshots.c.rows).label("rows"),
        )
        .join_from(imports, snapshots, snapshots.c.import_id == imports.c.id)
        .where(imports.c.market_id == market.id)
    )
    return copy_out(connection, query.group_by(imports.c.id).order_by(imports.c.id))


def remove_import(connection: sa.Connection, market: MarketRow, number: int) -> int:
    """Returns the number of snapshots removed."""
    if number not in set(list_imports(connection, market)["number"]):
        raise ForecourtError(f"Market {market.name} has no import {number}: see `forecourt list imports`.")
    query = (
        sa.select(imports.c.id, imports.c.column_map).filter_by(market_id=market.id).order_by(imports.c.id)
    )
    maps = dict(connection.execute(query).all())
    mistaken = maps.pop(number)
    remembered = {column: field for column, field in market.column_map.items() if column not in mistaken}
    others = {column: field for mapping in maps.values() for column, field in mapping.items()}
    update_market(connection, market, column_map=others | remembered)
    removed = remove_snapshots(connection, market, snapshots.c.import_id == number)
    _drop_empty(connection, market)
    return removed


def _drop_empty(connection: sa.Connection, market: MarketRow) -> list[int]:
    empty = ~sa.exists().where(snapshots.c.import_id == imports.c.id)
    dropped = imports.delete().where(imports.c.market_id == market.id, empty).returning(imports.c.id)
    return list(connection.scalars(dropped))
