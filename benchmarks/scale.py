"""A made-up national market: 100,000 listings a day for 120 days. Each figure stands beside its baseline.

    FORECOURT_HOME=/some/scratch/folder uv run python -m benchmarks.scale [history] [retrain] [daily] [value]

With no argument it runs all four, in that order. The home keeps the market between steps.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from db import tables
from db.bulk import copy_in
from db.connection import reading, transaction
from db.derivation import derive
from db.listings import count_by_status
from db.markets import create_market, get_market
from db.snapshots import store_snapshot
from forecourt.listings.snapshot import Snapshot
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, SimulatedMarket, simulate

STOCK = int(os.environ.get("BENCHMARK_STOCK", 100_000))
DAYS = 120
# Each timing is the median of the days around it.
EARLY, LATE = (4, 5, 6), (118, 119, 120)
PROGRAM = str(Path(sys.executable).with_name("forecourt"))


def made_up(stock: int) -> SimulatedMarket:
    return simulate(Scenario(stock=stock, days=DAYS + 1, typical_days=16, missed_share=0.01))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*command: str) -> tuple[float, float]:
    """Its seconds, and its peak memory in GB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def store(name: str, snapshot: Snapshot, and_derive: bool) -> None:
    with transaction() as connection:
        store_snapshot(connection, create_market(connection, name, CURRENCY, UNIT, made_up=True), snapshot)
        if and_derive:
            derive(connection, name)


def load(name: str, market: SimulatedMarket, numbers: Sequence[int]) -> None:
    for number in numbers:
        store(name, market.snapshot(market.days[number - 1]), and_derive=number == numbers[-1])


def baselines(rows: pd.DataFrame) -> dict[str, float]:
    """Merely appending the same rows, to a table with no index."""

    def append(write: Callable[[sa.Connection], object]) -> None:
        with transaction() as connection:
            write(connection)

    append(lambda connection: rows.head(0).to_sql("baseline", connection, index=False, if_exists="replace"))
    table = sa.Table("baseline", sa.MetaData())
    times = {
        "to_sql": seconds(
            lambda: append(lambda c: rows.to_sql("baseline", c, index=False, if_exists="append"))
        ),
        "COPY": seconds(lambda: append(lambda connection: copy_in(connection, table, rows))),
    }
    append(table.drop)
    return times


def timed_days(market: SimulatedMarket, numbers: Sequence[int]) -> pd.Series:
    with reading() as connection:
        # As the idle hours between two days would.
        connection.execution_options(isolation_level="AUTOCOMMIT").execute(sa.text("VACUUM ANALYZE"))
    times = []
    for number in numbers:
        snapshot = market.snapshot(market.days[number - 1])
        ours = seconds(lambda snapshot=snapshot: store("national", snapshot, and_derive=True))
        times.append(
            {"rows": len(snapshot.listings), "store and derive": ours} | baselines(snapshot.listings)
        )
    return pd.DataFrame(times).median()


def history() -> None:
    market = made_up(STOCK)
    load("national", market, range(1, EARLY[0]))
    early = timed_days(market, EARLY)
    load("national", market, range(EARLY[-1] + 1, LATE[0]))
    table = pd.DataFrame({"day 5": early, "day 120": timed_days(market, LATE)})
    for baseline in ("to_sql", "COPY"):
        table.loc[f"over {baseline}"] = table.loc["store and derive"] / table.loc[baseline]
    print(
        table.round(2), f"\nDay 120 over day 5: {table.loc['store and derive'].pct_change().iloc[-1] + 1:.2f}"
    )
    with reading() as connection:
        sightings = connection.scalar(sa.select(sa.func.count()).select_from(tables.sightings))
        print(f"{sightings:,} sightings")
        for name in ("sightings", "prices", "descriptions", "listings"):
            size = connection.scalar(sa.select(sa.func.pg_total_relation_size(name)))
            print(f"{name}: {size / 2**20:,.0f} MB, {size / sightings:.1f} bytes a sighting")


def retrain() -> None:
    load("tenth", made_up(STOCK // 10), range(1, DAYS + 1))
    times = []
    for name in ("tenth", "national"):
        with reading() as connection:
            listings = sum(count_by_status(connection, get_market(connection, name)).values())
        taken, memory = process(PROGRAM, "retrain", "--market", name)
        print(f"Retrain on {listings:,} listings: {taken:.0f} s, {memory:.2f} GB")
        times.append(taken)
    print(f"Ten times the listings take {times[1] / times[0]:.1f} times as long.")


def daily() -> None:
    market = made_up(STOCK)
    store("national", market.snapshot(market.days[-1]), and_derive=False)
    script = f"from flows.review import review; review('national', '{market.days[-1]}')"
    taken, memory = process(sys.executable, "-c", script)
    print(f"The daily flow without the crawl: {taken:.0f} s, {memory:.2f} GB")


def value() -> None:
    market = made_up(100)
    car = market.snapshot(market.days[-1]).listings.iloc[0]
    typed = (
        "--make",
        car["make"],
        "--model",
        car["model"],
        "--year",
        "2019",
        "--mileage",
        "80000",
        "--price",
        "9000",
    )
    commands = {
        "imports": (sys.executable, "-c", "import pandas, lightgbm, sqlalchemy"),
        "value": (PROGRAM, "value", "--market", "national", *typed),
        "--help": (PROGRAM, "--help"),
    }
    times = {
        name: statistics.median(process(*command)[0] for _ in range(5)) for name, command in commands.items()
    }
    print(", ".join(f"{name} {taken:.2f} s" for name, taken in times.items()))
    print(f"`value` takes {times['value'] / times['imports']:.2f} times the imports.")


if __name__ == "__main__":
    if not os.environ.get("FORECOURT_HOME") or os.environ.get("FORECOURT_DATABASE_URL"):
        sys.exit("Set FORECOURT_HOME to a scratch folder, and unset FORECOURT_DATABASE_URL.")
    steps = {step.__name__: step for step in (history, retrain, daily, value)}
    for name in sys.argv[1:] or steps:
        steps[name]()
