"""Fits the price model's priors, on files and panels that are none of the four benchmarks.

uv run python -m benchmarks.priors DATA_FOLDER
"""

import sys
from pathlib import Path

import forecourt  # noqa: F401  (limits the numeric libraries' threads before they load)
from forecourt.pricing.evidence import Groups

# isort: split
import numpy as np
import pandas as pd
from sklearn.linear_model import GammaRegressor, HuberRegressor

from benchmarks.real_adverts import history_of
from forecourt.history.record import History
from forecourt.listings.record import Unit
from forecourt.pricing.features import FeatureReader
from forecourt.pricing.observations import days_before, observations
from forecourt.pricing.priors import ERROR_SLOPES
from forecourt.pricing.training import train
from forecourt.pricing.uncertainty import error_causes

SETS: dict[str, tuple] = {
    "files/tr-arabalar.csv": ("TRY", "km"),
    "files/us-cars-com.csv": ("USD", "mi"),
    "files/pl-otomoto.csv": ("PLN", "km"),
    "files/de-ebay.csv.gz": ("EUR", "km"),
    "files/es-coches_milanuncios_09_04_2021.csv": ("EUR", "km", {"ano_vehic": "year"}),
    "more-files/us-craigslist.csv": ("USD", "mi"),
    "more-files/pk-pakwheels.csv": ("PKR", "km"),
    "panels/lu-autoscout24": ("EUR", "km"),
    "panels/us-carmax-ev": ("USD", "mi"),
}
# A slope needs so many cars that differ from the rest of their family.
FEWEST_CARS, FEWEST_FAMILIES = 40, 20
# Errors are measured in markets of this size, which have rare models and common ones.
MARKET_CARS, MARKETS = 300, 3


def price_slopes(history: History, unit: Unit) -> pd.Series:
    """Within each family. Mileage is in 100,000 km."""
    cars = observations(history.listings)
    read = FeatureReader.for_market(cars, history.today, unit).read(cars, days_before(history.today, cars))
    engine = "power_hp" if read.stated("power_hp").mean() > 0.5 else "engine_cc"
    facts = pd.DataFrame({name: read.numbers[name] for name in ("age", "heavy_damage", engine)}).assign(
        mileage=read.numbers["mileage"] / 100_000,
        automatic=cars["gearbox"].str.endswith("automatic").to_numpy(float),
        all_wheel=(cars["drive"] == "all_wheel").to_numpy(float),
        diesel=(cars["fuel"] == "diesel").to_numpy(float),
        hybrid=cars["fuel"].isin(["hybrid", "plug_in_hybrid"]).to_numpy(float),
        log_price=np.log(cars["price"].to_numpy()),
    )
    families = facts.groupby(read.labels["model"])
    within = (facts - families.transform("mean")).fillna(0)[read.numbers["classic_age"] == 0]
    log_price = within.pop("log_price")
    within = within.loc[:, (within.abs() > 0.01).sum() >= FEWEST_CARS]
    slopes = pd.Series(HuberRegressor(max_iter=1000).fit(within, log_price).coef_, within.columns)
    if len(means := families.mean().dropna(subset=engine)) >= FEWEST_FAMILIES:
        others = slopes.drop(engine, errors="ignore")
        left = means["log_price"] - means[others.index] @ others
        slopes[f"usual_{engine}"] = np.polyfit(means[engine], left, 1)[0]
    return slopes


def error_slopes(history: History, unit: Unit) -> pd.Series:
    cars, tables = observations(history.listings).assign(first_seen=pd.Timestamp(history.today)), []
    for seed in range(MARKETS):
        market = cars.sample(MARKET_CARS, random_state=seed)
        model = train(market, history.today, unit)
        known, read = model.estimate(market), model.reader.read(market)
        evidence = [
            model.folds[fold].evidence.about(Groups.of(read[row : row + 1]))
            for row, fold in enumerate(model.held_out_by(market))
        ]
        causes = error_causes(dict(pd.concat(map(pd.DataFrame, evidence)).items()) | read.numbers)
        errors = (np.log(market["price"]) - known["log_price"]).abs().clip(1e-3, 1.5).to_numpy()
        tables.append(pd.DataFrame(causes, columns=list(ERROR_SLOPES)).assign(level=errors))
    table = pd.concat(tables)
    errors = table.pop("level")
    table = table.loc[:, (table != table.median()).sum() >= FEWEST_CARS]
    fit = GammaRegressor(alpha=1e-3).fit(table, errors)
    return pd.Series({"usual error": np.exp(fit.intercept_), **dict(zip(table, fit.coef_, strict=True))})


def summary(histories: dict[str, tuple[History, Unit]]) -> str:
    table = pd.DataFrame(
        {name: pd.concat([price_slopes(*of), error_slopes(*of)]) for name, of in histories.items()}
    )
    return table.assign(median=table.median(axis=1), spread=table.std(axis=1)).round(3).to_string(na_rep="")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(
        summary(
            {
                Path(path).name[:8]: (history_of(Path(sys.argv[1], path), *how), how[1])
                for path, how in SETS.items()
            }
        )
    )
