"""Small made-up sites, in the shapes of AutoScout24 and of a dealer with JSON-LD."""

import datetime as dt
import json
import math

from forecourt.crawling.crawl import crawl
from forecourt.crawling.search import Search
from forecourt.sources.layout import Layout
from tests.crawling.in_process import ProcessMemory, ProcessPacer
from tests.loopback import Reply

DAY = dt.date(2026, 5, 4)
CHALLENGE = "<title>Just a moment...</title><script>window._cf_chl_opt = {cType: 'managed'};</script>"


class JsonMemory(ProcessMemory):
    """Passes every value through JSON, as a database would."""

    def keep_page(self, url, page):
        super().keep_page(url, json.loads(json.dumps(page, allow_nan=False)))

    def keep_advert(self, listing_id, advert):
        super().keep_advert(listing_id, json.loads(json.dumps(advert, allow_nan=False)))


def run(url, source="autoscout24", *, memory=None, day=0, delay=0, pacer=None, currency="EUR", unit="km"):
    """One day's crawl. Its pages are then forgotten, as they are once the snapshot is stored."""
    memory = memory or JsonMemory()
    search = Search(url, source, currency, unit, delay, Layout.from_record(memory.layout))
    snapshot = crawl(search, DAY + dt.timedelta(day), memory, pacer or ProcessPacer())
    memory.forget_pages()
    return snapshot


def scout_row(name, price=10_000, year=2020, **more):
    return {
        "id": str(name),
        "url": f"/offers/{name}",
        "price": {"priceFormatted": f"€ {price}"},
        "vehicle": {"make": "BMW", "model": "320", "transmission": "Automatik"},
        "tracking": {"price": str(price), "mileage": "50000", "firstRegistration": f"06-{year}"},
    } | more


def scout_rows(start, stop):
    return [scout_row(number) for number in range(start, stop)]


def scout_page(rows, total=None, pages=1):
    data = {
        "listings": rows,
        "numberOfResults": len(rows) if total is None else total,
        "numberOfPages": pages,
    }
    block = json.dumps({"props": {"pageProps": data}})
    return f'<html><body><script id="__NEXT_DATA__" type="application/json">{block}</script></body></html>'


def numbered(*pages):
    """Serves the given pages as ?page=1, ?page=2 and so on."""

    def answer(request):
        number = int(request.query.get("page", 1))
        page = pages[number - 1] if number <= len(pages) else Reply("Not found", 404)
        return page(request) if callable(page) else page

    return answer


def scout_site(rows, size=20, cap=200, announces_cap=True, filters=("price", "freg")):
    cars = [
        (int(row["tracking"]["price"]), int(row["tracking"]["firstRegistration"][3:]), row) for row in rows
    ]
    found = {}

    def answer(request):
        query = request.query
        low, high, first, last = limits = tuple(
            int(query.get(name + end, default)) if name in filters else default
            for name in ("price", "freg")
            for end, default in (("from", 0), ("to", 10**9))
        )
        if limits not in found:
            found[limits] = [
                row for price, year, row in cars if low <= price <= high and first <= year <= last
            ]
        number, pages = int(query.get("page", 1)), math.ceil(len(found[limits]) / size)
        shown = found[limits][(number - 1) * size : number * size] if number <= cap else []
        return scout_page(shown, len(found[limits]), min(pages, cap) if announces_cap else pages)

    return answer


def linked_data(data, body=""):
    block = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    return f"<html><head><title>Cars</title>{block}</head><body>{body}</body></html>"


def car(number, price=9_000, **more):
    """Without `gearbox`, its advert page is needed."""
    return {
        "@type": "Car",
        "url": f"/car/{number}",
        "name": "Ford Focus",
        "brand": "Ford",
        "model": "Focus",
        "vehicleModelDate": "2019",
        "fuelType": "Petrol",
        "mileageFromOdometer": {"value": 40_000, "unitCode": "KMT"},
        "offers": {"@type": "Offer", "price": price, "priceCurrency": "EUR"},
    } | more


def whole_car(number, price=9_000, **more):
    return car(number, price, vehicleTransmission="Manual", **more)


def item_list(entries, body="", **more):
    elements = [{"@type": "ListItem", "item": entry} for entry in entries]
    return linked_data({"@type": "ItemList", "itemListElement": elements} | more, body)


def advert_page(request):
    return linked_data(whole_car(request.path.rpartition("/")[2], color="Blue"))
