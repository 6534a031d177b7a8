"""One search on one day, as a snapshot."""

import datetime as dt

from forecourt.crawling.absentees import END_UNKNOWN, Absentees
from forecourt.crawling.client import PoliteClient
from forecourt.crawling.details import Details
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

# Nobody should wait longer than this for advert pages before they get any price.
PATIENCE_SECONDS = 180.0


def crawl(
    search: Search, day: dt.date, memory: CrawlMemory, pacer: Pacer, rows_first: bool = False
) -> Snapshot:
    """Whatever the site or the network does shows as the snapshot's status and cause, and is not raised.

    A complete snapshot may have a cause too: a note on advert pages that could not be read.
    With `rows_first`, a crawl with many advert pages ahead stops before them, and its cause is ROWS_ONLY.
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
        details, rows = Details(source, client, memory, day), list(results.rows.values())
        met_outage = client.met_outage
        rows_only = (
            rows_first
            and not (results.blocked or met_outage)
            and sum(map(_can_be_priced, rows)) > len(rows) / 2
            and details.seconds_needed(rows) > PATIENCE_SECONDS
        )
        rows = details.complete(rows, results.page_count, may_fetch=not (results.blocked or rows_only))
        absentees, looked_up = Absentees(source, client, memory, day), []
        if results.end == End.UNKNOWN and not (results.faults or details.stopped or rows_only):
            looked_up = absentees.look_for(rows, details.spare_requests(results.page_count))

    # A bare link is not known to be a car until an advert has been read. Then its price is worth keeping.
    has_cars = any(map(_is_described, rows))
    cars = [row for row in rows if _is_described(row) or (has_cars and row.price)]
    faults = [ROWS_ONLY] if rows_only else results.faults
    if not faults and len(cars) < len(rows) and (details.stopped or not cars):
        faults = [f"Of {len(rows):,} links on the result pages, only {len(cars):,} led to a readable advert."]
        met_outage = client.met_outage
    if results.blocked or (details.blocked and not cars):
        status = Completeness.BLOCKED
    elif faults:
        status = Completeness.PARTIAL
    elif results.end == End.UNKNOWN:
        status, faults = Completeness.CHECKED, [END_UNKNOWN]
    else:
        status = Completeness.COMPLETE
    notes = faults[:1] + ([f"{len(faults) - 1} more of the search's parts fell short."] if faults[1:] else [])
    if failure := details.failure or absentees.failure:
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
        may_pass=met_outage and status == Completeness.PARTIAL and not details.blocked,
    )


def _is_described(row: Listing) -> bool:
    return any((row.make, row.title, row.year, row.mileage))


def _can_be_priced(row: Listing) -> bool:
    return bool(row.price and row.year and (row.model or row.title))
