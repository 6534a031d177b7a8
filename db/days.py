"""Which listings each day showed, and where it looked."""

import datetime as dt
from collections.abc import Iterable, Iterator

import sqlalchemy as sa

from db.bulk import from_parquet, to_parquet
from db.tables import days
from forecourt.history.record import DayRecord
from forecourt.markets import MarketRow


def store_days(connection: sa.Connection, market: MarketRow, records: Iterable[DayRecord]) -> None:
    rows = [{"date": day.date, "covered": day.covered, "seen": to_parquet(day.seen)} for day in records]
    connection.execute(days.insert().values(market_id=market.id), rows)


def read_days(connection: sa.Connection, market: MarketRow, until: dt.date) -> Iterator[DayRecord]:
    """In order, and one at a time: a large market's would not fit in memory together."""
    dates = sa.select(days.c.date).filter_by(market_id=market.id).where(days.c.date <= until)
    for date in connection.scalars(dates.order_by(days.c.date)).all():
        row = connection.execute(days.select().filter_by(market_id=market.id, date=date)).one()
        yield DayRecord(date, from_parquet(row.seen), row.covered)
