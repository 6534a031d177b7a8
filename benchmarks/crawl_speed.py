"""Pages a second: Forecourt's crawl against a plain Scrapy spider that reads the same fields.

    uv run --with scrapy python benchmarks/crawl_speed.py

Both crawl made-up loopback sites, served by this process, with no delay and with robots.txt obeyed. Each
crawl runs in a process of its own and is timed from its first request to its last listing, without imports.
Forecourt's time includes keeping pages for a resumed crawl and normalising the listings; Scrapy's does not.
"""

import argparse
import datetime as dt
import importlib
import json
import random
import statistics
import subprocess
import sys
import time
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1]))

from forecourt.crawling.crawl import crawl
from forecourt.crawling.search import Search
from tests.crawling.in_process import ProcessMemory, ProcessPacer
from tests.loopback import serve

SPIDER = Path(__file__).with_name("crawl_speed_spider.py")
PAGE_SIZE = 20
MODELS = [("BMW", "320"), ("Ford", "Focus"), ("Opel", "Astra"), ("Škoda", "Octavia"), ("Toyota", "Corolla")]
WORDS = ["Sport", "Navi", "LED", "Comfort", "Touring", "Line", "Edition", "Kamera", "Business", "Plus", "AHK"]
# Each site's source, and its kilobytes of markup and of data beside the cars. These are the sizes of real
# result pages of AutoScout24 and of a JSON-LD marketplace. The bare sites have nothing but the cars.
SITES = {
    "Next.js data": ("autoscout24", 260, 280),
    "JSON-LD": ("schema-org", 260, 0),
    "markup": ("exchangeandmart", 260, 0),
    "bare JSON-LD": ("schema-org", 0, 0),
    "bare markup": ("exchangeandmart", 0, 0),
}


def made_up_car(number: int, rng: random.Random) -> dict[str, Any]:
    make, model = rng.choice(MODELS)
    return {
        "id": str(1_000_000 + number),
        "make": make,
        "model": model,
        "trim": " ".join(rng.sample(WORDS, 4)),
        "price": rng.randrange(2_000, 60_000),
        "mileage": rng.randrange(300_000),
        "year": rng.randrange(2005, 2026),
    }


def next_data(cars: list[dict[str, Any]], pages: int, kilobytes: int) -> str:
    rows = [
        {
            "id": car["id"],
            "url": f"/offers/{car['id']}",
            "price": {"priceFormatted": f"€ {car['price']:,}", "priceRaw": car["price"]},
            "vehicle": {"make": car["make"], "model": car["model"], "modelVersionInput": car["trim"]}
            | {"fuel": "Diesel", "transmission": "Automatik"},
            "tracking": {"mileage": str(car["mileage"]), "firstRegistration": f"06-{car['year']}"},
        }
        for car in cars
    ]
    taxonomy = [
        {"value": n, "label": f"Model number {n:05}", "makeId": n % 90} for n in range(kilobytes * 16)
    ]
    data = {
        "listings": rows,
        "numberOfResults": pages * PAGE_SIZE,
        "numberOfPages": pages,
        "taxonomy": taxonomy,
    }
    block = json.dumps({"props": {"pageProps": data}})
    return f'<script id="__NEXT_DATA__" type="application/json">{block}</script>'


