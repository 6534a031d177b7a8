"""The outbox."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.markets import MarketRow
from db.tables import notices


@dataclass(frozen=True)
class Notice:
    id: int
    title: str
    body: str
    delivered_to: Sequence[str]


def add_notice(connection: sa.Connection, market: MarketRow, key: str, title: str, body: str) -> None:
    """Does nothing if the market has ever had a notice with this key."""
    added = insert(notices).values(market_id=market.id, key=key, title=title, body=body)
    connection.execute(added.on_conflict_do_nothing())


def unsent_notices(connection: sa.Connection, market: MarketRow) -> list[Notice]:
    query = sa.select(notices.c.id, notices.c.title, notices.c.body, notices.c.delivered_to)
    unsent = query.filter_by(market_id=market.id, sent=False).order_by(notices.c.id)
    return [Notice(*row) for row in connection.execute(unsent)]


def note_delivery(connection: sa.Connection, notice: Notice, delivered_to: Sequence[str], sent: bool) -> None:
    connection.execute(notices.update().filter_by(id=notice.id).values(delivered_to=delivered_to, sent=sent))
