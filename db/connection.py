"""Reaching the database, with its schema brought up to date on first use."""

import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from db import server
from forecourt.errors import DatabaseUnavailable, ForecourtError
from forecourt.settings import Settings
from migrations.upgrade import upgrade

CONNECT_SECONDS = 10
# The server frees the locks of a machine that has died within two minutes, and not the usual two hours.
# A lock is held by a transaction that stands idle, which some hosted servers would otherwise end.
_LOCKS = (
    "SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6; "
    "SET idle_in_transaction_session_timeout = 0; "
    # PostgreSQL has this one since version 17.
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'transaction_timeout'"
)
# Until a new market has statistics, the planner expects one row of it. It then loops over one table for
# each row of another, which takes minutes on 100,000 listings.
_PLANS = "SET enable_nestloop = off; SET jit = off"
# COPY sends tables as text, so dates must be in ISO form and floats must keep all their digits.
_TEXT_FORMATS = "SET DateStyle = ISO; SET extra_float_digits = 3"


def engine() -> sa.Engine:
    return _engine(*_url_and_home())


@contextmanager
def transaction() -> Iterator[sa.Connection]:
    """Commits at the end, or stores nothing."""
    with _explained(), engine().begin() as connection:
        yield connection


@contextmanager
def reading() -> Iterator[sa.Connection]:
    """Sees the database as of one moment, so that an answer never mixes two models or days."""
    with _explained(), engine().connect() as connection:
        yield connection.execution_options(isolation_level="REPEATABLE READ")


@contextmanager
def one_query() -> Iterator[sa.Connection]:
    """Connect for a single query. That is consistent by itself, so it skips a transaction's round trips."""
    with _explained(), engine().connect() as connection:
        yield connection.execution_options(isolation_level="AUTOCOMMIT")


def written_so_far(connection: sa.Connection) -> Hashable:
    """A mark that changes whenever any transaction that wrote something ends.

    It is PostgreSQL's own account of the transactions that a reader sees, which covers the whole server.
    """
    return connection.engine, connection.exec_driver_sql("SELECT pg_current_snapshot()::text").scalar_one()


def _url_and_home() -> tuple[str | None, Path]:
    return _read_url_and_home(os.environ.get("FORECOURT_DATABASE_URL"), os.environ.get("FORECOURT_HOME"))


@cache
def _read_url_and_home(*variables: str | None) -> tuple[str | None, Path]:
    """Reading the settings takes longer than most queries, so it is done again only if these change."""
    settings = Settings()
    return settings.database_url.get_secret_value() if settings.database_url else None, settings.home


def _connection_string(url: str | None, home: Path) -> str:
    if url is None:
        sockets = server.Cluster(home).start()
        return make_conninfo(host=str(sockets), port=server.PORT, user=server.USER, dbname=server.DATABASE)
    try:
        given = conninfo_to_dict(url.replace("postgresql+psycopg://", "postgresql://", 1))
    except psycopg.ProgrammingError:
        # The parser's own message would repeat the password.
        raise ForecourtError(
            "FORECOURT_DATABASE_URL is not a PostgreSQL URL: write it as postgresql://user:password@host/name."
        ) from None
    return make_conninfo("", **{"connect_timeout": CONNECT_SECONDS, "keepalives_idle": 60, **given})


@cache
def _engine(url: str | None, home: Path) -> sa.Engine:
    def connect() -> psycopg.Connection:
        # Asked for each connection, since a restarted cluster listens somewhere else.
        # Statements are not prepared: each reader's rollback would only make psycopg discard them again.
        address = _connection_string(url, home)
        connection = psycopg.connect(address, client_encoding="utf8", prepare_threshold=None)
        connection.execute(f"{_LOCKS}; {_PLANS}; {_TEXT_FORMATS}")
        connection.commit()
        return connection

    created = sa.create_engine("postgresql+psycopg://", creator=connect, pool_pre_ping=True, max_overflow=40)
    with _explained(), created.begin() as connection:
        upgrade(connection)
    return created


@contextmanager
def _explained() -> Iterator[None]:
    """Turn database failures that a user can fix into errors that say what to do."""
    try:
        yield
    except (sa.exc.DBAPIError, psycopg.Error) as error:
        cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
        detail = " ".join(str(cause).partition("\n")[0].split())
        if isinstance(cause, psycopg.errors.DiskFull):
            raise DatabaseUnavailable(
                "The database's disk is full: free some space and try again."
            ) from error
        if isinstance(cause, psycopg.OperationalError):
            advice = (
                "check FORECOURT_DATABASE_URL and that the server runs" if _url_and_home()[0] else "try again"
            )
            raise DatabaseUnavailable(f"The database cannot be reached ({detail}): {advice}.") from error
        if isinstance(cause, psycopg.errors.InsufficientPrivilege):
            raise ForecourtError(f"The database refused ({detail}): make this user its owner.") from error
        raise
