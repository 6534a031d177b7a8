"""The latest HTML report of each kind. In the database, since workers share nothing else."""

import datetime as dt
import gzip
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.snapshots import record_key
from db.tables import reports
from forecourt.markets import MarketRow

ReportKind = Literal["drift", "market"]


@dataclass(frozen=True)
class StoredReport:
    day: dt.date
    html: str


def store_report(
    connection: sa.Connection, market: MarketRow, kind: ReportKind, html: str, record: str | None = None
) -> None:
    """`record` is the `record_key` of the data that it was written from."""
    values = {"day": market.today, "record": record, "html_gzip": gzip.compress(html.encode(), 4)}
    stored = insert(reports).values(market_id=market.id, kind=kind, **values)
    connection.execute(stored.on_conflict_do_update(index_elements=["market_id", "kind"], set_=values))


def read_report(connection: sa.Connection, market: MarketRow, kind: ReportKind) -> StoredReport | None:
    row = connection.execute(reports.select().filter_by(market_id=market.id, kind=kind)).one_or_none()
    return StoredReport(row.day, gzip.decompress(row.html_gzip).decode()) if row else None


def report_days(connection: sa.Connection, market: MarketRow) -> dict[ReportKind, dt.date]:
    query = sa.select(reports.c.kind, reports.c.day).filter_by(market_id=market.id)
    return dict(connection.execute(query).all())


def is_current(connection: sa.Connection, market: MarketRow, kind: ReportKind) -> bool:
    """Whether nothing has been added to the market, or taken from it, since the report was written."""
    stored = connection.scalar(sa.select(reports.c.record).filter_by(market_id=market.id, kind=kind))
    return stored == record_key(connection, market)
