"""A loopback web site that shows a made-up market, with schema.org JSON-LD."""

import datetime as dt
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

import pandas as pd

from forecourt.display.phrases import MADE_UP
from forecourt.listings.record import PANELS, SEPARATOR
from forecourt.simulation.market import ADVERT_PATH, SEARCH_PATH, SimulatedMarket

HOST = "127.0.0.1"
PAGE_SIZE = 50
ROBOTS = "User-agent: *\nAllow: /\n"

Row = dict[str, Any]


class MarketSite(ThreadingHTTPServer):
    def __init__(self, market: SimulatedMarket, page_size: int, shows_end: bool = True) -> None:
        super().__init__((HOST, 0), _Handler)
        self.url = f"http://{HOST}:{self.server_port}{SEARCH_PATH}"
        self._market = market
        self._page_size, self._shows_end = page_size, shows_end
        self.show(market.days[-1])

    def show(self, day: dt.date) -> None:
        """From now on, serve the adverts of that day."""
        listings = self._market.snapshot(day, origin=self.url).listings
        self._listings = listings.set_index("id", drop=False)

    def page(self, address: str) -> str | None:
        parts = urlsplit(address)
        if parts.path == SEARCH_PATH:
            number = parse_qs(parts.query).get("page", ["1"])[0]
            return self._results(int(number)) if number.isdecimal() and int(number) > 0 else None
        advert = parts.path.removeprefix(ADVERT_PATH)
        if advert not in self._listings.index:
            return None
        [row] = _rows(self._listings.loc[[advert]])
        return _html(_car(row), f"<p>{_summary(row)}</p>")

    def _results(self, number: int) -> str:
        listings, end = self._listings if self._shows_end else self._listings[::-1], number * self._page_size
        rows = _rows(listings.iloc[end - self._page_size : end])
        items = [
            {"@type": "ListItem", "position": position, "item": _car(row)}
            for position, row in enumerate(rows, end - self._page_size + 1)
        ]
        body = f"<ul>{''.join(f'<li>{_summary(row)}</li>' for row in rows)}</ul>"
        if not self._shows_end:
            return _html({"@type": "ItemList", "itemListElement": items}, body)
        body = f"<p>{len(listings)} cars found</p>{body}"
        if end < len(listings):
            body += f'<a rel="next" href="{SEARCH_PATH}?page={number + 1}">Next</a>'
        return _html({"@type": "ItemList", "numberOfItems": len(listings), "itemListElement": items}, body)


class _Handler(BaseHTTPRequestHandler):
    server: MarketSite
    protocol_version = "HTTP/1.1"
    # Otherwise each response on a kept-alive connection waits 40 ms for an acknowledgement.
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        kind, text = (
            ("plain", ROBOTS) if self.path == "/robots.txt" else ("html", self.server.page(self.path))
        )
        if text is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"text/{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A line for each request would drown the demo's own output."""


@contextmanager
def serve(
    market: SimulatedMarket, page_size: int = PAGE_SIZE, shows_end: bool = True
) -> Iterator[MarketSite]:
    """Serves the market's last day on a free port, until `show` picks another.

    Unless it `shows_end`, it has no total and no pager, and new adverts push older ones off its first page.
    """
    with MarketSite(market, page_size, shows_end) as site:
        thread = threading.Thread(target=site.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True)
        thread.start()
        try:
            yield site
        finally:
            site.shutdown()
            thread.join()


def _rows(listings: pd.DataFrame) -> list[Row]:
    """Each listing's known fields."""
    cells, known = listings.to_numpy(object), listings.notna().to_numpy()
    names = listings.columns.to_numpy()
    return [dict(zip(names[mask], row[mask], strict=True)) for row, mask in zip(cells, known, strict=True)]


def _car(row: Row) -> Row:
    offer = {
        "@type": "Offer",
        "price": row["price"],
        "priceCurrency": row["currency"],
        "seller": {"@type": "AutoDealer" if row["seller"] == "dealer" else "Person"},
        "availableAtOrFrom": {
            "@type": "Place",
            "address": {"@type": "PostalAddress", "addressLocality": row["location"]},
        },
    }
    if "posted" in row:
        offer["validFrom"] = row["posted"].date().isoformat()
    equipment = row["equipment"].split(SEPARATOR) if "equipment" in row else []
    properties = dict.fromkeys(equipment, True) | {name: row[name] for name in PANELS}
    properties["heavy_damage"] = bool(row["heavy_damage"])
    return {
        "@type": "Car",
        "sku": row["id"],
        "url": row["url"],
        "name": row["title"],
        "brand": {"@type": "Brand", "name": row["make"]},
        "model": row["model"],
        "vehicleConfiguration": row["trim"],
        "dateVehicleFirstRegistered": f"{row['year']:.0f}-{row['month']:02.0f}",
        "mileageFromOdometer": _quantity(row["mileage"], "KMT"),
        "fuelType": row["fuel"],
        "vehicleTransmission": row["gearbox"],
        "bodyType": row["body"],
        "color": row["colour"],
        "vehicleEngine": {
            "@type": "EngineSpecification",
            "engineDisplacement": _quantity(row["engine_cc"], "CMQ"),
            "enginePower": _quantity(row["power_hp"], "N12"),
        },
        "additionalProperty": [
            {"@type": "PropertyValue", "name": name, "value": value} for name, value in properties.items()
        ],
        "offers": offer,
    }


def _quantity(value: float, unit_code: str) -> Row:
    return {"@type": "QuantitativeValue", "value": int(value), "unitCode": unit_code}


def _summary(row: Row) -> str:
    facts = f"{row['year']:.0f}, {row['mileage']:,.0f} km, {row['price']:,.0f} {row['currency']}"
    return f'<a href="{escape(row["url"])}">{escape(row["title"])}</a>, {facts}'


def _html(data: Row, body: str) -> str:
    linked_data = json.dumps({"@context": "https://schema.org"} | data)
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{MADE_UP}</title>'
        f'<script type="application/ld+json">{linked_data}</script></head>'
        f"<body><h1>{MADE_UP}</h1>{body}</body></html>"
    )
