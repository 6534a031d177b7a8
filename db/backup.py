"""A backup is a zip file: a manifest, and each of our tables in the text format of PostgreSQL's COPY.

Unlike pg_dump's, it needs no program that matches the server's version, holds no SQL to run, and leaves
out whatever else shares the database.
"""

import io
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Literal

import psycopg
import sqlalchemy as sa
from psycopg import sql
from pydantic import BaseModel, ValidationError

from db.connection import reading, transaction
from db.market_copy import copy_market
from db.markets import all_markets, find_market, get_market, held_locks, lock_for_writing, remove_market
from db.tables import PARTITIONS, metadata
from db.views import drop_views
from forecourt.errors import ForecourtError
from migrations.upgrade import VERSION_TABLE, revisions, upgrade

MANIFEST = "manifest.json"
_MANIFEST_BYTES = 2**20
_PIECE_BYTES = 2**20
_SCRATCH_SCHEMA = "forecourt_restoring"
# Through a query, since a table with partitions cannot be copied out directly.
_COPY_OUT = sql.SQL("COPY (SELECT {columns} FROM {table}) TO STDOUT")
_COPY_IN = sql.SQL("COPY {table} ({columns}) FROM STDIN")
# What zipfile raises for damage depends on the byte that was hit.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError, ValidationError)


class Manifest(BaseModel, frozen=True):
    format: Literal["forecourt-backup"]
    revision: str
    markets: list[str]
    # Each table's columns. A table comes after those that it refers to.
    tables: dict[str, list[str]]


def back_up(path: Path, replace: bool = False) -> Manifest:
    """Write the database to a zip file as of one moment, even while a run is writing to it."""
    if (path.exists() and not path.is_file()) or not path.parent.is_dir():
        raise ForecourtError(f"{path} cannot be written: name a file in a folder that exists.")
    if path.exists() and not replace:
        raise ForecourtError(f"{path} exists: name another file, or add --replace.")
    # Only its owner can read the temporary file. It is renamed once complete, so a failure leaves no broken
    # backup.
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            manifest = _write(file)
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return manifest


def restore(path: Path, replace: bool = False, market: str | None = None) -> list[str]:
    """Restore all markets, or add one to those that are stored. Returns their names.

    It is one transaction, so a failure leaves the database as it was.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open(MANIFEST) as entry:
                manifest = Manifest.model_validate_json(entry.read(_MANIFEST_BYTES))
            if manifest.revision not in revisions():
                raise ForecourtError(
                    f"{path} was written by a newer Forecourt: upgrade Forecourt to restore it."
                )
            with transaction() as connection:
                if market is not None:
                    return [_restore_one(connection, archive, manifest, market, replace)]
                _clear(connection, replace)
                _load(connection, archive, manifest)
                return manifest.markets
    except (*_UNREADABLE, psycopg.DataError, psycopg.IntegrityError, psycopg.ProgrammingError):
        raise ForecourtError(
            f"{path} is damaged or not a Forecourt backup, so nothing was changed: try another copy."
        ) from None


def _write(file: IO[bytes]) -> Manifest:
    with (
        reading() as connection,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        manifest = Manifest(
            format="forecourt-backup",
            revision=revisions()[-1],
            markets=[market.name for market in all_markets(connection)],
            tables={table.name: table.columns.keys() for table in metadata.sorted_tables},
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for name, columns in manifest.tables.items():
            with (
                archive.open(name, "w", force_zip64=True) as entry,
                _copy(connection, _COPY_OUT, name, columns) as rows,
                # COPY gives a row at a time, and zipfile is slow for each write.
                io.BufferedWriter(entry, _PIECE_BYTES) as buffered,
            ):
                for row in rows:
                    buffered.write(row)
    return manifest


def _restore_one(
    connection: sa.Connection, archive: zipfile.ZipFile, manifest: Manifest, wanted: str, replace: bool
) -> str:
    """The whole backup is loaded and migrated in a schema of its own, from which the market is copied."""
    name = next((name for name in manifest.markets if name.lower() == wanted.lower()), None)
    if name is None:
        raise ForecourtError(
            f"The backup has no market {wanted!r}: it has {', '.join(manifest.markets) or 'none'}."
        )
    # The copy locks whole tables, and would otherwise deadlock with a run that is writing to them.
    for other in all_markets(connection):
        lock_for_writing(connection, other.name)
    if stored := find_market(connection, name):
        if not replace:
            raise ForecourtError(f"Restoring would erase market {stored.name} as it is now: add --replace.")
        remove_market(connection, stored)
    search_path = connection.scalar(sa.select(sa.func.current_setting("search_path")))
    connection.exec_driver_sql(f"CREATE SCHEMA {_SCRATCH_SCHEMA}")
    connection.execute(sa.select(sa.func.set_config("search_path", _SCRATCH_SCHEMA, True)))
    _load(connection, archive, manifest)
    number = get_market(connection, name).id
    connection.execute(sa.select(sa.func.set_config("search_path", search_path, True)))
    copy_market(connection, _SCRATCH_SCHEMA, number)
    connection.exec_driver_sql(f"DROP SCHEMA {_SCRATCH_SCHEMA} CASCADE")
    return name


def _clear(connection: sa.Connection, replace: bool) -> None:
    if held_locks(connection):
        raise ForecourtError("A run or an import is using the database: restore once it has ended.")
    connection.exec_driver_sql("LOCK TABLE markets")
    if not replace and (names := [market.name for market in all_markets(connection)]):
        raise ForecourtError(
            f"Restoring would erase what is stored now ({', '.join(names)}): add --replace, "
            "or bring in one --market."
        )
    drop_views(connection)
    metadata.drop_all(connection)
    connection.exec_driver_sql(f"DROP TABLE {VERSION_TABLE}")


def _load(connection: sa.Connection, archive: zipfile.ZipFile, manifest: Manifest) -> None:
    """Create the schema that the backup was made with, load its rows, and then migrate them."""
    others = set(sa.inspect(connection).get_table_names())
    upgrade(connection, to=manifest.revision)
    ours = set(sa.inspect(connection).get_table_names()) - others - {VERSION_TABLE, *PARTITIONS}
    if set(manifest.tables) != ours:
        raise ValueError("The manifest lists other tables than its revision has.")
    for name, columns in manifest.tables.items():
        with archive.open(name) as entry, _copy(connection, _COPY_IN, name, columns) as rows:
            shutil.copyfileobj(entry, rows, _PIECE_BYTES)
        if "id" in columns and (
            numbers := connection.scalar(sa.select(sa.func.pg_get_serial_sequence(name, "id")))
        ):
            last = sa.select(sa.func.max(sa.column("id"))).select_from(sa.table(name)).scalar_subquery()
            connection.execute(sa.select(sa.func.setval(numbers, last)))
    upgrade(connection)
    connection.exec_driver_sql(f"ANALYZE {', '.join(metadata.tables)}")


@contextmanager
def _copy(
    connection: sa.Connection, template: sql.SQL, table: str, columns: list[str]
) -> Iterator[psycopg.Copy]:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    statement = template.format(table=sql.Identifier(table), columns=names)
    with closing(connection.connection.cursor()) as cursor, cursor.copy(statement) as copy:
        yield copy