def json_ld(cars: list[dict[str, Any]], pages: int) -> str:
    entries = [
        {
            "@type": "Car",
            "url": f"/car/{car['id']}",
            "name": f"{car['make']} {car['model']} {car['trim']}",
            "brand": {"@type": "Brand", "name": car["make"]},
            "model": car["model"],
            "vehicleConfiguration": car["trim"],
            "vehicleModelDate": str(car["year"]),
            "mileageFromOdometer": {"@type": "QuantitativeValue", "value": car["mileage"], "unitCode": "KMT"},
            "fuelType": "Diesel",
            "vehicleTransmission": "Automatic",
            "offers": {"@type": "Offer", "price": car["price"], "priceCurrency": "EUR"},
        }
        for car in cars
    ]
    elements = [{"@type": "ListItem", "item": entry} for entry in entries]
    data = {"@type": "ItemList", "numberOfItems": pages * PAGE_SIZE, "itemListElement": elements}
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def cards(cars: list[dict[str, Any]], pages: int) -> str:
    card = (
        '<div class="result-item" adid="{id}" make="{make}" model="{model}"><a href="/ad/{id}">{make}</a>'
        '<span class="result-item__variant">{trim}</span><span class="price--primary">£{price:,}</span>'
        '<p class="key-details__item">{year}</p><p class="key-details__item">Mileage: {mileage:,}</p>'
        '<p class="key-details__item">Diesel</p><p class="key-details__item">Automatic</p></div>'
    )
    return f'<span class="hdShow">{pages * PAGE_SIZE} matches</span>' + "".join(map(card.format_map, cars))


def made_up_site(name: str, pages: int) -> dict[str, bytes]:
    source, markup_kilobytes, data_kilobytes = SITES[name]
    rng = random.Random(0)
    block = '<div class="menu-item--wide" data-test="menu"><a href="/help/{0}"><span>{1}</span></a></div>'
    markup = "".join(block.format(n, escape(rng.choice(WORDS))) for n in range(markup_kilobytes * 10))
    writers = {
        "autoscout24": partial(next_data, kilobytes=data_kilobytes),
        "schema-org": json_ld,
        "exchangeandmart": cards,
    }
    site = {}
    for page in range(1, pages + 1):
        cars = [made_up_car(page * PAGE_SIZE + n, rng) for n in range(PAGE_SIZE)]
        data = writers[source](cars, pages)
        pager = f'<a rel="next" href="/cars?page={page + 1}">Next</a>' if page < pages else ""
        site[f"/cars?page={page}"] = (
            f"<!doctype html><html><body>{markup}{pager}{data}</body></html>".encode()
        )
    return site


def crawl_once(url: str, source: str) -> None:
    # httpx would import it at the first request, and imports are timed for neither crawler.
    importlib.import_module("httpcore")
    search = Search(url, source, "GBP" if source == "exchangeandmart" else "EUR", "km", 0)
    wall, cpu = time.perf_counter(), time.process_time()
    snapshot = crawl(search, dt.date.today(), ProcessMemory(), ProcessPacer())
    times = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    print(json.dumps(times | {"prices": snapshot.listings["price"].sum()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pages", type=int, default=200, help="of a full-size site; a bare one has five times as many"
    )
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--scrapy-python", default=sys.executable, help="a Python that has Scrapy")
    parser.add_argument("--crawl", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.crawl:
        return crawl_once(*options.crawl)
    commands = [sys.executable, __file__, "--crawl"], [options.scrapy_python, str(SPIDER)]
    print(
        "| Made-up site | Page | Clock | Forecourt, pages/s | Scrapy, pages/s | Ratio |\n" + "|---" * 6 + "|"
    )
    for name, (source, markup_kilobytes, _) in SITES.items():
        pages = options.pages * (1 if markup_kilobytes else 5)
        with serve(made_up_site(name, pages)) as site:
            arguments = [site.url("/cars?page=1"), source]
            rounds = [
                [json.loads(subprocess.check_output([*command, *arguments])) for command in commands]
                for _ in range(options.rounds)
            ]
        if any(ours["prices"] != theirs["prices"] for ours, theirs in rounds):
            sys.exit("The two crawls read different prices.")
        size = f"{len(site.pages['/cars?page=1']) / 1000:.0f} KB"
        for clock in ("wall", "cpu"):
            ours, theirs = (pages / statistics.median(run[n][clock] for run in rounds) for n in (0, 1))
            print(f"| {name} | {size} | {clock} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.1f} |")
    return None


if __name__ == "__main__":
    main()
