"""Price accuracy on frozen splits of real adverts, through the command line, beside two baselines.

    uv run python -m benchmarks.prices FOLDER [NAME...]

FOLDER holds `peers.jsonl` and, for each benchmark, `NAME/train.csv.gz` and `NAME/test.csv.gz`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import pandas as pd

from forecourt.listings.record import COLUMNS, EXTRA, with_all_columns
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.baselines import comparable_median, recipe

MARKETS = {"uk": ("GBP", "mi"), "tr": ("TRY", "km"), "hu": ("HUF", "km"), "fi": ("EUR", "km")}
ESSENTIALS = ["id", "make", "model", "year", "mileage"]
ANSWERS = ["fair_price", "low", "high"]
# Coverage is checked in each quartile of the estimate, and for cars with few of their model and year.
FEW_COMPARABLES = 5
SMALLEST_GROUP = 100


def run(home: Path, *arguments: object) -> tuple[float, float]:
    """One command, with its output in `home/out`. Gives its CPU seconds and its peak memory in GB."""
    command = [Path(sys.executable).with_name("forecourt"), *map(str, arguments)]
    environment = {name: value for name, value in os.environ.items() if name != "FORECOURT_DATABASE_URL"}
    with (home / "out").open("wb") as out:
        process = subprocess.Popen(
            command, stdout=out, env=environment | {"FORECOURT_HOME": str(home / "data")}
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"forecourt {arguments[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def value(home: Path, name: str, cars: pd.DataFrame) -> pd.DataFrame:
    cars.to_csv(home / "cars.csv", index=False, float_format="%.10g")
    run(home, "value", "--market", name, "--file", home / "cars.csv", "--format", "csv")
    answers = pd.read_csv(home / "out", low_memory=False)[[*ANSWERS, "doubt"]]
    if answers[ANSWERS].isna().any(axis=None):
        sys.exit(f"some {name} adverts have no estimate or no range")
    return answers


def figures(train: pd.DataFrame, test: pd.DataFrame, answers: pd.DataFrame) -> dict[str, float]:
    measured = accuracy(test["price"], *(answers[name] for name in ANSWERS if name in answers))
    if "low" not in answers:
        return measured
    kind = ["make", "model", "year"]
    alike = test.join(train.groupby(kind).size().rename("alike"), on=kind)["alike"].fillna(0)
    quartile = pd.qcut(answers["fair_price"].rank(method="first"), 4, labels=False)
    groups = [*(quartile == number for number in range(4)), alike < FEW_COMPARABLES]
    inside = test["price"].between(answers["low"], answers["high"])
    worst = min((inside[group].mean() for group in groups if group.sum() >= SMALLEST_GROUP), default=None)
    return measured if worst is None else measured | {"worst_group": 100 * worst}


def as_listings(adverts: pd.DataFrame) -> pd.DataFrame:
    return with_all_columns(adverts.rename(columns=lambda name: name if name in COLUMNS else EXTRA + name))


def measure(folder: Path, name: str) -> dict[str, dict[str, float]]:
    train, test = (
        pd.read_csv(folder / name / f"{part}.csv.gz", dtype={"id": str}) for part in ("train", "test")
    )
    currency, unit = MARKETS[name]
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        try:
            run(
                home,
                "import",
                folder / name / "train.csv.gz",
                "--market",
                name,
                "--currency",
                currency,
                "--unit",
                unit,
            )
            seconds, memory = run(home, "retrain", "--market", name)
            ours, bare = (value(home, name, cars) for cars in (test.drop(columns="price"), test[ESSENTIALS]))
        finally:
            run(home, "down")

    known, asked = (as_listings(adverts.drop(columns="date")) for adverts in (train, test))
    started = time.process_time()
    theirs = recipe(known, asked)
    recipe_seconds = time.process_time() - started
    answers = {
        "comparable median": comparable_median(known, asked).to_frame(),
        "recipe": theirs,
        "Forecourt": ours,
    }
    rows = {method: figures(train, test, answer) for method, answer in answers.items()}
    rows["recipe"] |= {"cpu_seconds": recipe_seconds}
    rows["Forecourt"] |= {"cpu_seconds": seconds, "peak_gb": memory}
    has_verdict = ours["doubt"].isna()
    rows["Forecourt, with a verdict"] = figures(train, test[has_verdict], ours[has_verdict])
    rows["Forecourt, four fields"] = figures(train, test, bare)
    if (fiestas := test["model"] == "Fiesta").sum() >= SMALLEST_GROUP:
        rows |= {
            f"{method}, Fiestas": figures(train, test[fiestas], answer[fiestas])
            for method, answer in answers.items()
        }
    return rows


def main(folder: Path, names: list[str]) -> None:
    rows = {(name, method): row for name in names for method, row in measure(folder, name).items()}
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(table.round(2).to_string(na_rep=""))
    peers = pd.read_json(folder / "peers.jsonl", lines=True)
    ours = table.xs("Forecourt", level=1)
    bars = {
        "MAPE over the best peer's": ours["mape"] / peers.groupby("benchmark")["mape"].min(),
        "Interval score over the published recipe's": ours["interval_score"]
        / peers[peers["peer"] == "report_recipe"].set_index("benchmark")["interval_score"],
        "CPU time of `retrain` over the recipe's": ours["cpu_seconds"]
        / table.xs("recipe", level=1)["cpu_seconds"],
    }
    for title, ratios in bars.items():
        each = ", ".join(f"{name} {ratios[name]:.3f}" for name in names)
        print(f"{title}: {each}; geometric mean {geometric_mean(ratios[names]):.3f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or list(MARKETS))
