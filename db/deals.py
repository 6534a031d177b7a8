"""Filtered, ranked and paged listings."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import aggregate_order_by

from db.listings import IS_OPEN, Condition, is_in_stock, rated_listings, read_rated
from db.markets import Market
from db.tables import listings, ratings
from forecourt.filters import BOUNDED, WORDS, CarFilter
from forecourt.history.record import Status
from forecourt.listings.names import name_key
from forecourt.pricing.rating import Rating

Order = Literal["best", "saving", "price", "mileage", "newest"]
_ORDERS: dict[Order, sa.ColumnElement] = {
    "best": ratings.c.score.desc(),
    "saving": (ratings.c.fair_price - listings.c.price).desc(),
    "price": listings.c.price.asc(),
    "mileage": listings.c.mileage.asc(),
    "newest": listings.c.car_first_seen.desc(),
}
_IS_SUSPICIOUS = ratings.c.rating == Rating.SUSPICIOUSLY_LOW.value


@dataclass(frozen=True)
class Ranking:
    # Some places of the ranking, as stored `listing` numbers.
    numbers: list[int]
    # The length of the whole.
    total: int


def matches(wanted: CarFilter) -> Condition:
    conditions = [listings.c[name] == word for name in WORDS if (word := getattr(wanted, name))]
    make, model = name_key(wanted.make or ""), name_key(wanted.model or "")
    if make and model:
        conditions.append(listings.c.model_key == f"{make}/{model}")
    elif make or model:
        key = listings.c.model_key
        conditions.append(key.startswith(f"{make}/") if make else key.endswith(f"/{model}"))
    if wanted.location:
        # Spelt out, since the database's own letter case may know only ASCII.
        spellings = {wanted.location, wanted.location.title(), wanted.location.upper()}
        conditions.append(sa.or_(*(listings.c.location.icontains(s, autoescape=True) for s in spellings)))
    for name in BOUNDED:
        least, most = wanted.bounds(name)
        conditions += [] if least is None else [listings.c[name] >= least]
        conditions += [] if most is None else [listings.c[name] <= most]
    return sa.and_(sa.true(), *conditions)


def is_offered(market: Market, wanted: CarFilter) -> Condition:
    """In stock, plausible and wanted."""
    return IS_OPEN & is_in_stock(market) & listings.c.excluded.is_(None) & matches(wanted)


def is_deal(market: Market, wanted: CarFilter) -> Condition:
    # A listing without a verdict has no score.
    is_cheap = (ratings.c.score > 0) & (listings.c.price < ratings.c.fair_price)
    return is_offered(market, wanted) & is_cheap


def is_good_deal(market: Market, wanted: CarFilter) -> Condition:
    return is_deal(market, wanted) & ratings.c.rating.in_([Rating.GREAT.value, Rating.GOOD.value])


def rank_deals(
    connection: sa.Connection, market: Market, wanted: CarFilter, order: Order, first: int, last: int
) -> tuple[Ranking, Ranking]:
    """Places `first` to `last`, counted from 1, of the sound deals and of the suspiciously low ones."""
    ranked = sa.func.array_agg(
        aggregate_order_by(listings.c.listing, _ORDERS[order], ratings.c.score.desc(), listings.c.listing)
    )
    kinds = (~_IS_SUSPICIOUS, _IS_SUSPICIOUS)
    columns = [ranked.filter(kind)[first:last] for kind in kinds] + [sa.func.count().filter(k) for k in kinds]
    query = rated_listings(market).with_only_columns(*columns).where(is_deal(market, wanted))
    sound, suspicious, *counts = connection.execute(query).one()
    return Ranking(sound or [], counts[0]), Ranking(suspicious or [], counts[1])


def page_of_listings(
    connection: sa.Connection, market: Market, wanted: CarFilter, status: Status | None, skip: int, limit: int
) -> tuple[pd.DataFrame, int]:
    """Rated listings in a fixed order, and how many match."""
    query = sa.select(listings.c.listing).filter_by(market_id=market.id).where(matches(wanted))
    query = query.where(listings.c.status == status.value) if status else query
    total = connection.execute(query.with_only_columns(sa.func.count())).scalar_one()
    numbers = connection.scalars(query.order_by(listings.c.listing).offset(skip).limit(limit)).all()
    return read_in_order(connection, market, list(numbers)), total


def read_in_order(connection: sa.Connection, market: Market, numbers: list[int]) -> pd.DataFrame:
    rows = read_rated(connection, market, rated_listings(market, numbers))
    return rows.loc[[number for number in numbers if number in rows.index]]
