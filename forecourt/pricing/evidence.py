"""How much the training cars say about a given car."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.listings.arrays import UNSTATED, combine, item_hash, look_up
from forecourt.pricing.features import Features

# Cars of the same model within this many years count as comparable.
NEAR_YEARS = 2
# One step beyond every car of a model: in years, kilometres and log size. More than a step is outside
# a well-known model.
STEPS = {"years_old": 2.5, "mileage": 60_000.0, "engine_cc": 0.25, "power_hp": 0.25}
# How many steps a fuel that the model was never seen with amounts to.
UNSEEN_FUEL_STEPS = 2.0
# A few cars span little of their model, so the next may lie this many more steps beyond, over their number.
# No car may lie further than the last.
STEPS_OF_ONE_CAR, MOST_STEPS = 5.0, 3.5
# Where a model's adverts state only one of size and power, it bounds the other. Where they state neither,
# these do, since they are more than an ordinary car has.
MOST_HP_PER_CC, LEAST_HP_PER_CC = 0.11, 0.045
MOST_CC, MOST_HP = 6_500, 500
# Below this many heavily damaged cars, a market says nothing of what such damage costs.
MIN_DAMAGED_CARS = 5
_ANY_BADGE = np.uint64(2)


@dataclass(frozen=True)
class Evidence:
    # Makes, models, and models by year, fuel, badge and sporting version, with the number of cars in each.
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
        kinds = (_by_year(cars, 0), _by_fuel(model, fuel), combine(model, cars.labels["sporting"]))
        badge = cars.labels["badge"]
        badges = (combine(model, badge), combine(model, (badge != UNSTATED) * _ANY_BADGE))
        labels = np.concatenate([cars.labels["make"], model, *kinds, *badges])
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
        allowed = np.minimum(1 + STEPS_OF_ONE_CAR / np.maximum(model_cars, 1), MOST_STEPS)
        by_year = [self._count(_by_year(cars, gap)) for gap in range(-NEAR_YEARS, NEAR_YEARS + 1)]
        return {
            "make_cars": self._count(cars.labels["make"]),
            "model_cars": model_cars,
            "same_year_cars": by_year[NEAR_YEARS],
            "comparables": np.minimum(np.sum(by_year, axis=0), self._of_badge(cars)),
            "steps_beyond": steps,
            "outside": (steps > allowed).astype(float),
            "odd_version": self._has_unseen_version(cars).astype(float),
        }

    def _steps_beyond(self, cars: Features) -> np.ndarray:
        model, fuel = cars.labels["model"], cars.labels["fuel"]
        place = look_up(self.models, model)
        values = np.column_stack([cars.numbers[name] for name in STEPS])
        steps = np.fmax(self.least[place] - values, values - _bounded(self.most)[place]) / list(
            STEPS.values()
        )

        def fuelled(word: str) -> np.ndarray:
            return self._count(_by_fuel(model, np.full_like(fuel, item_hash(word))))

        knows_fuel = cars.stated("fuel") & (fuelled("") < self._count(model) / 2)
        other_fuel = knows_fuel & (self._count(_by_fuel(model, fuel)) == 0)
        # However rare the model, a battery car says nothing of a petrol one, nor a sound one of a wreck.
        is_electric = (fuel == item_hash("electric")) | (fuelled("electric") > self._count(model) / 2)
        unlike = (other_fuel & is_electric) | ((cars.numbers["heavy_damage"] > 0) & (not self.knows_damage))
        least = np.select([unlike, other_fuel], [MOST_STEPS + 1, UNSEEN_FUEL_STEPS])
        return np.fmax(np.fmax.reduce(steps, axis=1), least)

    def _of_badge(self, cars: Features) -> np.ndarray:
        """Where most of a family's cars have a badge, a 340 is like no more cars than there are 340s."""
        model, badge = cars.labels["model"], cars.labels["badge"]
        is_told = self._count(combine(model, np.full_like(model, _ANY_BADGE))) > self._count(model) / 2
        return np.where(is_told & (badge != UNSTATED), self._count(combine(model, badge)), np.inf)

    def _has_unseen_version(self, cars: Features) -> np.ndarray:
        """A GTI where no advert names one, and no power tells it from the others."""
        model, version = cars.labels["model"], cars.labels["sporting"]
        knows_power = ~np.isnan(self.most[look_up(self.models, model), list(STEPS).index("power_hp")])
        is_unseen = (version != UNSTATED) & (self._count(combine(model, version)) == 0)
        return is_unseen & ~(knows_power & cars.stated("power_hp"))

    def _count(self, labels: np.ndarray) -> np.ndarray:
        places = look_up(self.groups, labels)
        return np.where(places >= 0, self.counts[places], 0.0) if len(self.groups) else np.zeros(len(labels))


def _bounded(most: np.ndarray) -> np.ndarray:
    *wear, size, power = most.T
    sizes = np.nan_to_num(power - np.log(LEAST_HP_PER_CC), nan=np.log(MOST_CC))
    powers = np.nan_to_num(size + np.log(MOST_HP_PER_CC), nan=np.log(MOST_HP))
    return np.column_stack(
        [*wear, np.where(np.isnan(size), sizes, size), np.where(np.isnan(power), powers, power)]
    )


def _by_year(cars: Features, gap: int) -> np.ndarray:
    # The half keeps a new car's bits from reading as unstated.
    return combine(cars.labels["model"], (cars.numbers["years_old"] + gap + 0.5).view(np.uint64))


def _by_fuel(model: np.ndarray, fuel: np.ndarray) -> np.ndarray:
    """Cars that state no fuel make a group too."""
    return combine(model, fuel + np.uint64(1))
