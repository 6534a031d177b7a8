"""What the statistics share: saying that the data is too thin, sampling, and intervals."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from forecourt.errors import ForecourtError

# Every interval is a 95% one.
ALPHA = 0.05
# No statistic of a market is worth stating from fewer cars.
MIN_CARS = 30
# With fewer, a study of the model would mostly describe its priors.
MIN_MODEL_CARS = 100


def require(holds: object, otherwise: str) -> None:
    """Raise a ForecourtError unless `holds`. The report prints `otherwise` in place of the statistic."""
    if not holds:
        raise ForecourtError(otherwise)


def require_cars(cars: pd.DataFrame, least: int = MIN_CARS) -> None:
    require(len(cars) >= least, f"This needs {least} usable cars, and there are {len(cars)}.")


def some(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """All the rows, or a random sample that is the same on every run."""
    return rows.sample(most, random_state=0).sort_index() if len(rows) > most else rows


def varying(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, table.nunique() > 1]


def percent_change(log_change: ArrayLike) -> np.ndarray:
    return 100 * np.expm1(np.asarray(log_change, dtype=float))


def percent_errors(price: pd.Series, estimate: pd.Series) -> pd.Series:
    """Each car's absolute error, whose mean is the MAPE."""
    return 100 * (estimate / price - 1).abs()


def mean_with_interval(values: pd.Series, name: str) -> dict[str, float]:
    margin = stats.t.isf(ALPHA / 2, len(values) - 1) * values.sem()
    return {name: values.mean(), "low": values.mean() - margin, "high": values.mean() + margin}


def shares_by(groups: pd.Series, holds: pd.Series, name: str) -> pd.DataFrame:
    """For each `group`: its `cars`, and the percentage that `holds`, with Wilson's interval."""
    counts = holds.groupby(groups, observed=True).agg(["size", "sum"])
    low, high = proportion_confint(counts["sum"], counts["size"], ALPHA, method="wilson")
    table = {"cars": counts["size"], name: 100 * counts["sum"] / counts["size"]}
    return pd.DataFrame(table | {"low": 100 * low, "high": 100 * high}).reset_index(names="group")
