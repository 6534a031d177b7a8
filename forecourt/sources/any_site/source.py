"""The source for a site that has none of its own."""

from typing import Self

from forecourt.sources.advert_ids import card_id
from forecourt.sources.any_site.reader import PageReader
from forecourt.sources.challenge import refuse_challenge
from forecourt.sources.document import Document
from forecourt.sources.layout import Layout
from forecourt.sources.page import Page, PageError
from forecourt.sources.schema_org import SchemaOrg


class AnySite(SchemaOrg):
    """Reads a page's cards and embedded data as well as its JSON-LD."""

    name = "any-site"
    tested_on = "Sixteen result pages of thirteen sites, saved from 2015 to 2026; not tried live."

    def __init__(self, layout: Layout | None = None) -> None:
        self._layout = layout or Layout()

    def with_layout(self, layout: Layout) -> Self:
        return type(self)(layout)

    def advert_id(self, url: str) -> str | None:
        return card_id(url)

    def parse(self, document: Document) -> Page | None:
        return PageReader(document, self._layout).page()

    def read_one(self, document: Document) -> Page:
        """For what the user says is an advert, which settles a page that could be either."""
        reader = PageReader(document, self._layout)
        if page := reader.page() if reader.shows_list else reader.advert():
            return page
        refuse_challenge(document)
        raise PageError("No car was found in it: give an advert from its headline down to its details.")
