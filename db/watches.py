"""Watches, and their marks: the state of each car when the watch last reported it."""

import datetime as dt
from dataclasses import dataclass, replace

import pandas as pd
import sqlalchemy as sa

from db.bulk import among, copy_in, copy_out
from db.deals import good_deals
from db.filtering import is_offered
from db.listings import Condition, rated_listings, read_columns, read_rated
from db.lookups import is_advert_of
from db.places import with_area
from db.tables import listings, prices, watch_marks, watches
from forecourt.errors import ForecourtError
from forecourt.history.record import Status
from forecourt.markets import MarketRow
from forecourt.valuation.area import Area
from forecourt.valuation.filters import CarFilter
from forecourt.valuation.watches import MARK_COLUMNS, catch_up, long_gone, marks_from_above, merged


@dataclass(frozen=True)
class Watch:
    number: int
    # A watch has either a filter or a listing number.
    filter: CarFilter | None
    listing: int | None
    added_at: dt.datetime


def read_watches(connection: sa.Connection, market: MarketRow) -> list[Watch]:
    return [
        Watch(row.id, None if row.filter is None else CarFilter(**row.filter), row.listing, row.added_at)
        for row in connection.execute(watches.select().filter_by(market_id=market.id).order_by(watches.c.id))
    ]


def add_watch(connection: sa.Connection, market: MarketRow, what: CarFilter | int) -> Watch:
    """Add a watch on a filter or on a listing number. The caller holds the write lock.

    Today's state is marked as already reported, so that only later changes make a notice.
    """
    wanted, listing = (what, None) if isinstance(what, CarFilter) else (None, what)
    added = watches.insert().values(market_id=market.id, filter=wanted and wanted.stated(), listing=listing)
    row = connection.execute(added.returning(watches)).one()
    watch = Watch(row.id, wanted, listing, row.added_at)
    store_marks(connection, watch, _catch_up(connection, market, watch, pd.Series())[1])
    return watch


def get_watch(connection: sa.Connection, market: MarketRow, number: int) -> Watch:
    if watch := next((watch for watch in read_watches(connection, market) if watch.number == number), None):
        return watch
    raise ForecourtError(f"Market {market.name} has no watch {number}: see `forecourt watch list`.")


def remove_watch(connection: sa.Connection, market: MarketRow, number: int) -> None:
    connection.execute(watches.delete().filter_by(id=get_watch(connection, market, number).number))


def read_marks(connection: sa.Connection, watch: Watch) -> pd.DataFrame:
    query = sa.select(watch_marks.c.listing, *(watch_marks.c[name] for name in MARK_COLUMNS))
    return copy_out(connection, query.filter_by(watch_id=watch.number), "listing")


def store_marks(connection: sa.Connection, watch: Watch, marks: pd.DataFrame) -> None:
    connection.execute(watch_marks.delete().filter_by(watch_id=watch.number))
    copy_in(connection, watch_marks, marks.reset_index(names="listing").assign(watch_id=watch.number))


def read_news(
    connection: sa.Connection, market: MarketRow
) -> tuple[pd.DataFrame, list[tuple[Watch, pd.DataFrame]]]:
    """Return the watches' news, with each car once, and the marks to store after it has been sent."""
    found, marks = [], []
    if market.today and (watching := read_watches(connection, market)):
        told = _cars_told_as_deals(connection, market)
        for watch in watching:
            news, after = _catch_up(connection, market, watch, told)
            found.append(news)
            marks.append((watch, after))
    return merged(found), marks


def _cars_told_as_deals(connection: sa.Connection, market: MarketRow) -> pd.Series:
    told = sa.select(watch_marks.c.listing).join(watches).where(watches.c.market_id == market.id)
    numbers = connection.scalars(told.where(watch_marks.c.deal)).all()
    return read_columns(connection, market, ["car"], among(listings.c.listing, numbers))["car"]


def _catch_up(
    connection: sa.Connection, market: MarketRow, watch: Watch, told_deals: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`catch_up` on the cars that the watch wants now or has marked."""
    marks = read_marks(connection, watch)
    wanted: Condition = listings.c.listing == watch.listing
    deals: list[int] = []
    if watch.filter:
        today = _as_of_today(connection, market, watch.filter)
        wanted, deals = is_offered(market, today), good_deals(connection, market, today)
    followed = wanted | among(listings.c.listing, marks.index)
    cars = read_columns(connection, market, ["car"], followed)
    adverts = read_rated(connection, rated_listings(market).where(is_advert_of(set(cars["car"]))))
    if watch.filter and watch.filter.max_price:
        is_met = adverts["car"].isin(adverts["car"][adverts.index.isin(marks.index)])
        is_dearer_copy = (adverts["status"] == Status.LIVE) & (adverts["price"] > watch.filter.max_price)
        unmet = adverts.index[~is_met & ~is_dearer_copy]
        asked = prices.select().filter_by(market_id=market.id).where(among(prices.c.listing, unmet))
        marks = pd.concat([marks, marks_from_above(copy_out(connection, asked), watch.filter.max_price)])
    news, after = catch_up(adverts.assign(deal=adverts.index.isin(deals)), marks, told_deals)
    news = today.with_distances(news) if watch.filter else news
    forgotten = long_gone(adverts, market.require_today()) if watch.filter else []
    return news, after[~after.index.isin(forgotten)]


def _as_of_today(connection: sa.Connection, market: MarketRow, wanted: CarFilter) -> CarFilter:
    """Resolve the filter's area against today's locations.

    A watch whose town can no longer be placed finds no new cars, and must not stop the others' digest.
    """
    try:
        return with_area(connection, market, wanted)
    except ForecourtError:
        return replace(wanted, area=Area([]))
