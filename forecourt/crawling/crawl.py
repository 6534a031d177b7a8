"""Crawls one search on one day, and returns its snapshot."""

import datetime as dt

from forecourt.crawling.absentees import END_UNKNOWN, Absentees
from forecourt.crawling.client import PoliteClient
from forecourt.crawling.details import AdvertPages
from forecourt.crawling.memory import CrawlMemory
from forecourt.crawling.pacing import Pacer
from forecourt.crawling.results import Results
from forecourt.crawling.search import Search
from forecourt.listings.normalise import normalise
from forecourt.listings.record import Listing, to_frame
from forecourt.listings.snapshot import ROWS_ONLY, Completeness, Kind, Snapshot
from forecourt.sources import urls
from forecourt.sources.page import End
from forecourt.sources.privacy import with_storable_address
from forecourt.sources.registry import source_named

# If the advert pages will take longer than this, a first crawl hands over its result rows first, so that the
# user need not wait for a first price.
PATIENCE_SECONDS = 180.0


def crawl(
    search: Search, day: dt.date, memory: CrawlMemory, pacer: Pacer, rows_first: bool = False
) -> Snapshot:
    """Read a search's result pages, then the advert pages that are due, and return the snapshot.

    Failures of the site or the network are not raised: they become the snapshot's status and cause. A
    complete snapshot may have a cause too, which notes advert pages that could not be read.

    With `rows_first`, a crawl with many advert pages ahead stops before them, provided that most rows have a
    price, a year and a name. Its cause is then ROWS_ONLY.
    """
    source, url = (
        source_named(search.source).with_layout(search.layout),
        urls.first_page(urls.checked(search.url)),
    )
    with PoliteClient(url, pacer, search.delay_seconds, search.public_only) as client:
        results = Results(source, client, memory)
        results.read(url)
        if results.layout and results.layout != search.layout:
            memory.keep_layout(results.layout.to_record())
        adverts, rows = AdvertPages(source, client, memory, day), list(results.rows.values())
        met_outage = client.met_outage
        rows_only = (
            rows_first
            and not (results.blocked or met_outage)
            and sum(map(_can_be_priced, rows)) > len(rows) / 2
            and adverts.seconds_needed(rows) > PATIENCE_SECONDS
        )
        rows = adverts.complete(rows, results.page_count, may_fetch=not (results.blocked or rows_only))
        absentees, looked_up = Absentees(source, client, memory, day), []
        if results.end == End.UNKNOWN and not (results.faults or adverts.stopped or rows_only):
            looked_up = absentees.look_for(rows, adverts.spare_requests(results.page_count))

    # Rows that are only links may not be cars at all. Once any row is known to be a car, the others are kept
    # if they have a price.
    has_cars = any(map(_is_described, rows))
    cars = [row for row in rows if _is_described(row) or (has_cars and row.price)]
    faults = [ROWS_ONLY] if rows_only else results.faults
    if not faults and len(cars) < len(rows) and (adverts.stopped or not cars):
        faults = [f"Of {len(rows):,} links on the result pages, only {len(cars):,} led to a readable advert."]
        met_outage = client.met_outage
    if results.blocked or (adverts.blocked and not cars):
        status = Completeness.BLOCKED
    elif faults:
        status = Completeness.PARTIAL
    elif results.end == End.UNKNOWN:
        status, faults = Completeness.CHECKED, [END_UNKNOWN]
    else:
        status = Completeness.COMPLETE
    notes = faults[:1]
    if len(faults) > 1:
        notes.append(f"{len(faults) - 1} more of the search's parts fell short.")
    if failure := adverts.failure or absentees.failure:
        notes.append(f"Some advert pages were not read. {failure}")
    price_floor, price_cap = source.price_limits(url)
    return Snapshot(
        day=day,
        site=source.site(url),
        origin=search.url,
        kind=Kind.SEARCH,
        listings=normalise(
            to_frame(map(with_storable_address, cars + looked_up)), search.currency, search.unit
        ),
        status=status,
        cause=" ".join(notes),
        price_floor=price_floor,
        price_cap=price_cap,
        may_pass=met_outage and status == Completeness.PARTIAL and not adverts.blocked,
    )


def _is_described(row: Listing) -> bool:
    return any((row.make, row.title, row.year, row.mileage))


def _can_be_priced(row: Listing) -> bool:
    return bool(row.price and row.year and (row.model or row.title))
