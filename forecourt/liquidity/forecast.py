"""The chance that a car is gone by each coming day, at any price."""

from dataclasses import dataclass, replace

import numpy as np

from forecourt.liquidity import landmarks
from forecourt.liquidity.boosting import Chance
from forecourt.liquidity.landmarks import STEPS, Landmarks, ahead, days_to_expiry, with_expiry
from forecourt.listings.arrays import Cars, Columns, take

_STEP_DAYS = np.diff(STEPS, append=np.inf)
_HALF_GONE = np.log(2)


@dataclass(frozen=True)
class Forecaster:
    """Two risks compete for an advert: demand for its car, and the site's expiry."""

    demand: Chance
    expiry: Chance | None
    expiry_ages: list[int]

    @classmethod
    def fit(
        cls, past: Landmarks, expiry_ages: tuple[int, ...], until: int, folds: int
    ) -> "Forecaster | None":
        demand = Chance.fit(landmarks.demand_trials(past), folds)
        expiry = Chance.fit(landmarks.expiry_trials(past, expiry_ages, until), folds)
        return cls(demand, expiry, list(expiry_ages)) if demand else None

    def forecast(self, cars: Cars, days: np.ndarray, columns: Columns) -> "Forecast":
        rows, steps = np.divmod(np.arange(len(cars) * len(STEPS)), len(STEPS))
        demand = self.demand.scores(ahead(columns, rows, steps)).reshape(-1, len(STEPS))
        wait, expiry = days_to_expiry(cars, days, tuple(self.expiry_ages)), np.full(len(cars), -np.inf)
        if self.expiry:
            due = wait <= STEPS[-1]
            expiry[due] = self.expiry.scores(take(with_expiry(columns, wait), due))
        return Forecast(self, demand, expiry, wait)


@dataclass(frozen=True)
class Forecast:
    """Some cars' odds at any price. The methods take `gap`, the log of each car's price-to-value."""

    forecaster: Forecaster
    # Log odds apart from the price: of a day's exit at each of STEPS, and of the expiry in `wait` days.
    demand: np.ndarray
    expiry: np.ndarray
    wait: np.ndarray

    def covers(self, gap: np.ndarray) -> np.ndarray:
        """Whether the odds were learnt from such prices."""
        lowest, highest = self.forecaster.demand.span
        return (gap >= lowest) & (gap <= highest)

    def gone_within(self, days: int, gap: np.ndarray) -> np.ndarray:
        """The chance that the advert is gone, for whatever reason."""
        demand = (self._daily(gap) * np.clip(days - STEPS, 0, _STEP_DAYS)).sum(axis=1)
        return -np.expm1(-demand - np.where(self.wait <= days, self._expiry_hazard(gap), 0))

    def median_days(self, gap: np.ndarray) -> np.ndarray:
        """Return the days until `gone_within` reaches a half."""
        with_expiry = self._days_until(gap, _HALF_GONE - self._expiry_hazard(gap))
        return np.minimum(self._days_until(gap), np.maximum(with_expiry, self.wait))

    def days_to_buyer(self, gap: np.ndarray) -> np.ndarray:
        """Return the mean wait for a buyer, assuming that an expired advert is renewed.

        It is that of a constant hazard with the same median.
        """
        return self._days_until(gap) / _HALF_GONE

    def expiry_chance(self, gap: np.ndarray) -> np.ndarray:
        """The chance that an advert that lasts for `wait` days then expires."""
        return -np.expm1(-self._expiry_hazard(gap) * np.ones(len(gap)))

    def quickened(self, log_factor: np.ndarray | float) -> "Forecast":
        """Return a copy with each car's daily odds of going multiplied by exp(`log_factor`)."""
        return replace(self, demand=self.demand + np.reshape(log_factor, (-1, 1)))

    def _days_until(self, gap: np.ndarray, hazard: np.ndarray | float = _HALF_GONE) -> np.ndarray:
        """Return the days until demand alone reaches this cumulative hazard: by default, the median."""
        daily = self._daily(gap)
        before = np.cumsum(daily[:, :-1] * _STEP_DAYS[:-1], axis=1)
        wanting = np.reshape(hazard, (-1, 1)) - np.column_stack([np.zeros(len(daily)), before])
        return np.clip(wanting / daily, 0, _STEP_DAYS).sum(axis=1)

    def _expiry_hazard(self, gap: np.ndarray) -> np.ndarray | float:
        return self.forecaster.expiry.hazard(self.expiry, gap) if self.forecaster.expiry else 0.0

    def _daily(self, gap: np.ndarray) -> np.ndarray:
        return self.forecaster.demand.hazard(self.demand, gap[:, None])
