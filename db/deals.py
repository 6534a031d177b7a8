"""Ranking and counting today's deals."""

import sqlalchemy as sa

from db.filtering import matches
from db.tables import deals
from forecourt.markets import MarketRow
from forecourt.pricing.rating import Rating
from forecourt.valuation.deals import GOOD_RATINGS, Order
from forecourt.valuation.filters import CarFilter

_IS_SUSPICIOUS = deals.c.rating == Rating.SUSPICIOUSLY_LOW.value
_ORDERS: dict[Order, sa.ColumnElement] = {
    "best": deals.c.merit.desc(),
    "saving": (deals.c.fair_price - deals.c.price).desc(),
    "price": deals.c.price.asc(),
    "mileage": deals.c.mileage.asc(),
    "newest": deals.c.car_first_seen.desc(),
}
# A cap on OFFSET and LIMIT, since PostgreSQL refuses a number of more than 64 bits.
_LAST_PLACE = 2**62


def rank_deals(
    connection: sa.Connection,
    market: MarketRow,
    wanted: CarFilter,
    suspicious: bool | None,
    order: Order,
    skip: int,
    limit: int | None,
) -> list[int]:
    """Return one page of deals as listing numbers. Suspiciously low deals come after all the sound ones."""
    query = _wanted(market, wanted).where(sa.true() if suspicious is None else _IS_SUSPICIOUS.is_(suspicious))
    query = query.order_by(_IS_SUSPICIOUS, _ORDERS[order], deals.c.merit.desc(), deals.c.listing)
    skipped, taken = (sa.literal(min(n, _LAST_PLACE), sa.BigInteger) for n in (skip, limit or _LAST_PLACE))
    return list(connection.scalars(query.offset(skipped).limit(taken)))


def count_deals(connection: sa.Connection, market: MarketRow, wanted: CarFilter) -> tuple[int, int]:
    """The sound ones, and the suspiciously low ones."""
    counts = sa.func.count().filter(~_IS_SUSPICIOUS), sa.func.count().filter(_IS_SUSPICIOUS)
    sound, suspicious = connection.execute(_wanted(market, wanted).with_only_columns(*counts)).one()
    return sound, suspicious


def good_deals(connection: sa.Connection, market: MarketRow, wanted: CarFilter) -> list[int]:
    is_good = deals.c.rating.in_(GOOD_RATINGS)
    return list(connection.scalars(_wanted(market, wanted).where(is_good)))


def _wanted(market: MarketRow, wanted: CarFilter) -> sa.Select:
    return sa.select(deals.c.listing).where(deals.c.market_id == market.id, matches(wanted, deals))
