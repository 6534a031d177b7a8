"""The views that analysts may rely on, and a role that can read only those. Migrations define them."""

from urllib.parse import quote, urlencode

import sqlalchemy as sa

from db import server
from forecourt.errors import ForecourtError

_SHOWN = ("markets", "listings", "prices", "snapshots", "forecasts", "models", "margins", "drift")
VIEWS = tuple(f"forecourt_{name}" for name in _SHOWN)
READER = "forecourt_reader"
GRANT = f"GRANT SELECT ON {', '.join(VIEWS)} TO {READER}"


def admit_reader(connection: sa.Connection) -> None:
    """Create the read-only role in the private cluster, and let it read the views.

    That cluster admits whoever can reach its socket, so the role needs no password.
    """
    if connection.scalar(sa.select(sa.func.to_regrole(READER))) is None:
        connection.exec_driver_sql(f"CREATE ROLE {READER} LOGIN")
        connection.exec_driver_sql(f"ALTER ROLE {READER} SET default_transaction_read_only = on")
    connection.exec_driver_sql(GRANT)


def reader_url(connection: sa.Connection) -> str:
    """Where this connection goes, but as the reader and without a password."""
    info = connection.connection.driver_connection.info  # type: ignore[union-attr]
    database = quote(info.dbname, safe="")
    if not info.host.startswith("/"):
        host = f"[{info.host}]" if ":" in info.host else info.host
        return f"postgresql://{READER}@{host}:{info.port}/{database}"
    where = {"host": info.host} | ({} if info.port == server.PORT else {"port": info.port})
    return f"postgresql://{READER}@/{database}?{urlencode(where, safe='/', quote_via=quote)}"


def drop_views(connection: sa.Connection) -> None:
    try:
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {', '.join(VIEWS)}")
    except sa.exc.InternalError as error:
        raise ForecourtError(
            "Views of your own rest on Forecourt's: drop them, and make them again after the restore."
        ) from error
