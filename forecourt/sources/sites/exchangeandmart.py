"""Exchange & Mart (UK). Result pages only.

No saved page showed the pager. It is read as other people's scrapers describe it.
"""

import re

from selectolax.lexbor import LexborNode

from forecourt.listings.record import Flag, Listing
from forecourt.listings.vocabulary import read_word
from forecourt.sources import links, urls
from forecourt.sources.document import Document
from forecourt.sources.page import Page
from forecourt.sources.prices import own_text, read_price
from forecourt.sources.source import Source
from forecourt.sources.values import all_texts, count, first_link, first_text, flags, number, text

_HOME = "https://www.exchangeandmart.co.uk/"
_PLUS_VAT = re.compile(r"(?i)(\+|plus) ?VAT")
# Values of the page's `data_layer`, which is JavaScript and not JSON.
_DATA_LAYER = re.compile(r"'(navigation_UrlPath|search_NumOfResults|search_PageNumber)'\s*:\s*'([^']*)'")


class ExchangeAndMart(Source):
    name = "exchangeandmart"
    hosts = ("exchangeandmart.co.uk",)
    currency = "GBP"
    unit = "mi"
    terms = (
        "The terms of the site's owner are at newsquest.co.uk/terms-conditions, and nothing is known of "
        "what they say: read them before you crawl it."
    )
    tested_on = "An excerpt of one result page saved in November 2026, without a pager; not tried live."
    advert_path = re.compile(r"/ad/(\d+)")

    def recognises(self, document: Document) -> bool:
        return "search_NumOfResults" in document.text or (
            "result-item" in document.text and " adid=" in document.text
        )

    def parse(self, document: Document) -> Page | None:
        stated = dict(reversed(_DATA_LAYER.findall(document.text)))
        base = document.address or urls.absolute(stated.get("navigation_UrlPath"), _HOME) or _HOME
        rows = tuple(row for node in document.tree.css("div.result-item[adid]") if (row := _row(node, base)))
        total = count(stated.get("search_NumOfResults") or first_text(document.tree, "span.hdShow"))
        if not rows and total is None:
            return None
        here = max(urls.page_number(base), count(stated.get("search_PageNumber")) or 1)
        next_url = links.next_page(document)
        if next_url is None and 0 < here * len(rows) < (total or 0):
            next_url = urls.with_path(urls.first_page(base), f"{urls.search_path(base)}/page{here + 1}")
        return Page(rows, next_url, total)


def _row(row: LexborNode, base: str) -> Listing | None:
    listing_id, make, model = (text(row.attributes.get(name)) for name in ("adid", "make", "model"))
    if not listing_id:
        return None
    # Read by content, not by position: the year may be empty and the fuel economy absent.
    facts = all_texts(row, ".key-details__item")
    words = [fact for fact in facts if not re.search(r"[\d:]", fact)]
    price = read_price(own_text(row.css_first(".price--primary")), "GBP")
    trim = first_text(row, ".result-item__variant")
    is_net = "vat" in row.text().lower() and any(map(_PLUS_VAT.fullmatch, all_texts(row, "span")))
    only_rate = price.amount is None and row.css_first(".heading-price__finance")
    return Listing(
        id=listing_id,
        url=urls.absolute(first_link(row, "a[href*='/ad/']"), base),
        title=" ".join(filter(None, (make, model, trim))) or None,
        price=price.amount,
        currency=price.currency,
        make=make,
        model=model,
        trim=trim,
        year=next((int(fact[:4]) for fact in facts if re.fullmatch(r"(19|20)\d\d( \(.*\))?", fact)), None),
        mileage=next((number(fact) for fact in facts if fact.startswith("Mileage")), None),
        unit="mi",
        fuel=next((word for word in words if read_word("fuel", word)), None),
        gearbox=next((word for word in words if read_word("gearbox", word)), None),
        seller={"true": "dealer", "false": "private"}.get((row.attributes.get("istrade") or "").lower()),
        flags=(
            *([Flag.INSTALMENT] if only_rate else price.flags),
            *([Flag.WITHOUT_VAT] if is_net else []),
            *flags(first_text(row, ".result-item__description")),
        ),
    )
