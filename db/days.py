"""Which listings each day showed, and where it looked."""

import datetime as dt
from collections.abc import Iterator

import sqlalchemy as sa

from db.bulk import from_parquet, to_parquet
from db.tables import days
from forecourt.history.record import DayRecord
from forecourt.markets import MarketRow


def store_day(connection: sa.Connection, market: MarketRow, day: DayRecord) -> None:
    row = {"date": day.date, "covered": day.covered, "seen": to_parquet(day.seen)}
    connection.execute(days.insert().values(market_id=market.id, **row))


def read_days(connection: sa.Connection, market: MarketRow, until: dt.date) -> Iterator[DayRecord]:
    """In order, and one at a time: a large market's would not fit in memory together."""
    dates = sa.select(days.c.date).filter_by(market_id=market.id).where(days.c.date <= until)
    for date in connection.scalars(dates.order_by(days.c.date)).all():
        row = connection.execute(days.select().filter_by(market_id=market.id, date=date)).one()
        yield DayRecord(date, from_parquet(row.seen), row.covered)
