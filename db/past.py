"""A market as it could be known on a past day.

Temporary tables take the names of the stored ones, and the record up to that day is derived into them. So
every query, unchanged, gives what it would for a market that was imported until then.
"""

import datetime as dt

import sqlalchemy as sa

from db import tables
from db.derivation import derive_from_nothing
from db.markets import update_market
from db.models import Version, read_versions
from forecourt.markets import MarketRow

_DERIVED = ("listings", "prices", "days", "derivations", "calibrations", "ratings", "deals")


def go_back(connection: sa.Connection, market: MarketRow, day: dt.date) -> MarketRow:
    """From now on, this transaction sees the market as of that day, and can change nothing that is stored.

    The market has a champion only if that day's is still kept as it was.
    """
    versions = read_versions(connection, market)
    for name in _DERIVED:
        connection.exec_driver_sql(f"CREATE TEMP TABLE {name} (LIKE {name} INCLUDING ALL) ON COMMIT DROP")
    _copy(connection, tables.markets, tables.markets.c.id == market.id)
    for table, known in (
        (tables.snapshots, tables.snapshots.c.day <= day),
        (tables.drift, tables.drift.c.date <= day),
        (tables.margins, tables.margins.c.date <= day),
        (tables.forecasts, tables.forecasts.c.date <= day),
        (tables.models, tables.models.c.trained_through <= day),
    ):
        _copy(connection, table, (table.c.market_id == market.id) & known)
    connection.exec_driver_sql("SET TRANSACTION READ ONLY")
    market = update_market(connection, market, champion=_kept_champion(versions, day))
    return derive_from_nothing(connection, market)


def _copy(connection: sa.Connection, table: sa.Table, which: sa.ColumnElement[bool]) -> None:
    connection.execute(table.select().where(which).into(table.name, temporary=True))


def champion_on(versions: list[Version], day: dt.date) -> Version | None:
    """Return the version that was in use on that day, or None if that is unknown.

    It is unknown if the last version promoted by then was rolled back, since rollbacks are not dated.
    """
    promoted = [version for version in versions if version.promoted and version.trained_through <= day]
    return promoted[-1] if promoted and not promoted[-1].rolled_back else None


def _kept_champion(versions: list[Version], day: dt.date) -> int | None:
    if (then := champion_on(versions, day)) is None or then.pruned or then.outdated:
        return None
    # A champion that beats a later challenger may be given odds that were learnt from later days.
    is_renewed = any(v.trained_through > day and v.trained_at == then.trained_at for v in versions)
    return None if is_renewed else then.version
