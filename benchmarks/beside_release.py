"""This checkout's speed beside an earlier commit's, in one run and with the same libraries.

    uv run python -m benchmarks.beside_release COMMIT SCRATCH_FOLDER DATA_FOLDER [STEP]... [--days N]

The steps are paste, retrain, demo, reading, panel, finnish and national. The national market is made up,
and each commit builds it with its own `benchmarks.scale`. Both servers get the same requests. The machine
should be idle.
"""

import argparse
import io
import os
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import web_speed
from tests.web.test_adding import FOCUSES, TERMS, results

ROOT = Path(__file__).parents[1]
PAGES = ("/api/value", web_speed.STRANGER, "/value", web_speed.STOCK)
FILE_CARS = 20_000
# The two commits take turns, so that a slow minute of the machine falls on both.
ROUNDS = 3
DAILY_RATING = """
import sys, time
from tasks.history import rate_listings
start = time.perf_counter()
rate_listings.fn(sys.argv[1])
print(time.perf_counter() - start)
"""
READING = """
import sys, time
from pathlib import Path
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import
start = time.perf_counter()
read_import([Path(sys.argv[1])], ImportOptions("EUR", "km"))
print(time.perf_counter() - start)
"""

Figures = Iterator[tuple[str, list[float]]]


class Run(NamedTuple):
    said: str
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Checkout:
    code: Path
    # Where its `python` and `forecourt` are.
    programs: Path
    home: Path

    @property
    def environment(self) -> dict[str, str]:
        own = {name: value for name, value in os.environ.items() if not name.startswith("FORECOURT_")}
        return own | {"FORECOURT_HOME": str(self.home)}

    def run(self, program: str, *arguments: object) -> Run:
        command, start = [self.programs / program, *map(str, arguments)], time.perf_counter()
        with (
            tempfile.TemporaryFile("w+") as errors,
            subprocess.Popen(
                command, cwd=self.code, env=self.environment, stdout=subprocess.PIPE, stderr=errors, text=True
            ) as process,
        ):
            said = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                errors.seek(0)
                sys.exit(f"{command} failed:\n{errors.read()[-2000:]}")
        return Run(said, time.perf_counter() - start, usage.ru_maxrss / 1024)

    def forecourt(self, *arguments: object) -> Run:
        return self.run("forecourt", *arguments)


def paste(both: list[Checkout], _: argparse.Namespace) -> Figures:
    """From sending the page to the verdicts, in an empty home. The page is made up."""
    for start in (["web"], ["up", "--prefect-port", "0"]):
        yield f"A pasted page to verdicts under {start[0]}, s", [_pasting(each, start) for each in both]


def _pasting(checkout: Checkout, start: list[str]) -> float:
    with tempfile.TemporaryDirectory() as home:
        program, environment = (
            checkout.programs / "forecourt",
            checkout.environment | {"FORECOURT_HOME": home},
        )
        with web_speed.server(program, environment, *start) as web:
            web.follow_redirects = True
            web.get("/")
            began = time.perf_counter()
            preview = web.post("/add", data={"markup": results(FOCUSES)})
            landed = web.post(preview.url, data=TERMS | {"do": "add"})
            while "have a verdict" not in landed.text:
                time.sleep(0.1)
                landed = web.get(landed.url)
            seconds = time.perf_counter() - began
        subprocess.run([program, "down"], env=environment, capture_output=True)
        return seconds


def retrain(both: list[Checkout], given: argparse.Namespace) -> Figures:
    cars = given.scratch / "cars.csv"
    pd.read_csv(given.data / "benchmarks/uk/train.csv.gz").head(30).to_csv(cars, index=False)
    for each in both:
        each.forecourt("import", cars, "--market", "small", "--currency", "GBP", "--unit", "mi")
        # The first builds Prefect's database.
        each.forecourt("retrain", "--market", "small")
    rounds = [[each.forecourt("retrain", "--market", "small") for each in both] for _ in range(ROUNDS)]
    yield from _cost("retrain on 30 cars", rounds)


def demo(both: list[Checkout], _: argparse.Namespace) -> Figures:
    yield "demo --no-serve, s", [each.forecourt("demo", "--no-serve").seconds for each in both]


def reading(both: list[Checkout], given: argparse.Namespace) -> Figures:
    for name in ("lu-autoscout24", "fi-nettiauto"):
        yield from _cost(f"Read {name}", _timed_inside(both, READING, given.data / "panels" / name))


def panel(both: list[Checkout], given: argparse.Namespace) -> Figures:
    yield from _cost("Import Luxembourg", [_imported(both, given.data / "panels/lu-autoscout24", "lu")])


def finnish(both: list[Checkout], given: argparse.Namespace) -> Figures:
    yield from _cost("Import Finland", [_imported(both, given.data / "panels/fi-nettiauto", "fi")])
    yield from _answers(both, "fi", given.scratch)


