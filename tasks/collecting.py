"""Crawling searches into the record."""

import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field

from db.connection import DatabaseUnavailable, reading, transaction
from db.crawls import SharedPacer, StoredMemory, last_stored
from db.markets import Lock, MarketRow, get_market, lock_for_writing, one_at_a_time
from db.searches import StoredSearch, followed_searches
from db.snapshots import store_snapshot
from forecourt.crawling.crawl import crawl
from forecourt.listings.snapshot import Completeness
from forecourt.sources.urls import host_of
from tasks.sharing import Round
from tasks.step import log, step

# Each holds two connections to the database, and spends most of its time waiting for its host.
HOSTS_AT_ONCE = 16
PROGRESS_SECONDS = 5


@dataclass(frozen=True)
class SearchJob:
    market: str
    search: int


@dataclass(frozen=True)
class Collected:
    # A sentence for each search that broke down. What a site does is in its snapshot instead.
    failures: list[str] = field(default_factory=list)
    # The searches that another run was busy with.
    taken: list[SearchJob] = field(default_factory=list)


class _StoppablePacer(SharedPacer):
    """A thread cannot be interrupted, so a crawl looks before each request whether its run has ended."""

    def __init__(self, ended: threading.Event) -> None:
        self._ended = ended
        self._requests, self._reported = 0, time.monotonic()

    def reserve(self, host: str, seconds: float) -> float:
        if self._ended.is_set():
            raise SystemExit("The run was stopped.")
        # At ever longer intervals, so that a crawl of hours does not fill the log.
        if time.monotonic() - self._reported > PROGRESS_SECONDS + self._requests:
            log.info("%s pages fetched from %s so far.", f"{self._requests:,}", host)
            self._reported = time.monotonic()
        self._requests += 1
        return super().reserve(host, seconds)


@step
def jobs_by_host(markets: list[MarketRow]) -> list[list[SearchJob]]:
    """Each host's searches, to be crawled one after another while other hosts run beside them."""
    by_host = defaultdict(list)
    with reading() as connection:
        for market in markets:
            for stored in followed_searches(connection, market):
                by_host[host_of(stored.search.url)].append(SearchJob(market.name, stored.id))
    return list(by_host.values())


@step
def collect_host(jobs: list[SearchJob], today: Round, wait: bool) -> Collected:
    collected = Collected()
    for job in jobs:
        try:
            with one_at_a_time(Lock.CRAWL, job.search, wait) as is_ours:
                if is_ours:
                    _collect(job, today)
                else:
                    collected.taken.append(job)
        except DatabaseUnavailable:
            raise
        except Exception as error:  # a fault in one source must not cost the others their day
            log.debug("Search %s broke down.", job.search, exc_info=True)
            collected.failures.append(f"Search {job.search} of market {job.market} broke down: {error}")
    return collected


def _collect(job: SearchJob, today: Round) -> None:
    # Asked under the lock, so that of two runs at once only one crawls.
    with reading() as connection:
        market = get_market(connection, job.market)
        wanted = followed_searches(connection, market, incomplete_on=None if today.again else today.day)
        crawled = last_stored(connection, today.day, search_id=job.search)
    for stored in wanted:
        if stored.id == job.search and not today.is_answered_by(crawled):
            _crawl_and_store(market, stored, today)


def _crawl_and_store(market: MarketRow, stored: StoredSearch, today: Round) -> None:
    day = today.day
    memory = StoredMemory(market.id, stored.id, stored.site, day)
    snapshot = crawl(stored.search, day, memory, _StoppablePacer(today.ended))
    with transaction() as connection:
        store_snapshot(connection, lock_for_writing(connection, market.name), snapshot, search_id=stored.id)
        memory.forget_pages(connection)
    status = "partial: its end is not shown" if snapshot.status == Completeness.CHECKED else snapshot.status
    log.info("%s: %s listings from %s (%s).", day, f"{len(snapshot.listings):,}", snapshot.origin, status)
