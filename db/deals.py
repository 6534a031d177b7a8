"""Today's deals: listings on offer that ask less than their fair price."""

from typing import Literal

import sqlalchemy as sa

from db.filtering import is_offered, matches
from db.listings import rated_listings
from db.markets import MarketRow
from db.tables import deals, listings, ratings
from forecourt.pricing.rating import Rating
from forecourt.valuation.filters import CarFilter

Kind = Literal["all", "sound", "suspicious"]
Order = Literal["best", "saving", "price", "mileage", "newest"]
_IS_SUSPICIOUS = deals.c.rating == Rating.SUSPICIOUSLY_LOW.value
_KINDS: dict[Kind, sa.ColumnElement] = {
    "all": sa.true(),
    "sound": ~_IS_SUSPICIOUS,
    "suspicious": _IS_SUSPICIOUS,
}
_ORDERS: dict[Order, sa.ColumnElement] = {
    "best": deals.c.score.desc(),
    "saving": (deals.c.fair_price - deals.c.price).desc(),
    "price": deals.c.price.asc(),
    "mileage": deals.c.mileage.asc(),
    "newest": deals.c.car_first_seen.desc(),
}
# No market has more, and PostgreSQL refuses a number past 64 bits.
_LAST_PLACE = 2**62


def store_deals(connection: sa.Connection, market: MarketRow) -> None:
    """From the stored ratings. A listing without a verdict has no score."""
    names = deals.c.keys()
    columns = ((listings.c if name in listings.c else ratings.c)[name] for name in names)
    cheap = rated_listings(market).where(ratings.c.score > 0, listings.c.price < ratings.c.fair_price)
    offered = cheap.where(is_offered(market, CarFilter())).with_only_columns(*columns)
    connection.execute(deals.delete().filter_by(market_id=market.id))
    connection.execute(deals.insert().from_select(names, offered))


def rank_deals(
    connection: sa.Connection,
    market: MarketRow,
    wanted: CarFilter,
    kind: Kind,
    order: Order,
    skip: int,
    limit: int | None,
) -> list[int]:
    """Stored `listing` numbers. Suspiciously low deals follow the last sound one."""
    query = _wanted(market, wanted).where(_KINDS[kind])
    query = query.order_by(_IS_SUSPICIOUS, _ORDERS[order], deals.c.score.desc(), deals.c.listing)
    skipped, taken = (sa.literal(min(n, _LAST_PLACE), sa.BigInteger) for n in (skip, limit or _LAST_PLACE))
    return list(connection.scalars(query.offset(skipped).limit(taken)))


def count_deals(connection: sa.Connection, market: MarketRow, wanted: CarFilter) -> tuple[int, int]:
    """The sound ones, and the suspiciously low ones."""
    counts = sa.func.count().filter(~_IS_SUSPICIOUS), sa.func.count().filter(_IS_SUSPICIOUS)
    sound, suspicious = connection.execute(_wanted(market, wanted).with_only_columns(*counts)).one()
    return sound, suspicious


def good_deals(connection: sa.Connection, market: MarketRow, wanted: CarFilter) -> list[int]:
    is_good = deals.c.rating.in_([Rating.GREAT.value, Rating.GOOD.value])
    return list(connection.scalars(_wanted(market, wanted).where(is_good)))


def _wanted(market: MarketRow, wanted: CarFilter) -> sa.Select:
    return sa.select(deals.c.listing).where(deals.c.market_id == market.id, matches(wanted, deals))
