"""How much the training cars say about a given car."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.pricing.features import UNSTATED, Features, combine, look_up

# Cars of the same model within this many years count as comparable.
NEAR_YEARS = 2
# How far past every car of its model a car may lie: in years, kilometres and log size.
MARGINS = {"years_old": 2.5, "mileage": 60_000.0, "engine_cc": 0.25, "power_hp": 0.25}
# Below this many cars with it, nothing is known of what a kind of damage costs.
MIN_DAMAGED_CARS = 5
_SERIOUS_DAMAGE = ("heavy_damage",)


@dataclass(frozen=True)
class Evidence:
    # Makes, models, and models by year and by fuel, with the number of cars in each.
    groups: np.ndarray
    counts: np.ndarray
    models: np.ndarray
    # A row for each of `models`, then one for any other; a column for each of MARGINS.
    least: np.ndarray
    most: np.ndarray
    unseen_damage: list[str]

    @classmethod
    def of(cls, cars: Features) -> "Evidence":
        model = cars.labels["model"]
        labels = np.concatenate([cars.labels["make"], model, _by_year(cars), _by_fuel(cars)])
        groups, counts = np.unique(labels[labels != UNSTATED], return_counts=True)
        spans = pd.DataFrame({name: cars.numbers[name] for name in MARGINS}).groupby(model)
        least, most = (
            np.vstack([ends, np.full(len(MARGINS), np.nan)]) for ends in (spans.min(), spans.max())
        )
        unseen = [name for name in _SERIOUS_DAMAGE if cars.numbers[name].sum() < MIN_DAMAGED_CARS]
        return cls(groups, counts, np.unique(model), least, most, unseen)

    def about(self, cars: Features) -> dict[str, np.ndarray]:
        """Counts of like cars, and `outside`: 1 for a car unlike any of its model."""
        model = look_up(self.models, cars.labels["model"])
        values = np.column_stack([cars.numbers[name] for name in MARGINS])
        beyond = np.fmax(self.least[model] - values, values - self.most[model]) > list(MARGINS.values())
        # Low mileage alone is no novelty: the market's curve covers it.
        beyond[:, 1] &= values[:, 1] > self.most[model, 1]
        outside = beyond.any(axis=1)
        outside |= cars.stated("fuel") & (self._count(_by_fuel(cars)) == 0) & self._knows_fuel(cars)
        for name in self.unseen_damage:
            outside |= cars.numbers[name] > 0
        by_year = [self._count(_by_year(cars, gap)) for gap in range(-NEAR_YEARS, NEAR_YEARS + 1)]
        return {
            "make_cars": self._count(cars.labels["make"]),
            "model_cars": self._count(cars.labels["model"]),
            "same_year_cars": by_year[NEAR_YEARS],
            "comparables": np.sum(by_year, axis=0),
            "outside": outside.astype(float),
        }

    def _knows_fuel(self, cars: Features) -> np.ndarray:
        unstated = self._count(combine(cars.labels["model"], np.full(len(cars), UNSTATED + 1)))
        return unstated < self._count(cars.labels["model"]) / 2

    def _count(self, labels: np.ndarray) -> np.ndarray:
        return np.append(self.counts, 0.0)[look_up(self.groups, labels)]


def _by_year(cars: Features, gap: int = 0) -> np.ndarray:
    return combine(cars.labels["model"], (cars.numbers["years_old"] + gap + 0.5).view(np.uint64))


def _by_fuel(cars: Features) -> np.ndarray:
    return combine(cars.labels["model"], cars.labels["fuel"] + np.uint64(1))
