"""arabam.com (Turkey). Result rows come from the page's data, its table or its JSON-LD.

No saved page showed the result data, the table, the pager or the categories. They are read as other people's
scrapers describe them.
"""

import re
from dataclasses import replace
from typing import Any

from forecourt.listings.record import Listing, filled
from forecourt.listings.vocabulary import read_word
from forecourt.sources import links, urls, values
from forecourt.sources.advert_ids import described_id
from forecourt.sources.document import Document
from forecourt.sources.json_ld import read_graph
from forecourt.sources.json_ld_vehicle import read_vehicle, vehicle_url
from forecourt.sources.page import Page
from forecourt.sources.prices import own_text, read_price
from forecourt.sources.sites.arabam_advert import is_advert, read_advert, split_names
from forecourt.sources.source import Source
from forecourt.sources.values import at, count, first_text, items, number, text, year

_HOME = "https://www.arabam.com/"
_PAGE_CAP = 50
_ADVERT_PATH = re.compile(r"/ilan/.*/(\d+)/?$")
_SLUG = re.compile(r"/ilan/([a-z-]+?)-satilik-([^/]+)/")


class Arabam(Source):
    name = "arabam"
    hosts = ("arabam.com",)
    currency = "TRY"
    unit = "km"
    terms = (
        "Nothing is known of arabam.com's terms; its robots.txt is reported to disallow sorting and some "
        "filters, and since autumn 2026 it often refuses plain clients, in which case `import` saved pages."
    )
    tested_on = "Excerpts of one result page and two adverts saved in autumn 2026; not tried live."
    advert_fields = ("panels",)
    price_parameters = ("minPrice", "maxPrice")
    year_parameters = ("minYear", "maxYear")
    advert_path = _ADVERT_PATH

    def recognises(self, document: Document) -> bool:
        return bool(
            re.search(
                r"/ilan/[a-z-]{1,30}-satilik-|window\.damage\s*=|desktop-information-price", document.text
            )
        )

    def parse(self, document: Document) -> Page | None:
        model = document.json_after(r"var model\s*=")
        graph = read_graph(document)
        described = []
        for vehicle in graph.vehicles:
            url = vehicle_url(vehicle.node, graph, document.address or _HOME)
            described.append(read_vehicle(vehicle.node, graph, self.advert_id(url or "") or "", url))
        is_search = at(model, "Documents") is not None or document.tree.css_first("tr.listing-list-item")
        if not is_search and is_advert(document, model):
            return Page((self._advert(document, model, described),), is_advert=True)
        rows: dict[str, Listing] = {}
        # The most exact account of a row comes first, and the others only fill its gaps.
        for row in (*_data_rows(model, document), *_table_rows(document), *map(_named_by_slug, described)):
            if row.id:
                rows[row.id] = filled(rows[row.id], row) if row.id in rows else row
        total, pages = count(at(model, "Total")), count(at(model, "TotalPages"))
        if not rows and total is None:
            return None
        here = urls.page_number(document.address)
        last_page = min(pages, _PAGE_CAP) if pages else None
        if last_page:
            next_url = urls.with_parameter(document.address, "page", here + 1) if here < last_page else None
        else:
            next_url = links.next_page(document)
        return Page(tuple(rows.values()), next_url, total, last_page, parts=_subcategories(document, total))

    def _advert(self, document: Document, model: Any, described: list[Listing]) -> Listing:
        advert = read_advert(document, model)
        own_id = self.advert_id(document.address) or text(at(model, "Id"))
        if same := next((car for car in described if car.id == (own_id or car.id)), None):
            advert = filled(advert, replace(same, title=None, flags=()))
        name = text(at(model, "Id")) or self.advert_id(advert.url or "") or (same and same.id)
        return replace(advert, id=name or described_id(advert))


def _named_by_slug(row: Listing) -> Listing:
    """Take the model and the kind of seller from the link, since the JSON-LD has only a headline."""
    slug = _SLUG.search(row.url or "")
    if not slug:
        return row
    model = split_names(slug[2].replace("-", " "))["model"]
    return replace(row, model=model.title() if model else None, trim=None, seller=slug[1].replace("-", " "))


def _data_rows(model: Any, document: Document) -> list[Listing]:
    rows = []
    for row in items(at(model, "Documents")):
        stated = [text(at(entry, "Value")) or "" for entry in items(at(row, "DetailedProperties"))]
        price = read_price(text(at(row, "FormattedPrice")), "TRY")
        rows.append(
            Listing(
                id=text(at(row, "Id")) or "",
                url=urls.absolute(text(at(row, "Url")), document.address or _HOME),
                title=text(at(row, "Title")),
                price=price.amount,
                currency=price.currency,
                **split_names(text(at(row, "ModelName"))),
                year=year(at(row, "Year")),
                mileage=number(at(row, "Km")),
                unit="km",
                fuel=next((word for word in stated if read_word("fuel", word)), None),
                gearbox=next((word for word in stated if read_word("gearbox", word)), None),
                location=text(at(row, "City")),
                flags=price.flags,
            )
        )
    return rows


def _table_rows(document: Document) -> list[Listing]:
    rows = []
    for row in document.tree.css("tr.listing-list-item"):
        price = read_price(own_text(row.css_first(".listing-price")), "TRY")
        cells = values.cell_texts(row)
        rows.append(
            Listing(
                id=text(row.attributes.get("data-imp-id")) or (row.id or "").removeprefix("listing"),
                url=urls.absolute(values.first_link(row, "a[href*='/ilan/']"), document.address or _HOME),
                price=price.amount,
                currency=price.currency,
                **split_names(first_text(row, "td.listing-modelname")),
                year=next((int(cell) for cell in cells if re.fullmatch(r"(19|20)\d\d", cell)), None),
                mileage=next(
                    (number(cell) for cell in cells if re.fullmatch(r"(?i)\d+(\.\d{3})+( km)?", cell)), None
                ),
                unit="km",
                flags=price.flags,
            )
        )
    return rows


def _subcategories(document: Document, total: int | None) -> tuple[str, ...]:
    """Return the searches for the makes, series or models under this one, if they add up to its total.

    They split the search by path, so they need none of the filters that robots.txt disallows.
    """
    for facet in items(document.json_after(r"var facets\s*=")):
        below = [entry for entry in items(at(facet, "SubCategories")) if count(at(entry, "Count"))]
        paths = [text(entry.get("RelativeUrl")) or "" for entry in below]
        if len(below) > 1 and all(paths) and sum(count(entry["Count"]) or 0 for entry in below) == total:
            start = urls.first_page(document.address)
            return tuple(urls.with_path(start, "/" + path.partition("?")[0].lstrip("/")) for path in paths)
    return ()
