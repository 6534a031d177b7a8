"""The sources for a site that has none of its own."""

import re
from typing import Self

from forecourt.sources import urls
from forecourt.sources.advert_ids import address_id, card_id
from forecourt.sources.any_site.reader import PageReader
from forecourt.sources.challenge import refuse_challenge
from forecourt.sources.document import Document
from forecourt.sources.layout import Layout
from forecourt.sources.page import Page, PageError
from forecourt.sources.source import Source
from forecourt.sources.values import first_of, number

_PRICE_WORD = "(?:price|preis|prix|precio|prezzo|prijs|cena|fiyat|hinta)"
_PRICE_LIMITS = [
    re.compile(rf"{word}{_PRICE_WORD}$|{_PRICE_WORD}{word}$")
    for word in ("(?:min|from|von|gte?|low|od)", "(?:max|to|bis|lte?|high|do|under)")
]


class AnySite(Source):
    """Reads a page's cards, its embedded data and its JSON-LD."""

    name = "any-site"
    tested_on = "42 result pages of 39 sites, saved from 2015 to 2026; not tried live."
    advert_fields = ("price", "make", "model", "year", "mileage", "fuel", "gearbox")

    def __init__(self, layout: Layout | None = None) -> None:
        self._layout = layout or Layout()

    def with_layout(self, layout: Layout) -> Self:
        return type(self)(layout)

    def advert_id(self, url: str) -> str | None:
        return card_id(url)

    def price_limits(self, url: str) -> tuple[float | None, float | None]:
        given = [(re.sub("[^a-z]", "", name.lower()), value) for name, value in urls.parameters(url)]
        low, high = (
            first_of(number(value) or None for name, value in given if limit.search(name))
            for limit in _PRICE_LIMITS
        )
        return low, high

    def parse(self, document: Document) -> Page | None:
        return PageReader(document, self._layout).page()

    def read_one(self, document: Document) -> Page:
        """Read a page that the user says is one advert. That settles a page which could also be a list."""
        reader = PageReader(document, self._layout)
        if page := reader.page() if reader.shows_list else reader.advert():
            return page
        refuse_challenge(document)
        raise PageError("No car was found in it: give an advert from its headline down to its details.")


class SchemaOrg(AnySite):
    """The same reader, told to believe only the page's JSON-LD about which cars there are."""

    name = "schema-org"
    tested_on = "Seven pages of four marketplaces, saved from 2022 to 2026; not tried live."

    def advert_id(self, url: str) -> str | None:
        return address_id(url)

    def parse(self, document: Document) -> Page | None:
        return PageReader(document, self._layout).linked_page()
