"""Where the market stands on a day, and how far asking prices stray from the estimates."""

import datetime as dt
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from forecourt.pricing.uncertainty import largest_believed

RECENT_DAYS = 28
# The share of new adverts' first prices that lies below each edge. `low` and `high` bound the range. The
# others are the edges between ratings.
EDGES = {
    "suspicious": 0.01,
    "low": 0.05,
    "great": 0.10,
    "good": 0.30,
    "fair": 0.70,
    "overpriced": 0.90,
    "high": 0.95,
}
# The prior for a small market: quantiles of Student's t with 4 degrees of freedom, in mean absolute errors.
USUAL_QUANTILES = dict(zip(EDGES, (-3.75, -2.13, -1.53, -0.57, 0.57, 1.53, 2.13), strict=True))
# That prior weighs as much as this many cars.
USUAL_QUANTILE_CARS = 20
# Candidate sizes for the level's daily step in log price, from a calm market to a crisis, each with its prior
# probability.
DAILY_STEPS = {0.0005: 0.6, 0.0015: 0.3, 0.005: 0.08, 0.015: 0.02}
# Candidate sizes for the noise that one day's mix of sellers adds to that day's prices. It is small where
# sellers are many, and large where a few dealers post in batches.
DAILY_MIXES = (0.005, 0.025)
# The prior standard deviation of a steady trend in the level, in log price a day.
DAILY_TREND = 0.0002
# The standard error of the level on the training day, in log price.
TRAINED_LEVEL_ERROR = 0.01
# The median of n prices has a standard error of this many mean absolute errors, divided by sqrt(n).
MEDIAN_ERROR = 1.35


@dataclass(frozen=True)
class Calibration:
    day: dt.date
    # Added to the model's log prices.
    level: float
    # For each of EDGES, its distance from the estimate, in units of the car's own `scale`.
    quantiles: dict[str, float]
    # The number of listings that the calibration was estimated from.
    cars: int
    # How much wider the quantiles are than cross-validation found them.
    stretch: float = 1.0

    def stretched(self, stretch: float) -> "Calibration":
        quantiles = {edge: quantile * stretch / self.stretch for edge, quantile in self.quantiles.items()}
        return replace(self, quantiles=quantiles, stretch=stretch)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"day": self.day.isoformat()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Calibration":
        return replace(cls(**stored), day=dt.date.fromisoformat(stored["day"]))


class Errors(NamedTuple):
    """The log ratios of asking prices to estimates, from models that never saw those cars."""

    days_ago: np.ndarray
    log_ratio: np.ndarray
    scale: np.ndarray
    weight: np.ndarray

    def where(self, rows: np.ndarray) -> "Errors":
        return Errors(*(values[rows] for values in self))


def calibrate(standard_errors: np.ndarray, recent: Errors, today: dt.date) -> Calibration:
    """Calibrate a new model: find its conformal quantiles and today's level.

    `standard_errors` are the out-of-fold errors, each divided by its car's scale.
    """
    cars = len(standard_errors)
    quantiles = dict(USUAL_QUANTILES)
    if cars:
        # The (n + 1) rule gives a finite sample its promised coverage.
        centred, limit = standard_errors - np.median(standard_errors), largest_believed(cars)
        seen = np.quantile(centred.clip(-limit, limit), list(EDGES.values()), method="weibull")
        trust = cars / (cars + USUAL_QUANTILE_CARS)
        blended = trust * seen + (1 - trust) * np.array(list(quantiles.values()))
        quantiles = dict(zip(EDGES, blended.tolist(), strict=True))
    level = follow_level(recent, RECENT_DAYS)[0] if len(recent.weight) else 0.0
    return Calibration(today, level, quantiles, cars)


def follow_level(errors: Errors, anchor_days_ago: int) -> tuple[float, dict[float, float]]:
    """Track the market's level from the daily medians of the errors.

    The level is a random walk that was zero `anchor_days_ago`. It is filtered once for each pair of
    DAILY_STEPS and DAILY_MIXES, and the paths are averaged by how well each explains the medians. So the
    level moves fast where one day's prices agree with the next's, and slowly where they do not.

    Returns today's level, and each day's level as predicted from the days before it. The latter is keyed by
    days ago, earliest day first.
    """
    days = np.unique(errors.days_ago)[::-1]
    medians, variances = np.array([_day_median(errors, errors.days_ago == day) for day in days]).T
    elapsed = np.maximum(anchor_days_ago - np.append(days, 0), 0)
    fixed = TRAINED_LEVEL_ERROR**2 + DAILY_TREND**2 * np.outer(elapsed, elapsed)
    paths, log_odds = [], []
    for (step, odds), mix in product(DAILY_STEPS.items(), DAILY_MIXES):
        # Today is one more day, whose median is never looked at.
        noise = np.diag([*(variances + mix**2), 1])
        root = np.linalg.cholesky(fixed + step**2 * np.minimum.outer(elapsed, elapsed) + noise)
        surprises = np.linalg.solve(root[:-1, :-1], medians)
        paths.append(np.tril(root, -1)[:, :-1] @ surprises)
        log_odds.append(np.cumsum([np.log(odds), *(-(surprises**2) / 2 - np.log(np.diag(root)[:-1]))]))
    path = np.average(paths, axis=0, weights=np.exp(log_odds - np.max(log_odds, axis=0)))
    return float(path[-1]), dict(zip(days.tolist(), path.tolist(), strict=False))


def _day_median(errors: Errors, on_day: np.ndarray) -> tuple[float, float]:
    """Return one day's median error and its variance, which grows if the prices scatter unusually."""
    ratio, scale, weight = errors.log_ratio[on_day], errors.scale[on_day], errors.weight[on_day]
    median = _quantile(ratio, 0.5, weight / scale)
    scatter = max(np.average(np.abs(ratio - median) / scale, weights=weight), 1.0)
    return median, (MEDIAN_ERROR * scatter) ** 2 / (weight / scale**2).sum()


def _quantile(values: np.ndarray, share: float, weights: np.ndarray) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))
