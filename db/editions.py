"""A cheap way to tell that a market's listings have changed, for those who keep answers in memory."""

import sqlalchemy as sa

from db.markets import Market
from db.tables import snapshots


def edition_of(connection: sa.Connection, market: Market) -> tuple[object, ...]:
    """History is a function of the snapshots taken in, so it changes only when this does."""
    taken_in = sa.select(sa.func.count(), sa.func.max(snapshots.c.stored_at))
    return market.today, *connection.execute(taken_in.filter_by(market_id=market.id, pending=False)).one()
