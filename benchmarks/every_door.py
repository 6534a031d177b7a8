"""How long every question takes on the data in FORECOURT_HOME: as a method, as a page and as a command.

    uv run python -m benchmarks.every_door MARKET [methods|pages|commands]...

A method and a page are timed when first asked, and again with other figures so that no cache answers.
A command is a whole process. The dealer's steps keep a stock of 60 cars and then forget it.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import get_args

import pandas as pd

import forecourt
from benchmarks import web_speed
from forecourt.errors import ForecourtError
from forecourt_app.answers.market import Market
from forecourt_app.cli.export import Name

FORECOURT = Path(sys.executable).with_name("forecourt")
FACTS = ["make", "model", "year", "mileage", "price"]
TABLES = [name for name in get_args(Name) if name != "dictionary"]

Timed = Iterator[tuple[str, list[float]]]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def methods(market: Market, stock: pd.DataFrame) -> Timed:
    car = stock[FACTS].iloc[0].to_dict()
    asked = {
        "value": lambda n: market.value(stock[n : n + 1]),
        "shortlist": lambda n: market.shortlist(stock["id"][n : n + 5].tolist()),
        "plan": lambda n: market.plan(car | {"mileage": car["mileage"] + n}),
        "choose": lambda n: market.choose(car["price"] + n),
        "deals": lambda n: market.deals(limit=20 + n),
        "deals, margin": lambda n: market.deals(limit=20, margin=1_500 + n),
        "stock": lambda n: market.stock(stock, days=30 + n),
        "stock, keep": lambda n: market.stock(stock, days=30 + n, keep=True),
        "trade_in": lambda n: market.trade_in(stock[n : n + 1]),
        "changes": lambda n: market.changes(min_price=n),
        "changes, kept": lambda n: market.changes(kept=True, min_price=n),
    }
    for name, ask in asked.items():
        yield name, [seconds(partial(ask, n)) for n in range(2)]
    for name in TABLES:
        yield name, [seconds(partial(market.table, name))]


def pages(market: Market, stock: pd.DataFrame) -> Timed:
    car = stock[FACTS].iloc[0].to_dict()
    asked = {
        **dict.fromkeys(("/", "/sell", "/watches", "/stock", "/add", "/schedule", "/health"), lambda n: {}),
        **dict.fromkeys(("/value", "/api/value"), lambda n: car | {"price": car["price"] + n}),
        **dict.fromkeys(("/choose", "/api/choose"), lambda n: {"budget": car["price"] + n}),
        **dict.fromkeys(("/deals", "/api/deals", "/cars", "/api/listings"), lambda n: {"min_price": n}),
        "/listing": lambda n: {"id": stock["id"].iloc[n]},
        "/shortlist": lambda n: {"cars": "\n".join(stock["id"][n : n + 5])},
        "/trade-in": lambda n: car | {"margin": 1_500 + n},
        "/changes": lambda n: {"of": "all", "min_price": n},
    }
    market.stock(stock, keep=True)
    with web_speed.server(FORECOURT, os.environ) as client:

        def get(path: str, query: dict) -> str:
            return client.get(path, params={"market": market.name} | query).raise_for_status().text

        def settled() -> None:
            while "being worked out" in get("/market", {}):
                pass

        yield "/market", [seconds(settled), seconds(settled)]
        for path, query in asked.items():
            yield path, [seconds(partial(get, path, query(n))) for n in range(2)]


def commands(market: Market, stock: pd.DataFrame) -> Timed:
    car = [word for name, value in stock[FACTS].iloc[0].items() for word in (f"--{name}", value)]
    with tempfile.TemporaryDirectory() as folder:
        stock.to_csv(sheet := Path(folder) / "stock.csv", index=False)
        asked = [
            ["value", *car],
            ["choose", "--budget", car[-1]],
            ["trade-in", *car[:-2]],
            ["stock", sheet],
            ["watch", "preview", *car[:4]],
            *([name] for name in ("deals", "changes", "models", "drift", "status")),
            ["report", "--output", Path(folder) / "report.html"],
            ["backup", Path(folder) / "backup"],
        ]
        for words in asked:
            command = [
                FORECOURT,
                *map(str, words),
                *([] if words[0] in ("status", "backup") else ["-m", market.name]),
            ]
            yield words[0], [seconds(partial(subprocess.run, command, check=True, capture_output=True))]


def main(name: str, *doors: str) -> None:
    market = forecourt.open_market(name)
    try:
        market.stock()
    except ForecourtError:
        pass
    else:
        sys.exit("This market has a kept stock, which would be lost.")
    live = market.page_of_listings(market.filter({}), None, 2_000, 1)[0].query("status == 'live'")
    stock = live[["id", *FACTS]].dropna().head(60).astype(dict.fromkeys(FACTS[2:], int))
    for door in (door for door in (methods, pages, commands) if door.__name__ in doors or not doors):
        print(f"{door.__name__}, in seconds")
        for asked, times in door(market, stock):
            print(f"  {asked:<16}{''.join(f'{each:>9.3f}' for each in times)}", flush=True)
    market.forget_stock()


if __name__ == "__main__":
    main(*sys.argv[1:])
