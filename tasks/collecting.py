"""Crawling searches into the record."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field

from db.connection import reading, transaction
from db.crawls import SharedPacer, StoredMemory, last_stored
from db.markets import Lock, get_market, lock_for_writing, one_at_a_time
from db.searches import StoredSearch, followed_searches, has_shown_cars, replace_rows_only
from db.sightings import store_snapshots
from db.snapshots import count_days
from forecourt.crawling.crawl import crawl
from forecourt.errors import DatabaseUnavailable
from forecourt.listings.snapshot import ROWS_ONLY, Completeness, Snapshot
from forecourt.markets import MarketRow
from forecourt.sources.urls import host_of
from tasks.retrying import is_retry_due, note_outcome
from tasks.sharing import Round
from tasks.step import log, step

# Each host's thread holds two connections to the database, and spends most of its time waiting.
HOSTS_AT_ONCE = 16
# A first crawl may store its result rows early, and replace them once the advert pages are read. That replays
# the market's whole history, so it is done only in a market with at most this many days.
YOUNG_DAYS = 14


@dataclass(frozen=True)
class SearchJob:
    market: str
    search: int


@dataclass(frozen=True)
class Collected:
    # A sentence for each search whose crawl raised an error. A site's block or outage is not among them: the
    # snapshot records that.
    failures: list[str] = field(default_factory=list)
    # The searches that another run was busy with.
    taken: list[SearchJob] = field(default_factory=list)
    # The searches whose result rows are stored, but whose advert pages are still to be read.
    unfinished: list[SearchJob] = field(default_factory=list)


class _StoppablePacer(SharedPacer):
    """Stops a crawl before its next request once the run has ended, since a thread cannot be interrupted."""

    def __init__(self, ended: threading.Event) -> None:
        self._ended = ended

    def reserve(self, host: str, seconds: float) -> float:
        if self._ended.is_set():
            raise SystemExit("The run was stopped.")
        return super().reserve(host, seconds)


@step
def jobs_by_host(markets: list[MarketRow], only: int | None = None) -> list[list[SearchJob]]:
    """Group the searches by host. One host's are crawled in turn, while other hosts run beside them."""
    by_host = defaultdict(list)
    with reading() as connection:
        for market in markets:
            for stored in followed_searches(connection, market):
                if only in (None, stored.id):
                    by_host[host_of(stored.search.url)].append(SearchJob(market.name, stored.id))
    return list(by_host.values())


@step
def collect_host(jobs: list[SearchJob], today: Round, wait: bool) -> Collected:
    collected = Collected()
    for job in jobs:
        try:
            with one_at_a_time(Lock.CRAWL, job.search, wait) as is_ours:
                if not is_ours:
                    collected.taken.append(job)
                elif (snapshot := _collect(job, today)) and snapshot.cause == ROWS_ONLY:
                    collected.unfinished.append(job)
        except DatabaseUnavailable:
            raise
        except Exception as error:  # a fault in one source must not cost the others their day
            log.debug("Search %s broke down.", job.search, exc_info=True)
            collected.failures.append(f"Search {job.search} of market {job.market} broke down: {error}")
    return collected


def _collect(job: SearchJob, today: Round) -> Snapshot | None:
    # The caller holds the search's lock, so of two runs at once, the second sees that the work is done.
    with reading() as connection:
        market = get_market(connection, job.market)
        wanted = followed_searches(connection, market, incomplete_on=None if today.again else today.day)
        crawled = last_stored(connection, today.day, search_id=job.search)
        is_first = not has_shown_cars(connection, job.search) and count_days(connection, market) <= YOUNG_DAYS
    for stored in wanted:
        is_due = is_retry_due(stored, today) if today.is_retry else not today.is_already_done(crawled)
        if stored.id == job.search and is_due:
            return _crawl_and_store(market, stored, today, is_first)
    return None


def _crawl_and_store(market: MarketRow, stored: StoredSearch, today: Round, is_first: bool) -> Snapshot:
    day = today.day
    memory = StoredMemory(market.id, stored.id, stored.site, day)
    snapshot = crawl(stored.search, day, memory, _StoppablePacer(today.ended), is_first)
    with transaction() as connection:
        market = lock_for_writing(connection, market.name)
        if snapshot.cause != ROWS_ONLY:
            replace_rows_only(connection, market, stored.id, snapshot)
            note_outcome(connection, stored, snapshot.may_pass, today)
            # After a brief outage, the next try goes on from the last page read.
            if not snapshot.may_pass:
                memory.forget_pages(connection)
        store_snapshots(connection, market, [snapshot], search_id=stored.id)
    log.info(
        "%s: %s listings from %s (%s).",
        day,
        f"{len(snapshot.listings):,}",
        snapshot.origin,
        _outcome(snapshot),
    )
    return snapshot


def _outcome(snapshot: Snapshot) -> str:
    if snapshot.cause == ROWS_ONLY:
        return "the result rows, before the advert pages"
    return "partial: its end is not shown" if snapshot.status == Completeness.CHECKED else snapshot.status
