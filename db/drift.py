"""The daily drift and decay measures."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
import sqlalchemy as sa

from db.bulk import copy_out, from_parquet
from db.listings import is_in_stock, read_columns
from db.models import read_part
from db.tables import drift
from forecourt.drift.distributions import PROFILED, profile
from forecourt.drift.measure import Measure
from forecourt.markets import MarketRow


def read_profile(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    """Today's stock, as the drift measures compare it."""
    return profile(read_columns(connection, market, PROFILED, is_in_stock(market)))


def read_samples(connection: sa.Connection, market: MarketRow) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stock of the champion's training day, and today's. Without a champion they are the same."""
    current = read_profile(connection, market)
    return from_parquet(read_part(connection, market, "reference")) if market.champion else current, current


def store_measures(connection: sa.Connection, market: MarketRow, measures: Sequence[Measure]) -> None:
    """Today's, against the champion. They replace only those against the same version."""
    key = {"market_id": market.id, "date": market.today, "version": market.champion}
    connection.execute(drift.delete().filter_by(**key))
    if measures:
        connection.execute(drift.insert(), [key | asdict(measure) for measure in measures])


def list_measures(connection: sa.Connection, market: MarketRow, since: dt.date | None = None) -> pd.DataFrame:
    order = (drift.c.date, drift.c.version, drift.c.feature, drift.c.metric)
    query = sa.select(*order, drift.c.value, drift.c.listings, drift.c.alarm).filter_by(market_id=market.id)
    return copy_out(connection, query.where(drift.c.date >= (since or dt.date.min)).order_by(*order))
