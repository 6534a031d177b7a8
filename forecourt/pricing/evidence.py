"""How much the training cars say about a given car."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecourt.listings.arrays import UNSTATED, Columns, combine, item_hash, look_up
from forecourt.pricing.features import PriceFeatures

# Cars of the same model within this many years count as comparable.
NEAR_YEARS = 2
# How far a car lies beyond the training cars of its model is counted in steps of these sizes: years,
# kilometres and log ratios. A car more than about one step beyond a common model gets no verdict.
STEPS = {"years_old": 2.5, "mileage": 60_000.0, "engine_cc": 0.25, "power_hp": 0.25}
# How many steps a fuel that the model was never seen with amounts to.
UNSEEN_FUEL_STEPS = 2.0
# A few cars cover little of their model's real range, so more steps are allowed: 1 + 5 / cars, up to 3.5.
# That is 2 steps for a model with 5 cars, and 1.05 for one with 100.
STEPS_OF_ONE_CAR, MOST_STEPS = 5.0, 3.5
# If a model's adverts state only engine size or only power, these ratios give a bound for the other.
MOST_HP_PER_CC, LEAST_HP_PER_CC = 0.11, 0.045
# If they state neither, these are the bounds. No ordinary car has more.
MOST_CC, MOST_HP = 6_500, 500
# Below this many heavily damaged cars, a market says nothing of what such damage costs.
MIN_DAMAGED_CARS = 5
_ANY_BADGE = np.uint64(2)
_NEAR_YEAR_GROUPS = {f"year {gap:+}": gap for gap in range(-NEAR_YEARS, NEAR_YEARS + 1)}


@dataclass(frozen=True)
class Groups:
    """The groups that some cars are in. Each fold counts its own training cars in them."""

    cars: PriceFeatures
    # The name of each row of `labels`, which has a column for each car.
    names: list[str]
    labels: np.ndarray
    # A row for each car, and a column for each of STEPS.
    figures: np.ndarray

    @classmethod
    def of(cls, cars: PriceFeatures) -> "Groups":
        model, fuel = cars.labels["model"], cars.labels["fuel"]
        labels = {
            "make": cars.labels["make"],
            "model": model,
            "its fuel": _by_fuel(model, fuel),
            "no fuel": _by_fuel(model, np.zeros_like(fuel)),
            "electric": _by_fuel(model, np.full_like(fuel, item_hash("electric"))),
            "its badge": combine(model, cars.labels["badge"]),
            "any badge": combine(model, np.full_like(model, _ANY_BADGE)),
            "its sporting word": combine(model, cars.labels["sporting"]),
            **{name: _by_year(cars, gap) for name, gap in _NEAR_YEAR_GROUPS.items()},
        }
        figures = np.array([cars.numbers[name] for name in STEPS]).T
        return cls(cars, list(labels), np.array(list(labels.values())), figures)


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
    def of(cls, cars: PriceFeatures) -> "Evidence":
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

    def about(self, groups: Groups) -> Columns:
        """Return each car's counts of similar training cars, and how far it lies beyond its model's."""
        cars, places = groups.cars, look_up(self.groups, groups.labels)
        counts = dict(zip(groups.names, np.where(places >= 0, self.counts[places], 0.0), strict=True))
        model = look_up(self.models, cars.labels["model"])
        beyond = np.fmax(self.least[model] - groups.figures, groups.figures - self._bounded_most[model])
        steps = np.fmax.reduce(beyond / list(STEPS.values()), axis=1)
        steps = np.fmax(steps, self._steps_of_unseen_kind(cars, counts))
        allowed = np.minimum(1 + STEPS_OF_ONE_CAR / np.maximum(counts["model"], 1), MOST_STEPS)

        # Where most of a family's cars have a badge, a 340 is like no more cars than there are 340s.
        goes_by_badge = (counts["any badge"] > counts["model"] / 2) & cars.stated("badge")
        of_near_years = sum(counts[name] for name in _NEAR_YEAR_GROUPS)
        comparables = np.minimum(of_near_years, np.where(goes_by_badge, counts["its badge"], np.inf))
        # Nor is an RS3 like more cars than there are RS3s.
        comparables = np.fmin(
            comparables, np.where(cars.stated("sporting"), counts["its sporting word"], np.nan)
        )

        # A GTI is unknown where no advert names one, unless its power tells it from the others.
        knows_power = ~np.isnan(self.most[model, list(STEPS).index("power_hp")]) & cars.stated("power_hp")
        odd_version = cars.stated("sporting") & (counts["its sporting word"] == 0) & ~knows_power
        return {
            "make_cars": counts["make"],
            "model_cars": counts["model"],
            "same_year_cars": counts["year +0"],
            "comparables": comparables,
            "steps_beyond": steps,
            "outside": (steps > allowed).astype(float),
            "odd_version": odd_version.astype(float),
        }

    def older_cars(self, cars: PriceFeatures, years: int) -> np.ndarray:
        """Count the training cars of each car's model that are exactly `years` older."""
        places = look_up(self.groups, _by_year(cars, years))
        return np.where(places >= 0, self.counts[places], 0)

    def _steps_of_unseen_kind(self, cars: PriceFeatures, counts: Columns) -> np.ndarray:
        """Return the steps charged for a fuel new to the model, or for heavy damage new to the market."""
        half = counts["model"] / 2
        other_fuel = cars.stated("fuel") & (counts["no fuel"] < half) & (counts["its fuel"] == 0)
        # However rare the model, a battery car says nothing of a petrol one, nor a sound one of a wreck.
        is_electric = (cars.labels["fuel"] == item_hash("electric")) | (counts["electric"] > half)
        unlike = (other_fuel & is_electric) | ((cars.numbers["heavy_damage"] > 0) & (not self.knows_damage))
        return np.where(unlike, MOST_STEPS + 1, UNSEEN_FUEL_STEPS * other_fuel)

    @cached_property
    def _bounded_most(self) -> np.ndarray:
        return _with_engine_bounds(self.most)


def _with_engine_bounds(most: np.ndarray) -> np.ndarray:
    *wear, size, power = most.T
    sizes = np.nan_to_num(power - np.log(LEAST_HP_PER_CC), nan=np.log(MOST_CC))
    powers = np.nan_to_num(size + np.log(MOST_HP_PER_CC), nan=np.log(MOST_HP))
    return np.column_stack(
        [*wear, np.where(np.isnan(size), sizes, size), np.where(np.isnan(power), powers, power)]
    )


def _by_year(cars: PriceFeatures, gap: int) -> np.ndarray:
    # The float's bits serve as a label, and those of 0.0 would mean UNSTATED. Adding a half avoids that.
    return combine(cars.labels["model"], (cars.numbers["years_old"] + gap + 0.5).view(np.uint64))


def _by_fuel(model: np.ndarray, fuel: np.ndarray) -> np.ndarray:
    """Cars that state no fuel make a group too."""
    return combine(model, fuel + np.uint64(1))
