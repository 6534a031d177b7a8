"""The constant-quality price index: what the same kind of car, at the same age, was offered for."""

import numpy as np
import pandas as pd

from forecourt.listings.arrays import hashes
from forecourt.listings.record import DAY, NUMBER, Unit
from forecourt.pricing.features import FeatureReader
from forecourt.pricing.observations import days_before, found_in_place, observations
from forecourt.pricing.ridge import Ridge
from forecourt.pricing.terms import choose_terms, design, index_days

INDEX_COLUMNS = {"date": DAY, "index": NUMBER, "low": NUMBER, "high": NUMBER, "n": "int64"}
# More cars would add time and no visible precision.
MAX_CARS = 60_000
# Standard errors on each side of a 90% interval.
MARGIN = 1.645


def price_index(listings: pd.DataFrame, unit: Unit = "km") -> pd.DataFrame:
    """A point a week, 100 at the first, with its 90% interval and the cars first seen nearest to it."""
    cars = observations(listings)
    if cars.empty:
        return pd.DataFrame(columns=list(INDEX_COLUMNS)).astype(INDEX_COLUMNS)
    last = cars["first_seen"].max()
    days_ago = days_before(last.date(), cars)
    points = np.minimum(index_days(days_ago), days_ago.max())
    counts = np.bincount(
        np.rint(np.interp(days_ago, points, range(len(points)))).astype(int), minlength=len(points)
    )
    level, error = _log_levels(cars, days_ago, points, unit) if len(points) > 1 else np.zeros((2, 1))
    index = {
        "date": last - pd.to_timedelta(points, "D"),
        "index": 100 * np.exp(level),
        "low": 100 * np.exp(level - MARGIN * error),
        "high": 100 * np.exp(level + MARGIN * error),
        "n": counts,
    }
    return pd.DataFrame(index)[::-1].reset_index(drop=True).astype(INDEX_COLUMNS)


def _log_levels(
    cars: pd.DataFrame, days_ago: np.ndarray, points: np.ndarray, unit: Unit
) -> tuple[np.ndarray, np.ndarray]:
    """The day terms of the hedonic regression, less their value on the first day, and the error of that."""
    some = np.argsort(hashes(cars, "key", str))[:MAX_CARS]
    reader = FeatureReader.for_market(cars, cars["first_seen"].max().date(), unit)
    features = reader.read(cars.iloc[some], days_ago[some], found_in_place(cars)[some])
    ridge = Ridge.learn(choose_terms(features), features, np.log(cars["price"].to_numpy()[some]))
    factors = ridge.factorise()

    one_car = features[np.zeros(len(points), dtype=int)]
    one_car.numbers["days_ago"] = points
    rows = design(ridge.terms, one_car).toarray()
    changes = rows - rows[-1]
    variances = ridge.noise**2 * (changes * factors.solve(changes.T).T).sum(axis=1)
    return changes @ ridge.solve(factors), np.sqrt(variances)
