"""Which listings each day showed, and where it looked."""

import datetime as dt
from collections.abc import Iterable, Iterator

import pyarrow as pa
import sqlalchemy as sa
from pyarrow import parquet

from db.tables import days
from forecourt.history.record import DayRecord
from forecourt.markets import MarketRow


def store_days(connection: sa.Connection, market: MarketRow, records: Iterable[DayRecord]) -> None:
    rows = [{"date": day.date, "covered": day.covered, "seen": _packed(day.seen)} for day in records]
    connection.execute(days.insert().values(market_id=market.id), rows)


def read_days(connection: sa.Connection, market: MarketRow, until: dt.date) -> Iterator[DayRecord]:
    """Yield the days in order. They are read one at a time, as a large market's would not fit in memory."""
    dates = sa.select(days.c.date).filter_by(market_id=market.id).where(days.c.date <= until)
    for date in connection.scalars(dates.order_by(days.c.date)).all():
        row = connection.execute(days.select().filter_by(market_id=market.id, date=date)).one()
        yield DayRecord(date, parquet.read_table(pa.BufferReader(row.seen)), row.covered)


def _packed(seen: pa.Table) -> bytes:
    stream = pa.BufferOutputStream()
    parquet.write_table(seen, stream, compression="zstd", use_dictionary=["price", "scope"])
    return stream.getvalue().to_pybytes()
