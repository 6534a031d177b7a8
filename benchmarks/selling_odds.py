"""How well the odds foretell real exits and cuts, how soon deals go, and whether made-up truth is recovered.

    python -m benchmarks.selling_odds DATA_FOLDER [--only panels|simulated]

DATA_FOLDER holds `panels/` and `benchmarks/score_speed.py`. The panels go through the command line.
"""

import argparse
import io
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from forecourt.liquidity.covariates import PRICE_STEP
from forecourt.liquidity.cox import cox_study
from forecourt.liquidity.curves import median_days, survival_curves
from forecourt.liquidity.spells import spells
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train
from forecourt.simulation.market import UNIT, Scenario, simulate
from tests.history.in_memory import derive_history

# The panel, the cut-off, and the days between the files imported. Each cut-off leaves 30 days on either side.
CUT_OFFS = (
    ("fi-nettiauto", "2026-07-05", 1),
    ("fi-nettiauto", "2026-06-28", 1),
    ("fi-nettiauto", "2026-06-21", 1),
    ("fi-nettiauto", "2026-07-05", 7),
    ("lu-autoscout24", "2026-06-01", 1),
    ("lu-autoscout24", "2026-06-01", 30),
    *(("us-carmax-ev", f"2026-{month:02}-15", 1) for month in (2, 3, 5, 7)),
)


def score_panel(data: Path, panel: str, day: str, every: int, home: Path) -> list[dict]:
    def forecourt(*arguments: str) -> str:
        command = [str(Path(sys.executable).with_name("forecourt")), *arguments]
        settings = os.environ | {"FORECOURT_HOME": str(home)}
        settings.pop("FORECOURT_DATABASE_URL", None)
        return subprocess.run(command, env=settings, stdout=subprocess.PIPE, text=True, check=True).stdout

    folder, listings = str(data / "panels" / panel), home / "listings.csv"
    currency, unit = ("USD", "mi") if panel.startswith("us") else ("EUR", "km")
    ages = {str(file): pd.Timestamp(day) - pd.Timestamp(file.name[:10]) for file in Path(folder).glob("*.gz")}
    files = [file for file, age in ages.items() if age.days % every == 0]
    try:
        forecourt("import", *files, "--market", "m", "--currency", currency, "--unit", unit, "--until", day)
        forecourt("retrain")
        listings.write_text(forecourt("export", "listings", "--format", "csv"))
        deals = pd.read_csv(io.StringIO(forecourt("deals", "--limit", "100", "--format", "csv")), dtype=str)
    finally:
        forecourt("down")
    scorer = [sys.executable, str(data / "benchmarks" / "score_speed.py"), folder, day, str(listings)]
    lines = subprocess.run(scorer, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    last_seen = runpy.run_path(scorer[1])["scored_listings"](folder, pd.Timestamp(day))
    went = last_seen < pd.Timestamp(day) + pd.Timedelta(days=14)
    of_deals = {"of": "first 100 deals", "days": 14, "gone": went[went.index.isin(deals["id"])].mean()}
    of_deals["over the market"] = of_deals["gone"] / went.mean()
    return [
        {"panel": panel, "until": day, "every": every} | scores
        for scores in (*map(json.loads, lines), of_deals)
    ]


def recover(seed: int) -> dict:
    """With day-one stock, missed sightings and an outage, and fair prices from the price model."""
    market = simulate(Scenario(seed=seed, stock=2_000, days=70, missed_share=0.02, outage=range(35, 49)))
    history = derive_history(market.snapshots())
    model = train(history.listings, history.today, UNIT)
    fair = rate(model, model.calibration, history.listings, model.estimate(history.listings))["fair_price"]
    medians = median_days(survival_curves(spells(history)))
    price = cox_study(history, fair).hazard_ratios.iloc[0]
    effects = {name: np.log(price[name]) / PRICE_STEP for name in ("hazard_ratio", "low", "high")}
    return {
        "seed": seed,
        "true median": market.truth.median_days,
        "median": medians["median"][medians["start_known"]].item(),
        "true effect": market.truth.price_effect,
        "effect": effects.pop("hazard_ratio"),
    } | effects


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("panels", "simulated"))
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    if options.only != "simulated":
        for panel, day, every in CUT_OFFS:
            with tempfile.TemporaryDirectory() as home:
                scores = score_panel(options.data.resolve(), panel, day, every, Path(home))
            print(pd.DataFrame(scores).to_string(index=False), flush=True)
    if options.only != "panels":
        print("Made-up data:")
        print(pd.DataFrame(map(recover, range(options.seeds))).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
