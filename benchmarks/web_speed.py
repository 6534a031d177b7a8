"""How long the pages take, from a real server on the data in FORECOURT_HOME.

uv run python -m benchmarks.web_speed [MARKET]
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

from db.connection import reading
from db.listings import is_in_stock, read_columns
from db.markets import get_market

REQUESTS, USERS, DEALER_CARS = 60, 20, 60
# The mean time for which a person reads a page before asking for the next.
READING_SECONDS = 5
TYPED = ["make", "model", "year", "mileage", "price"]


@contextmanager
def server() -> Iterator[httpx.Client]:
    command = [Path(sys.executable).with_name("forecourt"), "web", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(word for word in process.stderr.readline().split() if word.startswith("http"))
            with httpx.Client(base_url=address, trust_env=False, timeout=600) as client:
                yield client
        finally:
            process.terminate()


def visits(client: httpx.Client, market: str, cars: pd.DataFrame) -> dict[str, list[httpx.Request]]:
    """Each valuation and listing is of another car."""

    def get(path: str, queries: list[dict]) -> list[httpx.Request]:
        return [client.build_request("GET", path, params={"market": market} | query) for query in queries]

    typed, plain = cars[TYPED].to_dict("records"), [{}] * len(cars)
    stock = {"file": ("stock.csv", cars[TYPED].head(DEALER_CARS).to_csv(index=False))}
    return {
        "/api/value": get("/api/value", typed),
        "/value": get("/value", typed),
        "/listing": get("/listing", cars[["site", "id"]].to_dict("records")),
        "/trade-in": get("/trade-in", cars[TYPED].drop(columns="price").to_dict("records")),
        "/changes, one model": get("/changes", cars[["model"]].to_dict("records")),
        "/deals": get("/deals", [{"page": 1 + number % 20} for number in range(len(cars))]),
        "/deals, one make": get("/deals", cars[["make"]].to_dict("records")),
        "/api/deals": get("/api/deals", cars[["price"]].add_prefix("max_").to_dict("records")),
        "/api/listings": get("/api/listings", cars[["make"]].to_dict("records")),
        **{path: get(path, plain) for path in ("/", "/stock", "/watches", "/market", "/health")},
        f"/stock, {DEALER_CARS} cars": [
            client.build_request("POST", "/stock", params={"market": market}, files=stock) for _ in range(10)
        ],
    }


def milliseconds(client: httpx.Client, request: httpx.Request) -> float:
    start = time.perf_counter()
    client.send(request).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def browse(client: httpx.Client, requests: list[httpx.Request], pause: float, user: int) -> list[float]:
    """One of USERS, with that mean pause before each of its share of the requests."""
    random, times = np.random.default_rng(user), []
    for request in requests[user::USERS]:
        time.sleep(random.exponential(pause))
        times.append(milliseconds(client, request))
    return times


def report(name: str, times: list[float]) -> None:
    median, p95 = np.percentile(times, [50, 95])
    print(f"{name:<24} median {median:6.0f} ms   p95 {p95:6.0f} ms", flush=True)


def main(name: str | None = None) -> None:
    with reading() as connection:
        market = get_market(connection, name)
        live = read_columns(connection, market, ["site", "id", *TYPED], is_in_stock(market))
    cars = live.dropna().sort_index().sample(REQUESTS, random_state=0)
    cars = cars.astype(dict.fromkeys(["year", "mileage", "price"], int))
    print(f"Market {market.name}: {len(live):,} live listings{', made up' * market.made_up}")
    with server() as client:
        while "being worked out" in client.get("/market", params={"market": market.name}).text:
            pass
        pages = visits(client, market.name, cars)
        for page, requests in pages.items():
            milliseconds(client, requests[-1])
            report(page, [milliseconds(client, request) for request in requests])
        seen_by_people = (r for path, r in pages.items() if r[0].method == "GET" and "/api/" not in path)
        mixed = list(chain.from_iterable(zip(*seen_by_people, strict=True)))
        for pause in (READING_SECONDS, 0):
            with ThreadPoolExecutor(USERS) as users:
                times = users.map(partial(browse, client, mixed, pause), range(USERS))
                report(f"{USERS} users, {pause} s pauses", list(chain.from_iterable(times)))
    print(f"No errors. Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main(*sys.argv[1:])
