"""A made-up national market: 100,000 listings a day for 120 days. Each figure stands beside its baseline.

    FORECOURT_HOME=/some/scratch/folder uv run python -m benchmarks.scale [STEP]... [--stock N] [--days N]

The steps are history, retrain, daily, commands, exports, overview and report. Each needs those before it, but
the last three need only history. The home keeps the market.
"""

import argparse
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import pandas as pd
import sqlalchemy as sa

from db import tables
from db.bulk import copy_in
from db.connection import reading, transaction
from db.derivation import derive
from db.listings import count_by_status
from db.markets import create_market, get_market
from db.sightings import store_snapshots
from forecourt.listings.snapshot import Snapshot
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, SimulatedMarket, simulate

NAME = "national"
# Each timing is the median of this many days, or runs.
REPEATS = 5
# Past this, the baseline takes minutes, so only one day is timed.
MOST_STOCK_TO_REPEAT = 200_000
PROGRAM = str(Path(sys.executable).with_name("forecourt"))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*command: str) -> tuple[float, float]:
    """Its seconds, and its peak memory in GB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In a new process. A child's peak memory counts from its parent's, so this one has to stay small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        return worker.submit(work, *arguments).result()


def store(name: str, snapshot: Snapshot, and_derive: bool) -> None:
    with transaction() as connection:
        store_snapshots(connection, create_market(connection, name, CURRENCY, UNIT, made_up=True), [snapshot])
        if and_derive:
            derive(connection, name)


def load(name: str, market: SimulatedMarket, numbers: Sequence[int]) -> None:
    for number in numbers:
        store(
            name,
            market.snapshot(market.days[number - 1]),
            and_derive=number == numbers[-1] or number % 10 == 0,
        )


def peak_memory() -> float:
    """In GB. Unlike `ru_maxrss`, this does not count from the parent's."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**20


def memory_of_day(snapshot: Snapshot) -> float:
    store(NAME, snapshot, and_derive=True)
    return peak_memory()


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
        # As the idle hours after a bulk load would.
        connection.execution_options(isolation_level="AUTOCOMMIT").execute(sa.text("VACUUM ANALYZE"))
    memory, times = apart(memory_of_day, market.snapshot(market.days[numbers[0] - 2])), []
    for number in numbers:
        snapshot = market.snapshot(market.days[number - 1])
        ours = seconds(lambda snapshot=snapshot: store(NAME, snapshot, and_derive=True))
        times.append({"rows": len(snapshot.listings), "ours": ours} | baselines(snapshot.listings))
    return pd.DataFrame(times).assign(GB=memory).median()


