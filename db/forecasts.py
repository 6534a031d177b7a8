"""Stores each new advert's first rating. Later models never change it, so it is a fair track record."""

import datetime as dt

import pandas as pd
import sqlalchemy as sa

from db.bulk import copy_in, copy_out
from db.tables import forecasts, listings
from forecourt.markets import MarketRow


def store_forecasts(connection: sa.Connection, market: MarketRow, rated: pd.DataFrame) -> None:
    """Store today's forecasts. An advert that already has one for today keeps it."""
    today = {"market_id": market.id, "date": market.today}
    said = connection.scalars(sa.select(forecasts.c.listing).filter_by(**today)).all()
    rows = rated[~rated["listing"].isin(said)].assign(**today, version=market.champion)
    copy_in(connection, forecasts, rows[forecasts.c.keys()])


def read_forecasts(
    connection: sa.Connection, market: MarketRow, after: dt.date | None = None
) -> pd.DataFrame:
    """Read the forecasts whose listing is still stored, each with the listing's `key`."""
    columns = (column for column in forecasts.c if column.name not in ("market_id", "listing", "digest"))
    its_listing = (listings.c.market_id == market.id) & (listings.c.listing == forecasts.c.listing)
    query = sa.select(listings.c.key, *columns).join_from(forecasts, listings, its_listing)
    query = query.where(forecasts.c.market_id == market.id)
    if after:
        query = query.where(listings.c.first_seen > after)
    return copy_out(connection, query.order_by(listings.c.key))


def read_weekly_odds(connection: sa.Connection, market: MarketRow, since: dt.date) -> pd.DataFrame:
    """The 7-day odds that were given since that day, indexed by the stored `listing` number.

    Rows without a `quickening` (the day's correction to the pace) are left out. An earlier release stored
    them, so their errors say nothing about today's models.
    """
    query = sa.select(*forecasts.c["listing", "date", "gone_7d", "quickening"]).filter_by(market_id=market.id)
    return copy_out(
        connection, query.where(forecasts.c.date >= since, forecasts.c.quickening.is_not(None)), "listing"
    )


def count_forecasts(connection: sa.Connection, market: MarketRow) -> int:
    counted = sa.select(sa.func.count(forecasts.c.listing)).filter_by(market_id=market.id)
    return connection.execute(counted).scalar_one()
