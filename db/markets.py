"""Markets, and the locks that keep two runs on one of them apart."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db import tables
from db.bulk import copy_out
from db.connection import transaction
from db.tables import markets
from forecourt.errors import ForecourtError
from forecourt.listings.record import Unit
from forecourt.markets import LONGEST_NAME, MarketRow, market_named, pick_market

_ALL_MARKETS = markets.select().order_by("name")


class Lock(IntEnum):
    # Around any change to the record or to what is derived from it.
    WRITE = 1
    DAILY = 2
    RETRAIN = 3
    NOTICES = 4
    # Taken with a search's number in place of the market's.
    CRAWL = 5
    # Which of several daily runs reviews the market.
    CLAIM = 6


def all_markets(connection: sa.Connection) -> list[MarketRow]:
    return [MarketRow(**row) for row in connection.execute(_ALL_MARKETS).mappings()]


def list_markets(connection: sa.Connection) -> pd.DataFrame:
    shown = (
        markets.c[name] for name in ("name", "currency", "unit", "today", "champion", "column_map", "made_up")
    )
    return copy_out(connection, sa.select(*shown).order_by(markets.c.name))


def find_market(connection: sa.Connection, name: str) -> MarketRow | None:
    return market_named(all_markets(connection), name)


def get_market(connection: sa.Connection, name: str | None) -> MarketRow:
    return pick_market(all_markets(connection), name)


def create_market(
    connection: sa.Connection, name: str, currency: str, unit: Unit, made_up: bool = False
) -> MarketRow:
    """The market of that name, made if there is none."""
    if not re.fullmatch(rf"\w[\w .-]{{0,{LONGEST_NAME - 1}}}", name):
        raise ForecourtError(
            f"{name!r} cannot name a market: use up to {LONGEST_NAME} letters, digits, spaces and dashes."
        )
    if find_market(connection, name) is None:
        values = {"name": name, "currency": currency, "unit": unit, "made_up": made_up}
        connection.execute(insert(markets).values(values).on_conflict_do_nothing())
    return get_market(connection, name)


def update_market(connection: sa.Connection, market: MarketRow, **values: Any) -> MarketRow:
    changed = markets.update().where(markets.c.id == market.id).values(values).returning(markets)
    return MarketRow(**connection.execute(changed).mappings().one())


def remove_market(connection: sa.Connection, market: MarketRow) -> None:
    lock_for_writing(connection, market.name)
    its_snapshots = sa.select(tables.snapshots.c.id).where(tables.snapshots.c.market_id == market.id)
    connection.execute(tables.sightings.delete().where(tables.sightings.c.snapshot_id.in_(its_snapshots)))
    for table in (tables.descriptions, tables.listings, tables.prices, tables.ratings, tables.deals):
        connection.execute(table.delete().where(table.c.market_id == market.id))
    connection.execute(markets.delete().where(markets.c.id == market.id))


def lock_for_writing(connection: sa.Connection, name: str | None) -> MarketRow:
    """Wait for other writers, then read the market as they left it. The lock ends with the transaction."""
    _wait_for(connection, Lock.WRITE, get_market(connection, name).id)
    return get_market(connection, name)


@contextmanager
def one_at_a_time(lock: Lock, number: int, wait: bool = True) -> Iterator[bool]:
    """Hold a lock across several transactions. PostgreSQL frees it if this process dies.

    Yields whether the lock is held, which it always is with `wait`.
    """
    with transaction() as connection:
        if wait:
            _wait_for(connection, lock, number)
        is_held = wait or connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(int(lock), number)))
        # PostgreSQL keeps a query's view of the data until the next statement, which would block vacuuming
        # while the lock is held. This harmless statement releases it.
        connection.exec_driver_sql("SHOW jit")
        yield bool(is_held)
        # If the server has restarted meanwhile, the lock is gone but the work is done.
        with suppress(sa.exc.OperationalError):
            connection.rollback()


def is_held(connection: sa.Connection, lock: Lock, number: int) -> bool:
    """Whether any process holds the lock. Asking does not take it, even for a moment."""
    return (lock, number) in held_locks(connection)


def held_locks(connection: sa.Connection) -> set[tuple[int, int]]:
    """Each lock, with its number, that any process holds in this database."""
    held = connection.exec_driver_sql(
        "SELECT classid, objid FROM pg_locks JOIN pg_database ON pg_database.oid = database "
        "WHERE locktype = 'advisory' AND granted AND datname = current_database()"
    )
    return {(lock, number) for lock, number in held}


def _wait_for(connection: sa.Connection, lock: Lock, number: int) -> None:
    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(int(lock), number)))
