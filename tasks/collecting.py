"""Crawling searches into the record."""

import datetime as dt
from collections import defaultdict
from dataclasses import dataclass

from db.connection import DatabaseUnavailable, reading, transaction
from db.crawls import SharedPacer, StoredMemory
from db.markets import Lock, Market, get_market, lock_for_writing, one_at_a_time
from db.searches import StoredSearch, followed_searches
from db.snapshots import store_snapshot
from forecourt.crawling.crawl import crawl
from forecourt.sources.urls import host_of
from tasks.step import log, step


@dataclass(frozen=True)
class Errand:
    market: str
    search: int


@step
def errands_by_host(markets: list[Market]) -> list[list[Errand]]:
    """Each host's searches, to be crawled one after another while other hosts run beside them."""
    by_host = defaultdict(list)
    with reading() as connection:
        for market in markets:
            for stored in followed_searches(connection, market):
                by_host[host_of(stored.search.url)].append(Errand(market.name, stored.id))
    return list(by_host.values())


@step
def collect_host(errands: list[Errand], day: dt.date, again: bool) -> list[str]:
    """Returns a sentence for each search that broke down. What a site does is in its snapshot instead."""
    failures = []
    for errand in errands:
        try:
            _collect(errand, day, again)
        except DatabaseUnavailable:
            raise
        except Exception as error:  # a fault in one source must not cost the others their day
            log.debug("Search %s broke down.", errand.search, exc_info=True)
            failures.append(f"Search {errand.search} of market {errand.market} broke down: {error}")
    return failures


def _collect(errand: Errand, day: dt.date, again: bool) -> None:
    with one_at_a_time(Lock.CRAWL, errand.search):
        # Asked under the lock, so that of two runs at once only one crawls.
        with reading() as connection:
            market = get_market(connection, errand.market)
            due = followed_searches(connection, market, incomplete_on=None if again else day)
        for stored in due:
            if stored.id == errand.search:
                _crawl_and_store(market, stored, day)


def _crawl_and_store(market: Market, stored: StoredSearch, day: dt.date) -> None:
    memory = StoredMemory(market.id, stored.id, stored.site, day)
    snapshot = crawl(stored.search, day, memory, SharedPacer())
    with transaction() as connection:
        store_snapshot(connection, lock_for_writing(connection, market.name), snapshot, search_id=stored.id)
        memory.forget_pages(connection)
    log.info(
        "%s: %s listings from %s (%s).", day, f"{len(snapshot.listings):,}", snapshot.origin, snapshot.status
    )
