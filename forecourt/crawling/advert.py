"""Fetches and reads one advert's own page."""

from forecourt.crawling.client import PoliteClient, RedirectedError
from forecourt.crawling.pacing import Pacer
from forecourt.listings.record import Listing
from forecourt.sources import urls
from forecourt.sources.any_site.source import AnySite
from forecourt.sources.document import Document
from forecourt.sources.page import PageError
from forecourt.sources.privacy import storable
from forecourt.sources.registry import source_for_page, source_for_url, source_named
from forecourt.sources.source import Source


def advert_key(url: str, source: str | None = None) -> tuple[str, str | None]:
    """The site and the listing's id, as far as the address alone tells them."""
    url = urls.checked(url)
    reader = source_named(source) if source else source_for_url(url) or source_named(AnySite.name)
    return reader.site(url), reader.advert_id(url)


def fetch_advert(
    url: str, source: str | None, pacer: Pacer, public_only: bool = False
) -> tuple[str, Listing]:
    """The site and the car at an advert's address."""
    url = urls.checked(url)
    named = source_named(source) if source else None
    with PoliteClient(url, pacer, public_only=public_only) as client:
        document = client.get(url)
    reader = named or source_for_page(document)
    return reader.site(url), storable(read_advert(reader, url, document))


def read_advert(source: Source, url: str, document: Document, listing_id: str | None = None) -> Listing:
    """Return the advert on the page, or raise a PageError if it is not the car that was asked for.

    A removed advert often redirects to results, or to a similar car.
    """
    page = source.read(document)
    if not page.is_advert:
        if document.url == url:
            raise PageError("The address shows a list of cars: give the address of one advert.")
        raise RedirectedError(f"The advert redirects to other cars, at {document.url}, so it may be gone.")
    advert = page.listings[0]
    asked = source.advert_id(url)
    is_same = advert.id in (asked, listing_id) or source.advert_id(advert.url or document.url) == asked
    if not is_same and (listing_id or document.url != url):
        raise RedirectedError(
            f"The advert leads to another car, at {advert.url or document.url}, so it may be gone."
        )
    return advert
