"""Questions and changes that concern all the markets that are stored, and not one of them."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from db import backup, markets, views
from db.connection import engine, one_query, reading, transaction, written_so_far
from forecourt.markets import MarketRow, pick_market
from forecourt.settings import Settings
from forecourt_app.upkeep.catching_up import catch_up_with_upgrade


@dataclass(frozen=True)
class SqlAccess:
    """How other programs can read the views."""

    url: str
    views: tuple[str, ...]
    # For a server of the user's own: the SQL that its administrator must run first.
    setup: str | None


def all_markets() -> list[MarketRow]:
    with one_query() as connection:
        return markets.all_markets(connection)


def database_state() -> Hashable:
    """Return a value that changes whenever anything is written, for use as a cache key."""
    with one_query() as connection:
        return written_so_far(connection)


def stored_market(name: str | None) -> MarketRow:
    """Return a market's row as stored. Unlike opening it, this does not finish an upgrade's work."""
    return pick_market(all_markets(), name)


def list_markets() -> pd.DataFrame:
    with reading() as connection:
        return markets.list_markets(connection)


def remove_market(market: MarketRow) -> None:
    with transaction() as connection:
        markets.remove_market(connection, market)


def check_database() -> None:
    """Connect, bring the schema up to date, and leave no connection open for a child process to inherit."""
    engine().dispose()


def open_views() -> SqlAccess:
    is_private = Settings().database_url is None
    with transaction() as connection:
        for market in markets.all_markets(connection):
            catch_up_with_upgrade(connection, market.name)
        if is_private:
            views.admit_reader(connection)
        url = views.reader_url(connection)
    setup = f"  CREATE ROLE {views.READER} LOGIN;\n  \\password {views.READER}\n  {views.GRANT};"
    return SqlAccess(url, views.VIEWS, None if is_private else setup)


def back_up(file: Path, replace: bool) -> list[str]:
    """Write a backup, and return the names of the markets in it."""
    return backup.back_up(file, replace).markets


def restore(file: Path, replace: bool, market: str | None) -> list[str]:
    return backup.restore(file, replace, market)
