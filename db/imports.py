"""Imports: batches of snapshots from files, which can be listed and taken back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from db.bulk import among, copy_out
from db.markets import update_market
from db.snapshots import remove_snapshots, store_snapshot
from db.tables import descriptions, imports, sightings, snapshots
from forecourt.errors import ForecourtError
from forecourt.history.corrections import Earlier, corrected
from forecourt.history.same_car import ID_FACTS
from forecourt.listings.snapshot import Snapshot
from forecourt.markets import MarketRow


@dataclass(frozen=True)
class StoredImport:
    # None if every snapshot was there already.
    number: int | None
    added: int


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
    added = sum(store_snapshot(connection, market, snapshot, import_id=number) for snapshot in batch)
    return StoredImport(None if number in _drop_empty(connection, market) else number, added)


def remember_map(
    connection: sa.Connection, market: MarketRow, number: int | None, mapping: Mapping[str, str]
) -> None:
    """For later files, until import `number` is removed."""
    update_market(connection, market, column_map={**market.column_map, **mapping})
    connection.execute(imports.update().filter_by(id=number).values(column_map=mapping))


def make_way(
    connection: sa.Connection, market: MarketRow, corrections: Sequence[Snapshot]
) -> list[list[Earlier]]:
    """Remove what each correction replaces, and return that."""
    replaced = [corrected(snapshot, _earlier(connection, market, snapshot)) for snapshot in corrections]
    remove_snapshots(
        connection, market, among(snapshots.c.id, [old.number for olds in replaced for old in olds])
    )
    return replaced


def _earlier(connection: sa.Connection, market: MarketRow, correction: Snapshot) -> list[Earlier]:
    query = sa.select(
        snapshots.c.id.label("number"),
        *snapshots.c["day", "origin"],
        (~snapshots.c.date_assumed).label("is_dated"),
        snapshots.c.import_id.label("import_number"),
    ).where(
        snapshots.c.market_id == market.id,
        snapshots.c.import_id.is_not(None),
        snapshots.c.site == correction.site,
        snapshots.c.date_assumed | (snapshots.c.day == correction.day),
    )
    described = (descriptions.c.market_id == market.id) & (descriptions.c.digest == sightings.c.digest)
    rows = sa.select(sightings.c.price, *descriptions.c["id", *ID_FACTS]).join_from(
        sightings, descriptions, described
    )

    def cars(number: int) -> pd.DataFrame:
        return copy_out(connection, rows.where(sightings.c.snapshot_id == number)).drop_duplicates("id")

    return [Earlier(**row, cars=cars(row["number"])) for row in connection.execute(query).mappings().all()]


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
