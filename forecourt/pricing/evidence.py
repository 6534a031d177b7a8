"""How much the training cars say about a given car."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.listings.arrays import UNSTATED, combine, look_up
from forecourt.pricing.features import Features

# Cars of the same model within this many years count as comparable.
NEAR_YEARS = 2
# One step beyond every car of a model: in years, kilometres and log size. More than a step is outside.
STEPS = {"years_old": 2.5, "mileage": 60_000.0, "engine_cc": 0.25, "power_hp": 0.25}
# How many steps a fuel that the model was never seen with, or damage never seen at all, amounts to.
UNSEEN_STEPS = 2.0
# Below this many heavily damaged cars, a market says nothing of what such damage costs.
MIN_DAMAGED_CARS = 5


@dataclass(frozen=True)
class Evidence:
    # Makes, models, and models by year and by fuel, with the number of cars in each.
    groups: np.ndarray
    counts: np.ndarray
    models: np.ndarray
    # A row for each of `models`, then one for any other; a column for each of STEPS.
    least: np.ndarray
    most: np.ndarray
    knows_damage: bool

    @classmethod
    def of(cls, cars: Features) -> "Evidence":
        model, fuel = cars.labels["model"], cars.labels["fuel"]
        labels = np.concatenate([cars.labels["make"], model, _by_year(cars, 0), _by_fuel(model, fuel)])
        groups, counts = np.unique(labels[labels != UNSTATED], return_counts=True)
        spans = pd.DataFrame({name: cars.numbers[name] for name in STEPS}).groupby(model)
        # A low mileage is no novelty: the market's curve covers it.
        ends = (spans.min().assign(mileage=0), spans.max())
        least, most = (np.vstack([end, np.full(len(STEPS), np.nan)]) for end in ends)
        knows_damage = bool(cars.numbers["heavy_damage"].sum() >= MIN_DAMAGED_CARS)
        return cls(groups, counts, np.unique(model), least, most, knows_damage)

    def about(self, cars: Features) -> dict[str, np.ndarray]:
        """Counts of like cars, and how many steps the car lies beyond all of its model."""
        model_cars, steps = self._count(cars.labels["model"]), self._steps_beyond(cars)
        by_year = [self._count(_by_year(cars, gap)) for gap in range(-NEAR_YEARS, NEAR_YEARS + 1)]
        return {
            "make_cars": self._count(cars.labels["make"]),
            "model_cars": model_cars,
            "same_year_cars": by_year[NEAR_YEARS],
            "comparables": np.sum(by_year, axis=0),
            "steps_beyond": steps,
            "outside": (steps > 1).astype(float),
        }

    def _steps_beyond(self, cars: Features) -> np.ndarray:
        model, fuel = cars.labels["model"], cars.labels["fuel"]
        place = look_up(self.models, model)
        values = np.column_stack([cars.numbers[name] for name in STEPS])
        steps = np.fmax(self.least[place] - values, values - self.most[place]) / list(STEPS.values())
        knows_fuel = self._count(_by_fuel(model, np.zeros_like(fuel))) < self._count(model) / 2
        unseen = knows_fuel & cars.stated("fuel") & (self._count(_by_fuel(model, fuel)) == 0)
        unseen |= (cars.numbers["heavy_damage"] > 0) & (not self.knows_damage)
        return np.fmax(np.fmax.reduce(steps, axis=1), UNSEEN_STEPS * unseen)

    def _count(self, labels: np.ndarray) -> np.ndarray:
        places = look_up(self.groups, labels)
        return np.where(places >= 0, self.counts[places], 0.0) if len(self.groups) else np.zeros(len(labels))


def _by_year(cars: Features, gap: int) -> np.ndarray:
    # The half keeps a new car's bits from reading as unstated.
    return combine(cars.labels["model"], (cars.numbers["years_old"] + gap + 0.5).view(np.uint64))


def _by_fuel(model: np.ndarray, fuel: np.ndarray) -> np.ndarray:
    """Cars that state no fuel make a group too."""
    return combine(model, fuel + np.uint64(1))
