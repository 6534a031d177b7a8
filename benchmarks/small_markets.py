"""Small markets drawn from real adverts, against a plain regression of log price on year and mileage.

    uv run python -m benchmarks.small_markets BENCHMARK_FOLDER [DRAWS]

Each market is drawn from one benchmark's training adverts, and is tested on others: of its model, or of any.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.prices import MARKETS
from benchmarks.real_adverts import history_of
from forecourt.history.record import History
from forecourt.history.same_car import twin_keys
from forecourt.listings.names import model_keys
from forecourt.listings.record import Unit
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train

SIZES = (8, 30, 100, 300)
DRAWS = 12
FEWEST_TESTED, MOST_TESTED = 20, 200
FIGURES = ["mape", "plain_mape", "coverage", "verdicts", "verdict_coverage", "above"]


def draws(
    cars: pd.DataFrame, size: int, mixed: bool, count: int
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """A market and its test cars. Of models with enough cars, each is chosen as often as it is advertised."""
    random, models = np.random.default_rng([size, mixed]), model_keys(cars)
    enough = models[models.map(models.value_counts()) >= size + FEWEST_TESTED].to_numpy()
    for _ in range(count if mixed or len(enough) else 0):
        pool = (cars if mixed else cars[models == random.choice(enough)]).sample(frac=1, random_state=random)
        market, others = pool[:size], pool[size:]
        is_new = ~np.isin(twin_keys(others), twin_keys(market))
        yield market, others[is_new][:MOST_TESTED]


def plain_regression(market: pd.DataFrame, cars: pd.DataFrame) -> np.ndarray:
    """Held within the market's own prices, give or take a half, so that no wild guess flatters us."""
    known, asked = (
        these[["year", "mileage"]] - market[["year", "mileage"]].mean() for these in (market, cars)
    )
    log_price = np.log(market["price"])
    estimate = np.exp(
        log_price.mean() + asked.to_numpy() @ np.linalg.lstsq(known, log_price - log_price.mean())[0]
    )
    return np.clip(estimate, market["price"].min() / 1.5, market["price"].max() * 1.5)


def measure(market: pd.DataFrame, cars: pd.DataFrame, unit: Unit) -> dict[str, float]:
    model = train(market, market["first_seen"].max().date(), unit)
    rated = rate(model, model.calibration, cars, model.estimate(cars))
    return accuracy(cars["price"], rated["fair_price"], rated["low"], rated["high"]) | {
        "plain_mape": accuracy(cars["price"], plain_regression(market, cars))["mape"],
        "verdicts": 100 * rated["doubt"].isna().mean(),
        "verdict_coverage": 100
        * cars["price"].between(rated["low"], rated["high"])[rated["doubt"].isna()].mean(),
        "above": 100 * (cars["price"] > rated["fair_price"]).mean(),
    }


def measure_all(name: str, history: History, unit: Unit, count: int) -> pd.DataFrame:
    # As one page of results shows them: all on one day.
    cars = observations(history.listings).assign(first_seen=pd.Timestamp(history.today))
    return pd.DataFrame(
        {"set": name, "size": size, "models": "mixed" if mixed else "one"} | measure(market, tested, unit)
        for size in SIZES
        for mixed in (False, True)
        for market, tested in draws(cars, size, mixed, count)
    )


def _of_benchmark(folder: Path, name: str, count: int) -> pd.DataFrame:
    currency, unit = MARKETS[name]
    return measure_all(name, history_of(folder / name / "train.csv.gz", currency, unit), unit, count)


def summary(results: pd.DataFrame) -> str:
    """The ratio is that of the mean MAPEs, and its summary a geometric mean."""
    table = results.groupby(["size", "models", "set"])[FIGURES].mean()
    table["ratio"] = table["mape"] / table["plain_mape"]
    means = dict.fromkeys(FIGURES[2:], "mean") | {"ratio": lambda ratios: np.exp(np.log(ratios).mean())}
    parts = (table, table.groupby(["size", "models"]).agg(means))
    return "\n\n".join(part.round(3).to_string() for part in parts)


def main(folder: Path, count: int) -> None:
    with ProcessPoolExecutor(2) as pool:
        parts = [pool.submit(_of_benchmark, folder, name, count) for name in MARKETS]
        print(summary(pd.concat(part.result() for part in parts)))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else DRAWS)
