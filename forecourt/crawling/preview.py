"""A first, polite look at a search before it is added."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from forecourt.crawling.absentees import END_UNKNOWN
from forecourt.crawling.advert import read_advert
from forecourt.crawling.client import PoliteClient
from forecourt.crawling.details import REREAD_DAYS
from forecourt.crawling.pacing import Pacer
from forecourt.crawling.results import check_same_search
from forecourt.crawling.tally import is_capped
from forecourt.listings.record import Unit, filled
from forecourt.sources import urls
from forecourt.sources.document import Document
from forecourt.sources.page import BlockedError, End, Page, PageError, usual_currency, usual_unit
from forecourt.sources.privacy import storable
from forecourt.sources.registry import read_corrected, source_for_page, source_named
from forecourt.sources.source import Source

# Several links are tried, since a page's first ones may belong to a banner.
_SAMPLE_ADVERTS = 3


@dataclass(frozen=True)
class Preview:
    source: str
    site: str
    currency: str | None
    unit: Unit | None
    page: Page
    filters: dict[str, str]
    price_floor: float | None
    price_cap: float | None
    terms: str
    tested_on: str
    warnings: tuple[str, ...]
    url: str
    document: Document

    def corrected(self, chosen: Mapping[str, str]) -> "Preview":
        """The same page, read with the user's choice of columns."""
        if not chosen:
            return self
        page = read_corrected(source_named(self.source), self.document, chosen)
        return replace(self, page=page, currency=usual_currency(page.listings) or self.currency)


def preview_search(
    url: str,
    pacer: Pacer,
    source: str | None = None,
    delay_seconds: float | None = None,
    public_only: bool = False,
) -> Preview:
    """Fetch a search's first page, and report how it would be read.

    Raises BlockedError for a block or a ban in robots.txt, and PageError for any other failure.
    """
    url = urls.first_page(urls.checked(url))
    named = source_named(source) if source else None
    with PoliteClient(url, pacer, delay_seconds, public_only) as client:
        document = client.get(url)
        check_same_search(url, document)
        reader = named or source_for_page(document)
        page = reader.read(document)
        if page.is_advert:
            raise PageError(
                "The address shows one advert, not results: add a search, or `value` this address."
            )
        if not page.listings and page.total != 0:
            raise PageError("The page claims results but shows none that can be read: try again later.")
        warnings = _warnings(reader, url, page, client)
        if page.listings and not any(row.price and row.make for row in page.listings):
            page = _with_sample_advert(reader, page, client)
    price_floor, price_cap = reader.price_limits(url)
    return Preview(
        source=reader.name,
        site=reader.site(url),
        currency=reader.currency_at(url) or usual_currency(page.listings),
        unit=reader.unit or usual_unit(page.listings),
        page=replace(page, listings=tuple(map(storable, page.listings))),
        filters=reader.filters(url),
        price_floor=price_floor,
        price_cap=price_cap,
        terms=reader.terms,
        tested_on=reader.tested_on,
        warnings=tuple(warnings),
        url=url,
        document=document,
    )


def _with_sample_advert(source: Source, page: Page, client: PoliteClient) -> Page:
    """Fill in one row from its advert page, to show whether a site with bare rows can be read."""
    failure = PageError("Neither the page nor its links describe cars: add a page of search results.")
    for row in page.listings[:_SAMPLE_ADVERTS]:
        if not row.url or not source.needs_advert(row):
            continue
        try:
            advert = read_advert(source, row.url, client.get(row.url, attempts=1), row.id)
        except BlockedError as error:
            failure = error
            break
        except PageError:
            continue
        return replace(page, listings=(filled(row, advert), *(r for r in page.listings if r is not row)))
    if any(row.make or row.title for row in page.listings):
        return page
    raise failure


def _warnings(source: Source, url: str, page: Page, client: PoliteClient) -> list[str]:
    limits = " and ".join(f"{limit:,.0f}" for limit in source.price_limits(url) if limit)
    checks = [
        (
            limits,
            f"The price filter cuts off the sample, which biases estimates near {limits}: "
            "filter by year or mileage instead if you can.",
        ),
        (not page.listings, "The search has no results today."),
        (page.end == End.UNKNOWN, END_UNKNOWN),
        (not page.exhaustive, "A feed shows only the newest adverts, so it cannot show that a car has gone."),
        (
            is_capped(page) and not source.split(url, page),
            "The site serves fewer pages than this search needs, so its snapshots will be partial: "
            "add narrower searches instead.",
        ),
        (
            page.next_url and not (client.is_own(page.next_url) and client.allows(page.next_url)),
            "The second page is on another host or disallowed by robots.txt, so only the first can be read.",
        ),
        (
            page.listings and not any(row.price for row in page.listings),
            "The result pages show no prices that can be read, so a change of price is seen only when the "
            f"advert is read again, after {REREAD_DAYS} days at the earliest.",
        ),
    ]
    return [warning for applies, warning in checks if applies]