def time_history(scenario: Scenario) -> None:
    market, repeats = simulate(scenario), REPEATS if scenario.stock <= MOST_STOCK_TO_REPEAT else 1
    first_days, last_days = (range(day, day + repeats) for day in (5 - repeats // 2, scenario.days - repeats))
    load(NAME, market, range(1, first_days[0] - 1))
    early = timed_days(market, first_days)
    load(NAME, market, range(first_days[-1] + 1, last_days[0] - 1))
    table = pd.DataFrame({"day 5": early, f"day {last_days[-1]}": timed_days(market, last_days)})
    for baseline in ("to_sql", "COPY"):
        table.loc[f"over {baseline}"] = table.loc["ours"] / table.loc[baseline]
    print(f"Seconds to store a day and derive its history:\n{table.round(2)}")
    print(f"The last day takes {table.loc['ours'].iloc[1] / table.loc['ours'].iloc[0]:.2f} times day 5.")
    with reading() as connection:
        sightings = connection.scalar(sa.select(sa.func.count()).select_from(tables.sightings))
        print(f"{sightings:,} sightings")
        for name in ("sightings", "prices", "days", "descriptions", "listings", "derivations"):
            parts = tables.PARTITIONS if name == "listings" else [name]
            size = sum(connection.scalar(sa.select(sa.func.pg_total_relation_size(part))) for part in parts)
            print(f"{name}: {size / 2**20:,.0f} MB, {size / sightings:.1f} bytes a sighting")


def history(scenario: Scenario) -> None:
    apart(time_history, scenario)


def load_a_tenth(scenario: Scenario) -> None:
    load("tenth", simulate(replace(scenario, stock=scenario.stock // 10)), range(1, scenario.days))


def retrain(scenario: Scenario) -> None:
    apart(load_a_tenth, scenario)
    times = []
    for name in ("tenth", NAME):
        with reading() as connection:
            listings = sum(count_by_status(connection, get_market(connection, name)).values())
        taken, memory = process(PROGRAM, "retrain", "--market", name)
        print(f"Retrain on {listings:,} listings: {taken:.0f} s, {memory:.2f} GB", flush=True)
        times.append(taken)
    print(f"Ten times the listings take {times[1] / times[0]:.1f} times as long.")


def save_last_day(scenario: Scenario, path: Path) -> None:
    pd.to_pickle(simulate(scenario).snapshot(scenario.last_day), path)


def time_daily_flow(path: Path) -> None:
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    from tasks.connecting import connect_to_prefect

    connect_to_prefect()
    from flows.review import review
    from forecourt.pricing.model import PriceModel

    snapshot = pd.read_pickle(path)
    with mock.patch.object(PriceModel, "estimates", autospec=True, side_effect=PriceModel.estimates) as spy:
        taken = seconds(lambda: (store(NAME, snapshot, and_derive=False), review(NAME, snapshot.day)))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    with reading() as connection:
        market = get_market(connection, NAME)
        rated = connection.scalar(
            sa.select(sa.func.count(tables.ratings.c.listing)).filter_by(market_id=market.id)
        )
    print(f"The daily flow without the crawl: {taken:.0f} s, {memory:.2f} GB")
    estimated = sum(len(call.args[1]) for call in spy.call_args_list)
    print(f"It rated {rated:,} listings, and put {estimated:,} through the price model.")


def daily(scenario: Scenario) -> None:
    path = Path(os.environ["FORECOURT_HOME"]) / "last-day.pickle"
    apart(save_last_day, scenario, path)
    apart(time_daily_flow, path)
    path.unlink()


def commands(_: Scenario) -> None:
    car = "--make Fabula --model Pebble --year 2019 --mileage 80000 --price 9000"
    timed = {
        "imports": (sys.executable, "-c", "import pandas, lightgbm, sqlalchemy"),
        "value": (PROGRAM, "value", "--market", NAME, *car.split()),
        "deals": (PROGRAM, "deals", "--market", NAME),
        "--help": (PROGRAM, "--help"),
    }
    rounds = [{name: process(*command)[0] for name, command in timed.items()} for _ in range(REPEATS)]
    times = {name: statistics.median(each[name] for each in rounds) for name in timed}
    print(", ".join(f"{name} {taken:.2f} s" for name, taken in times.items()))
    print(f"`value` takes {times['value'] / times['imports']:.2f} times the imports.")


def exports(_: Scenario) -> None:
    for name in ("panel.parquet", "panel.csv", "spells.parquet", "segments.csv", "index.csv"):
        path = Path(os.environ["FORECOURT_HOME"]) / name
        taken, memory = process(PROGRAM, "export", path.stem, "--market", NAME, "--output", str(path))
        print(
            f"{name}: {taken:.0f} s, {memory:.2f} GB, a file of {path.stat().st_size / 2**20:,.0f} MB",
            flush=True,
        )
        path.unlink()


def time_overview() -> None:
    from forecourt_app.answers.market import Market
    from forecourt_app.answers.overview import Overviews

    start = time.perf_counter()
    shown = Overviews().of(Market(NAME)).result()
    taken = time.perf_counter() - start
    print(f"The Market page, of {len(shown.days)} days: {taken:.0f} s, {peak_memory():.2f} GB")


def overview(_: Scenario) -> None:
    apart(time_overview)


def report(_: Scenario) -> None:
    taken, memory = process(PROGRAM, "report", "--market", NAME)
    print(f"The report: {taken:.0f} s, {memory:.2f} GB")


def main() -> None:
    steps = {step.__name__: step for step in (history, retrain, daily, commands, exports, overview, report)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("steps", nargs="*", default=list(steps))
    parser.add_argument("--stock", type=int, default=100_000)
    parser.add_argument("--days", type=int, default=120, help="at least 14")
    given = parser.parse_args()
    if not os.environ.get("FORECOURT_HOME") or os.environ.get("FORECOURT_DATABASE_URL"):
        sys.exit("Set FORECOURT_HOME to a scratch folder, and unset FORECOURT_DATABASE_URL.")
    # One day more, for the daily flow.
    scenario = Scenario(stock=given.stock, days=given.days + 1, typical_days=16, missed_share=0.01)
    print("Made-up data.")
    for name in given.steps:
        steps[name](scenario)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
