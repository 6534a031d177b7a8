"""The searches that markets follow."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.bulk import copy_out
from db.snapshots import CAUSE, IS_EVIDENCE, IS_SOUND, outdate_models, remove_snapshots
from db.tables import markets, models, searches, snapshots
from forecourt.crawling.search import Search
from forecourt.errors import ForecourtError
from forecourt.listings.snapshot import ROWS_ONLY, Completeness, Snapshot
from forecourt.markets import MarketRow
from forecourt.sources.layout import Layout

# A daily crawl, and half a day's grace.
STALE_AFTER = dt.timedelta(hours=36)


@dataclass(frozen=True)
class StoredSearch:
    id: int
    site: str
    search: Search
    failed_tries: int
    retry_at: dt.datetime | None

    def retry_on(self, day: dt.date) -> dt.datetime | None:
        """The next try in this machine's time, if it is planned for that day."""
        at = self.retry_at.astimezone() if self.retry_at else None
        return at if at and at.date() == day else None


def add_search(
    connection: sa.Connection, market: MarketRow, search: Search, site: str, filters: Mapping[str, object]
) -> int:
    """Follow the search, or change how it is followed. Returns its number."""
    how = {
        "source": search.source,
        "delay_seconds": search.delay_seconds,
        "filters": filters,
        "followed": True,
        "layout": search.layout.to_record(),
        "public_only": search.public_only,
    }
    added = insert(searches).values(market_id=market.id, url=search.url, site=site, **how)
    added = added.on_conflict_do_update(index_elements=["market_id", "url"], set_=how)
    return connection.execute(added.returning(searches.c.id)).scalar_one()


def followed_searches(
    connection: sa.Connection, market: MarketRow, incomplete_on: dt.date | None = None
) -> list[StoredSearch]:
    query = searches.select().filter_by(market_id=market.id, followed=True).order_by(searches.c.id)
    if incomplete_on:
        done = (snapshots.c.day == incomplete_on) & IS_SOUND
        query = query.where(~sa.exists().where(snapshots.c.search_id == searches.c.id, done))
    return [
        StoredSearch(
            row.id,
            row.site,
            Search(
                row.url,
                row.source,
                market.currency,
                market.unit,
                row.delay_seconds,
                Layout.from_record(row.layout),
                row.public_only,
            ),
            row.failed_tries,
            row.retry_at,
        )
        for row in connection.execute(query)
    ]


def plan_retry(connection: sa.Connection, search_id: int, failed_tries: int, at: dt.datetime | None) -> None:
    connection.execute(
        searches.update().filter_by(id=search_id).values(failed_tries=failed_tries, retry_at=at)
    )


def has_been_crawled(connection: sa.Connection, search_id: int) -> bool:
    """Whether the search has a snapshot, other than the stand-in stored during a long first crawl."""
    is_crawl = (snapshots.c.search_id == search_id) & (snapshots.c.cause != ROWS_ONLY)
    return bool(connection.scalar(sa.exists().where(is_crawl).select()))


def has_shown_cars(connection: sa.Connection, search_id: int) -> bool:
    return bool(
        connection.scalar(
            sa.exists().where(snapshots.c.search_id == search_id, snapshots.c.rows > 0).select()
        )
    )


def searches_new_to_champion(connection: sa.Connection, market: MarketRow) -> list[int]:
    """Return the searches whose first cars came after the champion was trained.

    An outdated champion gives none, since it will be replaced anyway.
    """
    champion = models.select().filter_by(market_id=market.id, version=market.champion)
    trained_at = champion.with_only_columns(models.c.trained_at).where(~models.c.outdated).scalar_subquery()
    shown = sa.select(snapshots.c.search_id).filter_by(market_id=market.id)
    shown = shown.where(snapshots.c.search_id.is_not(None), snapshots.c.rows > 0).group_by(
        snapshots.c.search_id
    )
    return sorted(connection.scalars(shown.having(sa.func.min(snapshots.c.stored_at) > trained_at)))


