"""The whole market's pace on past days, so that a slow week is not blamed on the cars that met it.

In a short history the lessons that look furthest ahead all fall in its last weeks. Without this, a holiday
there would read as cars going ever more slowly.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

WEEK = 7
# A week's pace leans on the usual one, which counts as this many exits.
PRIOR_EXITS = 30


@dataclass(frozen=True)
class MarketClock:
    """Runs fast in weeks when many cars go, and at one day a day on average."""

    days: np.ndarray
    readings: np.ndarray

    @classmethod
    def of(cls, cars: pd.DataFrame, days: np.ndarray, weights: np.ndarray) -> "MarketClock":
        """From cars' `entry`, `car_end` and `gone`. `weights` say how much each of `days` counts as usual."""
        edges = np.append(days, days[-1] + 1)
        exposure = np.diff(_days_since(cars["entry"], edges) - _days_since(cars["car_end"], edges))
        exits = np.diff(np.searchsorted(np.sort(cars["car_end"][cars["gone"]]), edges, side="right"))
        usual = weights @ exits / max(weights @ exposure, 1)
        pace = (_weekly(exits) + PRIOR_EXITS) / (usual * _weekly(exposure) + PRIOR_EXITS)
        return cls(edges, np.append(0, np.cumsum(pace)))

    def between(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.interp(end, self.days, self.readings) - np.interp(start, self.days, self.readings)


def _days_since(events: pd.Series, days: np.ndarray) -> np.ndarray:
    """For each day, the sum of the days that have passed since each earlier event."""
    ordered = np.sort(events)
    earlier = np.searchsorted(ordered, days)
    return earlier * days - np.append(0, np.cumsum(ordered))[earlier]


def _weekly(daily: np.ndarray) -> np.ndarray:
    return pd.Series(daily).rolling(WEEK, center=True, min_periods=1).sum().to_numpy()
