"""Kaplan-Meier curves: the share of cars still on the market after each number of days."""

import numpy as np
import pandas as pd

from forecourt.dictionary import NUMBER, TEXT
from forecourt.liquidity.days import total_at_risk
from forecourt.liquidity.spells import Spells

CURVE_COLUMNS = {
    "group": TEXT,
    "start_known": "bool",
    "day": "int64",
    "at_risk": "int64",
    "gone": "int64",
    "survival": NUMBER,
    "low": NUMBER,
    "high": NUMBER,
}
ALL_CARS = "all cars"
# Standard errors on each side of a 95% interval.
Z_95 = 1.96
# With fewer cars, one exit moves a curve by more than a tenth. It stops there.
MIN_AT_RISK = 10
# A curve must have enough cars at risk by this day, or it would miss the quickest exits.
LATEST_FIRST_DAY = 7


def survival_curves(spells: Spells, groups: pd.Series | None = None) -> pd.DataFrame:
    """CURVE_COLUMNS for each day of each curve, with its 95% band.

    `groups` is indexed like the listings, such as their segments or `first_ratings`. Stock found in place
    has curves of its own, with `start_known` false: their days count from the first sighting.
    """
    cars = spells.cars
    cars = cars.assign(group=ALL_CARS if groups is None else groups.reindex(cars.index))
    curves = [
        _kaplan_meier(its_cars).assign(group=group, start_known=start_known)
        for (group, start_known), its_cars in cars.groupby(["group", "start_known"], observed=True)
    ]
    table = pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()
    return table.reindex(columns=list(CURVE_COLUMNS)).astype(CURVE_COLUMNS)


def median_days(curves: pd.DataFrame) -> pd.DataFrame:
    """For each curve: `group`, `start_known`, `gone`, and `median` from `low` to `high`.

    A figure is unknown where the curve, or that edge of its band, does not come down to a half.
    """
    edges = {"median": "survival", "low": "low", "high": "high"}
    days = curves.assign(**{name: curves["day"].where(curves[edge] <= 0.5) for name, edge in edges.items()})
    figures = {"gone": "sum"} | dict.fromkeys(edges, "min")
    return days.groupby(["group", "start_known"], as_index=False).agg(figures)


def _kaplan_meier(cars: pd.DataFrame) -> pd.DataFrame:
    """Estimate one curve by counting whole days. A general fitter is too slow for the web page's dozen."""
    entry, duration = cars["entry"].to_numpy(int), cars["duration"].to_numpy(int)
    at_risk = total_at_risk(entry, duration)
    gone = np.bincount(duration[cars["gone"]], minlength=len(at_risk))
    enough = at_risk >= MIN_AT_RISK
    first = enough.argmax()
    if not 0 < first <= LATEST_FIRST_DAY:
        return pd.DataFrame({"day": []})
    days = np.arange(first, first + enough[first:].argmin())
    at_risk, gone = at_risk[days], gone[days]
    with np.errstate(divide="ignore", invalid="ignore"):
        survival = np.cumprod(1 - gone / at_risk)
        # Greenwood's variance, on the log-log scale, where the band cannot leave 0 to 1.
        spread = np.nan_to_num(np.sqrt(np.cumsum(gone / at_risk / (at_risk - gone))) / -np.log(survival))
    bands = {"low": survival ** np.exp(Z_95 * spread), "high": survival ** np.exp(-Z_95 * spread)}
    curve = pd.DataFrame({"day": days, "at_risk": at_risk, "gone": gone, "survival": survival} | bands)
    origin = pd.DataFrame([[0, at_risk[0], 0, 1.0, 1.0, 1.0]], columns=curve.columns)
    return pd.concat([origin, curve])
