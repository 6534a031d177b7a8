"""The outbox, and the targets that were given through the web page."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import uuid4

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.tables import notice_targets, notices
from forecourt.markets import MarketRow

_DIGEST = "watches "
_IS_DIGEST = notices.c.key.startswith(_DIGEST)
_NOTICES = sa.select(
    notices.c.id, _IS_DIGEST, *notices.c["title", "body", "delivered_to", "added_at", "refusals"]
)


@dataclass(frozen=True)
class Notice:
    id: int
    is_digest: bool
    title: str
    body: str
    delivered_to: Sequence[str]
    added_at: dt.datetime
    refusals: int


def add_notice(connection: sa.Connection, market: MarketRow, key: str, title: str, body: str) -> None:
    """Does nothing if the market has ever had a notice with this key."""
    added = insert(notices).values(market_id=market.id, key=key, title=title, body=body)
    connection.execute(added.on_conflict_do_nothing())


def unsent_notices(connection: sa.Connection, market: MarketRow) -> list[Notice]:
    unsent = _NOTICES.filter_by(market_id=market.id, sent=False).order_by(notices.c.id)
    return [Notice(*row) for row in connection.execute(unsent)]


def add_digest(connection: sa.Connection, market: MarketRow, title: str, body: str) -> None:
    add_notice(connection, market, f"{_DIGEST}{uuid4()}", title, body)


def last_digests(connection: sa.Connection, market: MarketRow, limit: int) -> list[Notice]:
    """The newest first."""
    newest = _NOTICES.filter_by(market_id=market.id).where(_IS_DIGEST).order_by(notices.c.id.desc())
    return [Notice(*row) for row in connection.execute(newest.limit(limit))]


def note_delivery(connection: sa.Connection, notice: Notice, delivered_to: Sequence[str], sent: bool) -> None:
    connection.execute(notices.update().filter_by(id=notice.id).values(delivered_to=delivered_to, sent=sent))


def note_refusal(connection: sa.Connection, notice: Notice) -> None:
    connection.execute(notices.update().filter_by(id=notice.id).values(refusals=notice.refusals + 1))


def forget_notices(connection: sa.Connection, market: MarketRow, prefix: str) -> None:
    connection.execute(
        notices.delete().filter_by(market_id=market.id).where(notices.c.key.startswith(prefix))
    )


def is_news(connection: sa.Connection, market: MarketRow, key: str) -> bool:
    """Record the key, and return True only the first time that it is seen.

    This lets one notice cover several events without ever repeating one of them.
    """
    mark = insert(notices).values(market_id=market.id, key=key, title="", body="", sent=True)
    return connection.scalar(mark.on_conflict_do_nothing().returning(notices.c.id)) is not None


def read_targets(connection: sa.Connection) -> list[sa.Row]:
    """Those that were given through the web page: `id`, `url` and `added_at`."""
    return list(connection.execute(notice_targets.select().order_by(notice_targets.c.id)))


def add_target(connection: sa.Connection, url: str) -> None:
    connection.execute(insert(notice_targets).values(url=url).on_conflict_do_nothing())


def remove_target(connection: sa.Connection, number: int) -> None:
    connection.execute(notice_targets.delete().filter_by(id=number))
