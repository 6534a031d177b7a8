"""Any dealer or marketplace that describes its cars in schema.org JSON-LD."""

import re
from collections.abc import Sequence
from dataclasses import replace

from selectolax.lexbor import LexborNode

from forecourt.listings.flags import is_sold_badge, may_say_sold
from forecourt.listings.record import Flag, Listing
from forecourt.sources import links, urls
from forecourt.sources.advert_ids import (
    address_id,
)
from forecourt.sources.document import Document
from forecourt.sources.linked_cars import read_linked_cars
from forecourt.sources.page import Page
from forecourt.sources.paging import with_paging
from forecourt.sources.prices import card_price
from forecourt.sources.source import Source
from forecourt.sources.totals import printed_total
from forecourt.sources.values import first_of, number

_PRICE_WORD = "(?:price|preis|prix|precio|prezzo|prijs|cena|fiyat|hinta)"
_PRICE_LIMITS = [
    re.compile(rf"{word}{_PRICE_WORD}$|{_PRICE_WORD}{word}$")
    for word in ("(?:min|from|von|gte?|low|od)", "(?:max|to|bis|lte?|high|do|under)")
]


class SchemaOrg(Source):
    name = "schema-org"
    tested_on = "Seven pages of four marketplaces, saved from 2022 to 2026; not tried live."
    advert_fields = ("price", "make", "model", "year", "mileage", "fuel", "gearbox")

    def advert_id(self, url: str) -> str | None:
        return address_id(url)

    def price_limits(self, url: str) -> tuple[float | None, float | None]:
        given = [(re.sub("[^a-z]", "", name.lower()), value) for name, value in urls.parameters(url)]
        low, high = (
            first_of(number(value) or None for name, value in given if limit.search(name))
            for limit in _PRICE_LIMITS
        )
        return low, high

    def parse(self, document: Document) -> Page | None:
        linked = read_linked_cars(document)
        if linked.advert:
            return Page((linked.advert,), is_advert=True)
        if linked.is_empty:
            return Page((), total=linked.claimed)
        rows = list(linked.rows) or links.bare_rows(document)
        if not rows:
            return None
        return with_paging(
            Page(_with_badges(_with_card_prices(rows, document), document)),
            document,
            linked.claimed,
            printed_total(document),
        )


def _cards(rows: Sequence[Listing], document: Document) -> tuple[list[str], dict[str, LexborNode]]:
    """Each row's address id, and the cards that go by those."""
    names = [address_id(row.url) if row.url else "" for row in rows]
    return names, links.cards(links.anchors(document), set(names))


def _with_card_prices(rows: list[Listing], document: Document) -> tuple[Listing, ...]:
    """Where the JSON-LD has no prices, the markup's are the only way to see them change from day to day."""
    if any(row.price for row in rows):
        return tuple(rows)
    names, cards = _cards(rows, document)
    prices = (card_price(cards[name]) if name in cards else None for name in names)
    return tuple(
        replace(row, price=price.amount, currency=price.currency) if price and price.amount else row
        for row, price in zip(rows, prices, strict=True)
    )


def _with_badges(rows: tuple[Listing, ...], document: Document) -> tuple[Listing, ...]:
    """Sites often mark a card as sold and leave its JSON-LD as it was."""
    if not may_say_sold(document.text):
        return rows
    names, cards = _cards(rows, document)
    sold = {
        name for name, card in cards.items() if any(map(is_sold_badge, card.text(separator="\n").split("\n")))
    }
    # A badge on every card is one that a style sheet hides.
    if len(sold) == len(cards):
        return rows
    return tuple(
        replace(row, flags=(*row.flags, Flag.SOLD)) if name in sold else row
        for row, name in zip(rows, names, strict=True)
    )
