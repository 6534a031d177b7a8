"""How long the pages take, from a real server on the data in FORECOURT_HOME.

    uv run python -m benchmarks.web_speed MARKET

It speaks only HTTP, so `beside_release` measures an earlier commit's server with it too.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

PROGRAM = Path(sys.executable).with_name("forecourt")
REQUESTS, USERS, DEALER_CARS = 60, 20, 60
# The mean time for which a person reads a page before asking for the next.
READING_SECONDS = 5
TYPED = ["make", "model", "year", "mileage", "price"]
STOCK = f"/stock, {DEALER_CARS} cars"
STRANGER = "/api/value, no advert"

Visits = dict[str, list[httpx.Request]]


@contextmanager
def server(program: Path, environment: Mapping[str, str], *start: str) -> Iterator[httpx.Client]:
    command = [program, *(start or ["web"]), "--port", "0"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(
                word for line in process.stderr for word in line.split() if word.startswith("http")
            )
            with httpx.Client(base_url=address, trust_env=False, timeout=600) as client:
                yield client
        finally:
            process.terminate()


def visits(client: httpx.Client, market: str) -> Visits:
    """Each valuation and listing is of another car. It waits until the server has warmed up."""

    def get(path: str, queries: list[dict]) -> list[httpx.Request]:
        return [client.build_request("GET", path, params={"market": market} | query) for query in queries]

    # A new server works out every market's overview, which slows its answers meanwhile.
    for each in client.get("/api/markets").json():
        while (
            each["as_of"]
            and "being worked out" in client.get("/market", params={"market": each["market"]}).text
        ):
            pass
    # The API gives listings in the order of a hash, which is as good as a random one.
    live = client.get("/api/listings", params={"market": market, "status": "live", "limit": 3 * REQUESTS})
    cars = pd.DataFrame(live.json()["listings"])[["site", "id", *TYPED]].dropna().head(REQUESTS)
    cars = cars.astype(dict.fromkeys(["year", "mileage", "price"], int))
    typed, plain = cars[TYPED].to_dict("records"), [{}] * len(cars)
    stock = {"file": ("stock.csv", cars[TYPED].head(DEALER_CARS).to_csv(index=False))}
    return {
        "/api/value": get("/api/value", typed),
        # Every fold values a car that is no stored advert, which makes it the slower case.
        STRANGER: get("/api/value", [car | {"mileage": car["mileage"] + 1_234} for car in typed]),
        "/value": get("/value", typed),
        "/listing": get("/listing", cars[["site", "id"]].to_dict("records")),
        "/trade-in": get("/trade-in", cars[TYPED].drop(columns="price").to_dict("records")),
        "/changes, one model": get("/changes", cars[["model"]].to_dict("records")),
        "/deals": get("/deals", [{"page": 1 + number % 20} for number in range(len(cars))]),
        "/deals, one make": get("/deals", cars[["make"]].to_dict("records")),
        "/api/deals": get("/api/deals", cars[["price"]].add_prefix("max_").to_dict("records")),
        "/api/listings": get("/api/listings", cars[["make"]].to_dict("records")),
        **{path: get(path, plain) for path in ("/", "/stock", "/watches", "/market", "/health")},
        STOCK: [client.build_request("POST", "/stock", params={"market": market}, files=stock)] * 10,
    }


def one_by_one(client: httpx.Client, requests: list[httpx.Request]) -> list[float]:
    """The milliseconds of each, after one that loads whatever the page needs."""
    _milliseconds(client, requests[-1])
    return [_milliseconds(client, request) for request in requests]


def all_at_once(client: httpx.Client, pages: Visits, pause: float) -> list[float]:
    """The milliseconds of USERS who share out the pages that people see, with that mean pause before each."""
    seen = [asked for name, asked in pages.items() if asked[0].method == "GET" and "/api/" not in name]
    for asked in seen:
        _milliseconds(client, asked[-1])
    mixed = list(chain.from_iterable(zip(*seen, strict=True)))
    with ThreadPoolExecutor(USERS) as users:
        return list(chain.from_iterable(users.map(partial(_browse, client, mixed, pause), range(USERS))))


def _milliseconds(client: httpx.Client, request: httpx.Request) -> float:
    start = time.perf_counter()
    client.send(request).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def _browse(client: httpx.Client, requests: list[httpx.Request], pause: float, user: int) -> list[float]:
    random, times = np.random.default_rng(user), []
    for request in requests[user::USERS]:
        time.sleep(random.exponential(pause))
        times.append(_milliseconds(client, request))
    return times


def report(name: str, times: list[float]) -> None:
    median, p95 = np.percentile(times, [50, 95])
    print(f"{name:<24} median {median:6.1f} ms   p95 {p95:6.1f} ms", flush=True)


def main(market: str) -> None:
    with server(PROGRAM, os.environ) as client:
        for name, requests in visits(client, market).items():
            report(name, one_by_one(client, requests))
    for pause in (0, READING_SECONDS):
        # A new server has kept none of the pages that were asked for above.
        with server(PROGRAM, os.environ) as client:
            report(f"{USERS} users, {pause} s pauses", all_at_once(client, visits(client, market), pause))
    print(f"No errors. Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
