"""How well copies are joined, what a flood of look-alikes does to a price, and what a first import takes.

    uv run python -m benchmarks.history DATA_FOLDER

DATA_FOLDER holds `panels/` and `benchmarks/`.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks import mishaps
from forecourt.listings.record import Unit
from forecourt.listings.snapshot import Snapshot
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train
from forecourt.simulation.market import Scenario, simulate
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import
from tests.history.in_memory import derive_history


def copy_quality(snapshots: list[Snapshot], true_car: pd.Series) -> dict[str, float]:
    """`true_car` is by the id in each advert's address."""
    listings = derive_history(snapshots).listings.set_index("key")
    truth = listings["url"].str.rpartition("/")[2].map(true_car)
    joined = listings["car"][listings["car"] != listings.index]
    right = (truth[joined.index].to_numpy() == truth[joined].to_numpy()).sum()
    return {
        "links": len(joined),
        "precision": right / len(joined),
        "recall": right / truth.duplicated().sum(),
    }


def copies(data: Path) -> pd.DataFrame:
    market = simulate(Scenario(seed=100, stock=2_000, days=30, repost_share=0, fleet_share=0.2))
    days, true_car = list(market.snapshots()), market.truth.adverts["car"]
    real = read_import([data / "panels/fi-nettiauto"], ImportOptions("EUR", "km")).snapshots[-14:]
    ids = pd.concat(day.listings["id"] for day in real).unique()
    # Half of the real adverts move to the second site, where a chance likeness could join them wrongly.
    halves = [
        replace(day, site=site, listings=day.listings[day.listings["id"].astype(int) % 2 == odd])
        for day in real
        for odd, site in enumerate(("a.example", "b.example"))
    ]
    shared = mishaps.on_second_site(10, "b.example")(halves[::2])
    trials = {
        "made-up, at branches": (mishaps.at_branches(10, 5)(days), true_car),
        "made-up, on two sites": (mishaps.on_second_site(3, "b.example")(days), true_car),
        "Finland, on two sites": (shared + halves[1::2], pd.Series(ids, ids)),
    }
    return pd.DataFrame({name: copy_quality(*trial) for name, trial in trials.items()}).T


def flood_effects(file: Path, model: str, currency: str, unit: Unit) -> list[float]:
    """In percent, for each of five cars among 500 of one model."""
    days = read_import([file], ImportOptions(currency, unit)).snapshots
    rows = pd.concat(day.listings for day in days).dropna(subset=["year", "mileage", "price"])
    rows = rows[rows["model"] == model].sample(500, random_state=0).reset_index(drop=True)

    def fair_prices(snapshots: list[Snapshot]) -> pd.Series:
        listings = (history := derive_history(snapshots)).listings
        prices = train(listings, history.today, unit)
        return rate(prices, prices.calibration, listings, prices.estimate(listings))["fair_price"].set_axis(
            listings["id"]
        )

    before, effects = fair_prices([replace(days[-1], listings=rows)]), []
    for place, car in enumerate(rows["id"][:5]):
        day = replace(days[-1], listings=pd.concat([rows[place:], rows[:place]], ignore_index=True))
        effects.append(
            round(float(100 * (fair_prices(mishaps.flooded(300, 0.25)([day]))[car] / before[car] - 1)), 1)
        )
    return effects


def import_megabytes(file: Path, rows: int) -> int:
    """The file is resampled, so most of its cars have twins."""
    program = str(Path(sys.executable).with_name("forecourt"))
    with tempfile.TemporaryDirectory() as home:
        sample = (
            pd.read_csv(file).sample(rows, replace=True, random_state=0).assign(id=range(10**6, 10**6 + rows))
        )
        sample.to_csv(resampled := Path(home) / "resampled.csv", index=False)
        settings = {name: value for name, value in os.environ.items() if name != "FORECOURT_DATABASE_URL"}
        settings["FORECOURT_HOME"] = home
        command = [program, "import", str(resampled), "--market", "m", "--currency", "GBP", "--unit", "mi"]
        importing = subprocess.Popen(command, env=settings, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(importing.pid, 0)
        subprocess.run([program, "down"], env=settings, check=True, stderr=subprocess.DEVNULL)
    assert status == 0
    return usage.ru_maxrss // 1024


def main(data: Path) -> None:
    uk, fi = (data / "benchmarks" / name / "train.csv.gz" for name in ("uk", "fi"))
    print(
        "MB for a first import:", {rows: import_megabytes(uk, rows) for rows in (100_000, 200_000, 400_000)}
    )
    print(copies(data).round(3))
    print("A flood moves a Fiesta by", flood_effects(uk, "Fiesta", "GBP", "mi"))
    print("A flood moves an Octavia by", flood_effects(fi, "Octavia", "EUR", "km"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