def replace_rows_only(connection: sa.Connection, market: MarketRow, search_id: int, by: Snapshot) -> None:
    """Retire the stand-in snapshot of a long first crawl. Call this before the full one, `by`, is stored.

    The stand-in holds only what the result pages say. Models that learnt from it are marked outdated, and it
    is removed if it is of the same day.
    """
    if by.status == Completeness.BLOCKED or by.may_pass or by.listings.empty:
        return
    is_own, is_early = snapshots.c.search_id == search_id, snapshots.c.cause == ROWS_ONLY
    newest = sa.select(is_early, snapshots.c.stored_at).where(is_own, snapshots.c.rows > 0)
    last = connection.execute(newest.order_by(snapshots.c.stored_at.desc()).limit(1)).first()
    if last and last[0]:
        outdate_models(connection, market, last.stored_at)
    remove_snapshots(connection, market, is_own & is_early & (snapshots.c.day == by.day))


def silent_searches(connection: sa.Connection, market: MarketRow) -> dict[str, dt.datetime]:
    """Return the followed searches that are overdue, by URL, with the time each was last heard from."""
    heard = sa.select(sa.func.max(snapshots.c.stored_at)).where(
        snapshots.c.search_id == searches.c.id, IS_EVIDENCE
    )
    since = sa.func.coalesce(heard.scalar_subquery(), searches.c.added_at)
    query = sa.select(searches.c.url, since).filter_by(market_id=market.id, followed=True)
    return dict(connection.execute(query.where(since < sa.func.now() - STALE_AFTER)).all())


def markets_of_site(connection: sa.Connection, site: str) -> set[str]:
    owners = sa.union(*(sa.select(table.c.market_id).filter_by(site=site) for table in (searches, snapshots)))
    return set(connection.scalars(sa.select(markets.c.name).where(markets.c.id.in_(owners))))


def list_searches(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    last = sa.select(sa.func.max(snapshots.c.day)).where(snapshots.c.search_id == searches.c.id)
    query = sa.select(
        searches.c.id.label("number"),
        *(
            searches.c.url,
            searches.c.source,
            searches.c.filters,
            searches.c.delay_seconds,
            searches.c.followed,
        ),
        last.scalar_subquery().label("last_crawled"),
    )
    return copy_out(connection, query.where(searches.c.market_id == market.id).order_by(searches.c.id))


def find_search(connection: sa.Connection, market: MarketRow, number_or_url: str) -> int:
    named = (searches.c.url == number_or_url) | (sa.cast(searches.c.id, sa.Text) == number_or_url)
    if number := connection.scalar(sa.select(searches.c.id).filter_by(market_id=market.id).where(named)):
        return number
    raise ForecourtError(
        f"Market {market.name} has no search {number_or_url}: see `forecourt list searches`."
    )


def set_followed(connection: sa.Connection, search_id: int, followed: bool) -> None:
    connection.execute(searches.update().filter_by(id=search_id).values(followed=followed))


def shortfalls(connection: sa.Connection, market: MarketRow) -> dict[int, str]:
    """By the search's number: what went wrong, where no crawl of its last day was sound."""
    crawls = snapshots.alias().c
    last_day = sa.select(sa.func.max(crawls.day)).where(crawls.search_id == snapshots.c.search_id)
    query = sa.select(snapshots.c.search_id, IS_SOUND, CAUSE).filter_by(market_id=market.id)
    query = query.where(snapshots.c.day == last_day.scalar_subquery(), snapshots.c.cause != ROWS_ONLY)
    rows = connection.execute(query.order_by(snapshots.c.id)).all()
    sound = {search for search, is_sound, _ in rows if is_sound}
    return {search: cause for search, _, cause in rows if search not in sound}


def remove_search(connection: sa.Connection, market: MarketRow, search_id: int) -> int:
    """Forget the search and what it showed. Returns the number of snapshots removed."""
    removed = remove_snapshots(connection, market, snapshots.c.search_id == search_id)
    connection.execute(searches.delete().filter_by(id=search_id))
    return removed


def remove_crawled_day(connection: sa.Connection, market: MarketRow, day: dt.date) -> int:
    """Returns the number of snapshots removed. Imported ones stay."""
    is_crawled = snapshots.c.search_id.is_not(None) & (snapshots.c.day == day)
    if not (removed := remove_snapshots(connection, market, is_crawled)):
        raise ForecourtError(f"Market {market.name} has no crawl of {day}: see `forecourt export snapshots`.")
    return removed
