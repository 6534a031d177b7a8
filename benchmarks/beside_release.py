"""This checkout's speed beside an earlier commit's, in one run and with the same libraries.

    uv run python -m benchmarks.beside_release COMMIT SCRATCH_FOLDER DATA_FOLDER [STEP]... [--days N]

The steps are retrain, demo, panel and national. The national market is made up, and each commit builds and
measures it with its own `benchmarks.scale` and `benchmarks.web_speed`. The machine should be idle.
"""

import argparse
import io
import os
import re
import statistics
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
PROGRAM = str(Path(sys.executable).with_name("forecourt"))
PAGES = ("/api/value", "20 users, 0 s pauses", "/stock, 60 cars")

Figures = Iterator[tuple[str, list[float]]]


@dataclass(frozen=True)
class Checkout:
    code: Path
    home: Path

    def run(self, *command: object) -> str:
        own = {name: value for name, value in os.environ.items() if not name.startswith("FORECOURT_")}
        own |= {"PYTHONPATH": str(self.code), "FORECOURT_HOME": str(self.home)}
        done = subprocess.run(list(map(str, command)), cwd=self.code, env=own, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{command} failed in {self.code}:\n{done.stderr[-2000:]}")
        return done.stdout

    def seconds(self, *arguments: object) -> float:
        start = time.perf_counter()
        self.run(PROGRAM, *arguments)
        return time.perf_counter() - start


def retrain(both: list[Checkout], given: argparse.Namespace) -> Figures:
    cars = given.scratch / "cars.csv"
    pd.read_csv(given.data / "benchmarks/uk/train.csv.gz").head(30).to_csv(cars, index=False)
    for each in both:
        each.run(PROGRAM, "import", cars, "--market", "small", "--currency", "GBP", "--unit", "mi")
    rounds = [[each.seconds("retrain", "--market", "small") for each in both] for _ in range(4)]
    # The first builds Prefect's database.
    yield "retrain on 30 cars, s", list(map(statistics.median, zip(*rounds[1:], strict=True)))


def demo(both: list[Checkout], _: argparse.Namespace) -> Figures:
    yield "demo --no-serve, s", [each.seconds("demo", "--no-serve") for each in both]


def panel(both: list[Checkout], given: argparse.Namespace) -> Figures:
    files = given.data / "panels/lu-autoscout24"
    yield (
        "Import Luxembourg, s",
        [each.seconds("import", files, "--market", "lu", "--currency", "EUR") for each in both],
    )


def national(both: list[Checkout], given: argparse.Namespace) -> Figures:
    said = [
        each.run(sys.executable, "-m", "benchmarks.scale", "history", "--days", given.days) for each in both
    ]
    for row, name in (("ours", "Store and derive a day, s"), ("over COPY", "The same, over a bare COPY")):
        yield name, [_last_figure(text, row) for text in said]
    with ThreadPoolExecutor() as together:
        list(together.map(lambda each: each.run(PROGRAM, "retrain", "--market", "national"), both))
    said = [each.run(sys.executable, "-m", "benchmarks.web_speed", "national") for each in both]
    for page in PAGES:
        yield f"{page}, p95 ms", [_last_figure(text, page) for text in said]


def _last_figure(text: str, row: str) -> float:
    line = next(line for line in text.splitlines() if line.startswith(row))
    return float(re.findall(r"[\d.]+", line)[-1])


def main() -> None:
    steps = {step.__name__: step for step in (retrain, demo, panel, national)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit")
    for folder in ("scratch", "data"):
        parser.add_argument(folder, type=lambda text: Path(text).resolve())
    parser.add_argument("steps", nargs="*", default=list(steps))
    parser.add_argument("--days", type=int, default=30)
    given = parser.parse_args()
    given.scratch.mkdir(parents=True)
    archive = subprocess.run(["git", "archive", given.commit], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(given.scratch / "code", filter="data")
    both = [Checkout(given.scratch / "code", given.scratch / "then"), Checkout(ROOT, given.scratch / "now")]
    print(f"{'':<32}{given.commit:>10}{'now':>10}{'ratio':>8}")
    try:
        for step in given.steps:
            for name, (then, now) in steps[step](both, given):
                print(f"{name:<32}{then:>10,.1f}{now:>10,.1f}{now / then:>8.2f}", flush=True)
    finally:
        for each in both:
            each.run(PROGRAM, "down")


if __name__ == "__main__":
    main()
