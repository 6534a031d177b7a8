"""The crawler's memory and pace, in the database, so that they outlast a crash and bind every worker."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.bulk import among
from db.connection import transaction
from db.tables import IS_OPEN, adverts, crawl_pages, hosts, listings, markets, searches, snapshots
from forecourt.crawling.memory import OpenAdvert, Record
from forecourt.history.coverage import WHOLE_SEARCH
from forecourt.history.sightings import feed_name
from forecourt.listings.snapshot import ROWS_ONLY, Kind

# After a longer break the adverts have moved between pages, and old and new pages together would miss some.
RESUME_WITHIN = dt.timedelta(minutes=15)
_NOW = sa.func.clock_timestamp(type_=sa.DateTime(timezone=True))


@dataclass(frozen=True)
class StoredMemory:
    market_id: int
    search_id: int
    site: str
    day: dt.date

    def pages(self) -> dict[str, Record]:
        own = {"search_id": self.search_id, "day": self.day}
        is_fresh = sa.select(sa.func.max(crawl_pages.c.read_at) > _NOW - RESUME_WITHIN).filter_by(**own)
        with transaction() as connection:
            if not connection.scalar(is_fresh):
                self.forget_pages(connection)
            return dict(connection.execute(sa.select(*crawl_pages.c["url", "page"]).filter_by(**own)).all())

    def keep_page(self, url: str, page: Record) -> None:
        _upsert(crawl_pages, {"search_id": self.search_id, "day": self.day, "url": url}, {"page": page})

    def keep_layout(self, layout: Record) -> None:
        with transaction() as connection:
            connection.execute(searches.update().filter_by(id=self.search_id).values(layout=layout))

    def forget_pages(self, connection: sa.Connection) -> None:
        connection.execute(crawl_pages.delete().filter_by(search_id=self.search_id))

    def adverts(self, ids: Iterable[str]) -> dict[str, Record]:
        query = sa.select(adverts.c.id, adverts.c.advert).filter_by(market_id=self.market_id, site=self.site)
        with transaction() as connection:
            return dict(connection.execute(query.where(among(adverts.c.id, list(ids)))).all())

    def keep_advert(self, listing_id: str, advert: Record) -> None:
        _upsert(
            adverts, {"market_id": self.market_id, "site": self.site, "id": listing_id}, {"advert": advert}
        )

    def open_adverts(self) -> list[OpenAdvert]:
        with transaction() as connection:
            origin = connection.execute(sa.select(searches.c.url).filter_by(id=self.search_id)).scalar_one()
            scope = f"{feed_name(Kind.SEARCH, self.site, origin)}\t{WHOLE_SEARCH}"
            today = sa.select(markets.c.today).filter_by(id=self.market_id).scalar_subquery()
            query = sa.select(listings.c.id, listings.c.url, sa.func.coalesce(listings.c.last_seen, today))
            query = query.filter_by(market_id=self.market_id, scope=scope).where(
                IS_OPEN, listings.c.url.is_not(None)
            )
            return [OpenAdvert(*row) for row in connection.execute(query)]


class SharedPacer:
    """Keeps time by the database's clock, the only one that all workers share."""

    def reserve(self, host: str, seconds: float) -> float:
        slot = dt.timedelta(seconds=seconds)
        booked = _book(host, _NOW + slot, sa.func.greatest(hosts.c.free_at, _NOW) + slot)
        return max(0.0, booked - seconds)

    def hold(self, host: str, seconds: float) -> None:
        until = _NOW + dt.timedelta(seconds=seconds)
        _book(host, until, sa.func.greatest(hosts.c.free_at, until))


def last_stored(connection: sa.Connection, day: dt.date, **owner: int) -> dt.datetime | None:
    """When the newest of that day's snapshots of a `search_id` or `market_id` was stored."""
    newest = sa.select(sa.func.max(snapshots.c.stored_at)).filter_by(day=day, **owner)
    return connection.scalar(newest.where(snapshots.c.cause != ROWS_ONLY))


def _book(host: str, first: sa.ColumnElement, later: sa.ColumnElement) -> float:
    """Set when the host is next free, and return how many seconds off that is."""
    booking = insert(hosts).values(host=host, free_at=first)
    booking = booking.on_conflict_do_update(index_elements=["host"], set_={"free_at": later})
    with transaction() as connection:
        return connection.execute(booking.returning(hosts.c.free_at - _NOW)).scalar_one().total_seconds()


def _upsert(table: sa.Table, key: Record, values: Record) -> None:
    with transaction() as connection:
        connection.execute(
            insert(table).values(key | values).on_conflict_do_update(index_elements=key, set_=values)
        )


def has_asked_since(connection: sa.Connection, since: dt.datetime) -> bool:
    """Whether any crawl has made a request since then."""
    return bool(connection.scalar(sa.exists().where(hosts.c.free_at >= since).select()))