def national(both: list[Checkout], given: argparse.Namespace) -> Figures:
    runs = [each.run("python", "-m", "benchmarks.scale", "history", "--days", given.days) for each in both]
    for row, name in (("ours", "Store and derive a day, s"), ("over COPY", "The same, over a bare COPY")):
        yield name, [_last_figure(run.said, row) for run in runs]
    yield from _answers(both, "national", given.scratch)


def _imported(both: list[Checkout], files: Path, market: str) -> list[Run]:
    return [each.forecourt("import", files, "--market", market, "--currency", "EUR") for each in both]


def _answers(both: list[Checkout], market: str, scratch: Path) -> Figures:
    yield from _cost("retrain", [[each.forecourt("retrain", "--market", market) for each in both]])

    yield from _cost("The daily rating", _timed_inside(both, DAILY_RATING, market))

    cars = _file_of_cars(both[0], market, scratch / f"{market}.csv")
    command = ("value", "--market", market, "--file", cars, "--format", "csv")
    rounds = [[each.forecourt(*command) for each in both] for _ in range(ROUNDS)]
    yield from _cost(f"value --file, {FILE_CARS:,} cars", rounds)

    yield from _web(both, market)


def _timed_inside(both: list[Checkout], program: str, argument: object) -> list[list[Run]]:
    """Rounds of a program that prints its own time, which leaves out its imports."""
    rounds = [[each.run("python", "-c", program, argument) for each in both] for _ in range(ROUNDS)]
    return [[run._replace(seconds=float(run.said)) for run in runs] for runs in rounds]


def _file_of_cars(checkout: Checkout, market: str, path: Path) -> Path:
    """Half are stored adverts, and half are like cars that are not."""
    checkout.forecourt("export", "listings", "--market", market, "--output", path)
    cars = pd.read_csv(path, usecols=[*web_speed.TYPED, "fuel", "gearbox"])
    cars = cars.sample(FILE_CARS, replace=len(cars) < FILE_CARS, random_state=0)
    cars["mileage"] += np.resize([0, 1_234], FILE_CARS)
    cars.to_csv(path, index=False, float_format="%.0f")
    return path


def _web(both: list[Checkout], market: str) -> Figures:
    with ExitStack() as running:
        sites = []
        for each in both:
            client = running.enter_context(web_speed.server(each.programs / "forecourt", each.environment))
            sites.append((client, web_speed.visits(client, market)))
        # The second crowd finds the day's lists in memory, as all but the day's first visitors do.
        for name in ("users on a new server", "users"):
            crowds = (web_speed.all_at_once(client, pages, pause=0) for client, pages in sites)
            yield f"{web_speed.USERS} {name}, p95 ms", [np.percentile(times, 95) for times in crowds]
        for page in PAGES:
            rounds = [
                [web_speed.one_by_one(client, pages[page]) for client, pages in sites] for _ in range(ROUNDS)
            ]
            yield f"{page}, ms", list(np.median(rounds, axis=(0, 2)))


def _cost(name: str, rounds: list[list[Run]]) -> Figures:
    """The medians of rounds that each have a run of both commits."""
    of_each = list(zip(*rounds, strict=True))
    yield f"{name}, s", [statistics.median(run.seconds for run in runs) for runs in of_each]
    yield f"{name}, MB", [statistics.median(run.megabytes for run in runs) for runs in of_each]


def _last_figure(text: str, row: str) -> float:
    line = next(line for line in text.splitlines() if line.startswith(row))
    return float(re.findall(r"[\d.]+", line)[-1])


def _installed(commit: str, scratch: Path) -> Checkout:
    """That commit in an environment of its own, with the versions of the libraries that this one has."""
    code, programs = scratch / "code", scratch / "environment/bin"
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(code, filter="data")
    versions = scratch / "versions.txt"
    freeze = ["uv", "pip", "freeze", "-q", "--exclude-editable", "--python", sys.executable]
    versions.write_bytes(subprocess.check_output(freeze))
    subprocess.check_call(["uv", "venv", "-q", "--python", sys.executable, programs.parent])
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", programs / "python"]
    subprocess.check_call([*install, "--constraint", versions, "--editable", code])
    return Checkout(code, programs, scratch / "then")


def main() -> None:
    steps = {step.__name__: step for step in (paste, retrain, demo, reading, panel, finnish, national)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit")
    for folder in ("scratch", "data"):
        parser.add_argument(folder, type=lambda text: Path(text).resolve())
    parser.add_argument("steps", nargs="*", default=list(steps))
    parser.add_argument("--days", type=int, default=30)
    given = parser.parse_args()
    given.scratch.mkdir(parents=True)
    now = Checkout(ROOT, Path(sys.executable).parent, given.scratch / "now")
    both = [_installed(given.commit, given.scratch), now]
    try:
        for step in given.steps:
            print(f"{step:<34}{given.commit:>10}{'now':>10}{'ratio':>8}")
            for name, (before, after) in steps[step](both, given):
                print(f"  {name:<32}{before:>10,.1f}{after:>10,.1f}{after / before:>8.3f}", flush=True)
    finally:
        for each in both:
            each.forecourt("down")


if __name__ == "__main__":
    main()
