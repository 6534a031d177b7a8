"""ss.lv and ss.com (Latvia), which are one site: lists, RSS feeds and adverts, in Latvian.

No saved page showed the pager. It is read as other people's scrapers describe it.
"""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import replace

from selectolax.lexbor import LexborNode

from forecourt.listings.dates import read_date, read_year_month
from forecourt.listings.names import plain_words
from forecourt.listings.record import Listing
from forecourt.listings.vocabulary import read_make, read_word, split_make
from forecourt.sources import urls, values
from forecourt.sources.advert_ids import described_id
from forecourt.sources.document import Document
from forecourt.sources.page import Page
from forecourt.sources.prices import own_text, read_price
from forecourt.sources.source import Source
from forecourt.sources.values import all_texts, cell_texts, first_link, first_text, number

_HOME = "https://www.ss.com/"
_ADVERT_PATH = re.compile(r"/msg/.*/([a-z0-9]+)\.html$")
_NAMES_IN_PATH = re.compile(r"/cars/([^/]+)/(?:([^/]+)/)?[^/]+$")
_ENGINE = re.compile(r"(\d{1,2}\.\d)? ?([DHE])?")
_FUELS = {"D": "diesel", "H": "hybrid", "E": "electric"}
_FEED_LABELS = ("Modelis", "Gads", "Tilpums", "Nobraukums", "Cena")


class SsLv(Source):
    name = "ss-lv"
    hosts = ("ss.lv", "ss.com")
    currency = "EUR"
    unit = "km"
    terms = (
        "Two readers in 2026 found no ban on automated access in the rules of ss.com, but EU database "
        "right still applies to repeated extraction; robots.txt disallows the English pages."
    )
    tested_on = "Excerpts of a list, a feed and an advert saved in 2026, without a pager; not tried live."
    advert_fields = ("gearbox", "body")
    advert_path = _ADVERT_PATH

    def site(self, url: str) -> str:
        return "ss.lv" if urls.site_of(url) in ("", *self.hosts) else super().site(url)

    def recognises(self, document: Document) -> bool:
        return any(mark in document.text for mark in ("/msg/lv/transport/", "ads_opt_name"))

    def parse(self, document: Document) -> Page | None:
        base = document.address or _HOME
        if "<rss" in document.text[:500]:
            return _feed(document)
        if document.tree.css_first("#tdo_31, #tdo_18"):
            advert = _advert(document)
            return Page((replace(advert, id=self.advert_id(base) or described_id(advert)),), is_advert=True)
        nodes = [node for node in document.tree.css("tr[id^=tr_]") if node.css_first("a.am")]
        rows = tuple(row for node in nodes if (row := _table_row(node, base)))
        if not nodes:
            return Page((), total=0) if document.tree.css_first("tr#head_line") else None
        # "Next" on the last page and "previous" on the first wrap around, so pages go by their numbers.
        linked = (urls.absolute(node.attributes.get("href"), base) for node in document.tree.css("a.navi"))
        pages = {urls.page_number(url): url for url in linked if url}
        here = urls.page_number(base)
        next_url = pages.get(here + 1)
        if next_url is None and here < max(pages, default=0):
            next_url = urls.with_path(base, f"{urls.search_path(base)}/page{here + 1}.html")
        return Page(rows, next_url, last_page=max([here, *pages]))


def _table_row(row: LexborNode, base: str) -> Listing | None:
    cells = cell_texts(row, "msga2-")
    return _listing(urls.absolute(first_link(row, "a.am"), base), first_text(row, "a.am"), cells)


def _listing(url: str | None, headline: str | None, cells: Sequence[str]) -> Listing | None:
    """Read a row of a list or a feed.

    `cells` are model, year, engine, mileage and price. A list may leave out any but the price.
    """
    path = urls.path_of(url or "")
    code, names = _ADVERT_PATH.search(path), _NAMES_IN_PATH.search(path)
    # "Pērku" (I buy) marks a wanted advert, which is no car for sale.
    if not code or not cells or plain_words(cells[-1]).startswith(("perku", "куплю")):
        return None
    *facts, asked = cells
    # The year is the last cell that looks like one, since a model such as the Peugeot 2008 comes before it.
    dated = max((n for n, cell in enumerate(facts) if re.fullmatch(r"(19|20)\d\d", cell)), default=None)
    in_link = (names[2] or "").replace("-", " ").title() if names else ""
    model = split_make(facts[0])[1] if dated and facts[0] != "-" else in_link
    engine = next(filter(None, map(_ENGINE.fullmatch, facts[(dated or 0) :])), None)
    price = read_price(asked, "EUR")
    return Listing(
        id=code[1],
        url=url,
        price=price.amount,
        currency=price.currency,
        make=(read_make(names[1]) or names[1]) if names else None,
        model=model or None,
        year=None if dated is None else int(facts[dated]),
        mileage=next((number(cell) for cell in facts if "tūkst" in cell), None),
        unit="km",
        fuel=_FUELS.get(engine[2]) if engine else None,
        extras=values.known(engine_litres=engine and engine[1]),
        # The headline is the start of the description, so only its flags are kept.
        flags=(*price.flags, *values.flags(headline)),
    )


def _feed(document: Document) -> Page | None:
    listings = []
    for item in document.text.split("<item>")[1:]:
        parts = {
            name: item.partition(f"<{name}>")[2].partition(f"</{name}>")[0]
            for name in ("link", "title", "pubDate")
        }
        lines = (
            re.sub("<[^<>]*>", "", line).partition(":")
            for line in re.split(r"<br ?/?>", item.partition("<description>")[2])
        )
        facts = {label.split()[-1]: values.text(value) or "-" for label, _, value in lines if label.strip()}
        cells = [facts.get(label, "-") for label in _FEED_LABELS]
        if row := _listing(urls.absolute(parts["link"]), parts["title"].replace("<![CDATA[", ""), cells):
            listings.append(replace(row, posted=read_date(values.text(parts["pubDate"]) or "")))
    return Page(tuple(listings), exhaustive=False) if listings else None


def _advert(document: Document) -> Listing:
    tree = document.tree
    pairs = [cell_texts(row) for row in tree.css("tr:has(> td.ads_contacts_name), tr:has(> td.ads_opt_name)")]
    contacts = {plain_words(pair[0]): pair[1] for pair in pairs if len(pair) == 2}
    make, model = split_make(first_text(tree, "#tdo_31") or "")
    year, month = read_year_month(first_text(tree, "#tdo_18") or "", dt.date.today())
    engine = first_text(tree, "#tdo_15") or first_text(tree, "#tdo_34") or ""
    litres = re.match(r"\d{1,2}\.\d", engine)
    price = read_price(own_text(tree.css_first("#tdo_8")), "EUR")
    dated = next((line for line in all_texts(tree, ".msg_footer") if line.startswith("Datums")), "")
    # On a whole page, the description's element also encloses the tables.
    description = tree.css_first("#msg_div_msg")
    return Listing(
        id="",
        url=document.address or None,
        price=price.amount,
        currency=price.currency,
        make=make,
        model=(model or None) if make else None,
        year=year,
        month=month,
        mileage=number(first_text(tree, "#tdo_16")),
        unit="km",
        fuel=read_word("fuel", engine),
        gearbox=first_text(tree, "#tdo_35"),
        body=first_text(tree, "#tdo_32"),
        extras=values.known(engine_litres=litres and litres[0]),
        colour=first_text(tree, "#tdo_17"),
        seller="dealer" if "uznemums" in contacts else "private" if "vieta" in contacts else None,
        location=contacts.get("vieta"),
        posted=read_date(dated.partition(":")[2]),
        equipment=all_texts(tree, "b.auto_c"),
        flags=(*price.flags, *values.flags(description and description.text(deep=False, separator="\n"))),
    )
