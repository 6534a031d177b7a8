"""Reads cars into the facts that price them. Training and a single car take the same path."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.listings.arrays import (
    UNSTATED,
    Cars,
    each,
    hashes,
    items,
    numbers,
    objects,
    sizes,
)
from forecourt.listings.plausibility import CLASSIC_AGE, WELL_USED_AGE, impossible_mileage
from forecourt.listings.record import PANELS, SEPARATOR, Flag, Unit, extra_columns
from forecourt.listings.units import distance_factor
from forecourt.listings.vocabulary import read_answer
from forecourt.pricing.naming import USUAL_ENGINE, Families, engine_sizes
from forecourt.pricing.slips import SLIPS, EngineSpans

DAYS_PER_YEAR = 365.25
# On a well-used car, a mileage under this much a year is either in thousands or a placeholder.
LEAST_KM_A_YEAR = 400
# A mileage of 0 or 1 is a placeholder too, on a car of two years or more.
PLACEHOLDER_AGE, PLACEHOLDER_MILEAGE = 2, 1
# A placeholder is replaced by this distance for each year of age, up to this total.
USUAL_KM_A_YEAR, MOST_USUAL_KM = 15_000, 250_000
# In `use_in_years`, this distance wears a car as much as one year does.
KM_FOR_A_YEAR = 20_000
# On a car this old, a mileage in this range is in thousands: the seller wrote 240 for 240,000.
SHORTHAND_AGE = 8
SHORTHAND_RANGE = (20, 1000)
# An extra column counts as a number where nearly all of its cells are one.
NUMERIC_SHARE = 0.9
# An extra column that almost no advert fills teaches nothing, and each one costs time.
MIN_EXTRA_CARS = 20
MAX_EXTRAS = 30

CATEGORIES = ("trim", "fuel", "gearbox", "body", "drive", "colour", "condition", "seller", "location")
# A bag is a fact with any number of entries for each car, such as its items of equipment.
BAGS = ("words", "equipment", "flags")
PANEL_GROUPS = {
    part: [place for place, panel in enumerate(PANELS) if part in panel]
    for part in ("roof", "hood", "trunk", "door", "fender", "bumper")
}
_SEVERITY = {"original": 0.0, "local_paint": 1.0, "painted": 2.0, "changed": 3.0}
# The roof, hood and trunk each have a severity. Doors, fenders and bumpers have counts of the panels that are
# at least as bad as each state, so that a worse panel never lowers a count.
DAMAGE = (
    *("roof", "hood", "trunk"),
    *(f"{part}_{state}" for part in ("door", "fender", "bumper") for state in list(_SEVERITY)[1:]),
    *("panel_damage", "panels_not_original", "heavy_damage"),
)
PANELS_UNSTATED = len(PANELS)
# Numbers that tell of the advert and not of the car.
CIRCUMSTANCES = ("days_ago", "found_in_place", "odd_mileage", *SLIPS.values())
# Numbers that follow from the family, the year, the mileage and the day, so that every car has them.
DERIVED = ("classic_age", "years_old", *USUAL_ENGINE, *CIRCUMSTANCES)
# All that is read from a car's version.
VERSION = ("trim", "words", "badge", "sporting", "top_trim")
# The prefix for yes-or-no extras. The feature "unusual NAME" is 1 if the car has the rarer answer. A car that
# does not say gets 0, like the commoner answer, so that silence has no price of its own.
UNUSUAL = "unusual "
# More of any of these never raises a price.
WEAR = ("age", "mileage", "use", *DAMAGE)


@dataclass(frozen=True)
class PriceFeatures:
    """One array for each fact, with an entry for each car."""

    labels: dict[str, np.ndarray]
    numbers: dict[str, np.ndarray]
    # Each entry is an array of hashes.
    bags: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.numbers["age"])

    def __getitem__(self, rows: np.ndarray | slice) -> "PriceFeatures":
        parts = (self.labels, self.numbers, self.bags)
        return PriceFeatures(*({name: values[rows] for name, values in part.items()} for part in parts))

    def has(self, name: str) -> bool:
        return name in self.labels or name in self.numbers or name in self.bags

    def stated(self, name: str) -> np.ndarray:
        if not self.has(name):
            return np.zeros(len(self), bool)
        if name in self.labels:
            return self.labels[name] != UNSTATED
        return ~np.isnan(self.numbers[name]) if name in self.numbers else sizes(self.bags[name]) > 0

    def forget(self, names: tuple[str, ...], rows: np.ndarray) -> None:
        """Makes those rows read as if their adverts had not stated those facts."""
        for name in filter(self.has, names):
            if name in self.labels:
                self.labels[name][rows] = UNSTATED
            elif name in self.bags:
                self.bags[name][rows] = objects([()])
            elif name in DAMAGE or name.startswith(UNUSUAL):
                self.numbers[name][rows] = PANELS_UNSTATED if name == "panels_not_original" else 0
            else:
                self.numbers[name][rows] = np.nan

    def on_reference_day(self) -> "PriceFeatures":
        """The same cars, as if they had been first seen on the reference day."""
        age = np.minimum(self.numbers["age"] + self.numbers["days_ago"] / DAYS_PER_YEAR, CLASSIC_AGE)
        return self.with_numbers(age=age, days_ago=np.zeros(len(self)))

    def with_numbers(self, **changed: np.ndarray) -> "PriceFeatures":
        """Return a copy with those numbers replaced, and with `use` worked out again."""
        figures = self.numbers | changed
        figures["use"] = use_in_years(figures["age"], figures["mileage"])
        return PriceFeatures(self.labels, figures, self.bags)


@dataclass(frozen=True)
class FeatureReader:
    unit: Unit
    reference_day: dt.date
    numeric_extras: list[str]
    text_extras: list[str]
    # The extras that are a yes or a no, each with its commoner answer.
    usual_answers: dict[str, float]
    families: Families
    spans: EngineSpans

    @property
    def extras(self) -> list[str]:
        return [*self.numeric_extras, *self.text_extras, *self.usual_answers]

    @classmethod
    def for_market(cls, cars: pd.DataFrame, today: dt.date, unit: Unit) -> "FeatureReader":
        filled = cars[extra_columns(cars)].count().sort_values(ascending=False, kind="stable")
        extras = [name for name in filled.index[filled >= MIN_EXTRA_CARS] if cars[name].nunique() > 1]
        extras = extras[:MAX_EXTRAS]
        numeric = [n for n in extras if np.isfinite(numbers(cars, n)).sum() >= NUMERIC_SHARE * filled[n]]
        texts = [name for name in extras if name not in numeric]
        answers = {name: answer for name in numeric if (answer := _usual_answer(cars, name)) is not None}
        numeric = [name for name in numeric if name not in answers]
        families = Families.of(cars)
        spans = EngineSpans.of(families.read(cars).labels, numbers(cars, "year"), engine_sizes(cars))
        return cls(unit, today, numeric, texts, answers, families, spans)

    def read(
        self, cars: Cars, days_ago: np.ndarray | None = None, found_in_place: np.ndarray | None = None
    ) -> PriceFeatures:
        """Read the cars as they were `days_ago` before the reference day. Any column may be absent."""
        days_ago = np.zeros(len(cars)) if days_ago is None else days_ago
        named = self.families.read(cars)
        plain = (name for name in ("make", *CATEGORIES, *self.text_extras) if name not in named.labels)
        labels = {name: hashes(cars, name) for name in plain} | named.labels
        bags = named.bags | {name: items(cars, name) for name in ("equipment", "flags")}
        age = age_in_years(cars, self.reference_day) - days_ago / DAYS_PER_YEAR
        years_old = self.reference_day.year - np.round(numbers(cars, "year"))
        mileage, to_km = numbers(cars, "mileage"), distance_factor(self.unit, "km")
        shorthand = (years_old >= SHORTHAND_AGE) & (np.digitize(mileage, SHORTHAND_RANGE) == 1)
        too_low = (age >= WELL_USED_AGE) & (mileage * to_km < LEAST_KM_A_YEAR * np.minimum(age, CLASSIC_AGE))
        too_low |= (age >= PLACEHOLDER_AGE) & (mileage <= PLACEHOLDER_MILEAGE)
        km = np.where(shorthand, 1000 * mileage, mileage) * to_km
        km = np.where(too_low & ~shorthand, np.minimum(USUAL_KM_A_YEAR * age, MOST_USUAL_KM), km)
        figures = {
            "age": np.clip(age, -1, CLASSIC_AGE),
            "classic_age": np.clip(age - CLASSIC_AGE, 0, CLASSIC_AGE),
            "mileage": km,
            "use": use_in_years(age, km),
            "odd_mileage": (too_low | impossible_mileage(mileage, np.maximum(years_old, 0))).astype(float),
            "years_old": years_old,
            "days_ago": days_ago,
            "found_in_place": np.zeros(len(cars)) if found_in_place is None else found_in_place,
            **self.spans.without_slips(labels, numbers(cars, "year"), engine_sizes(cars)),
            **named.numbers,
            **_damage(cars),
            **{name: _number_or_answer(cars, name) for name in self.numeric_extras},
        }
        for name, usual in self.usual_answers.items():
            figures[UNUSUAL + name] = (_number_or_answer(cars, name) == 1 - usual).astype(float)
        return PriceFeatures(labels, figures, bags)


def age_in_years(cars: Cars, day: dt.date) -> np.ndarray:
    """Return each car's age, counted from the middle of its month of registration, or else its year."""
    month = numbers(cars, "month")
    born = numbers(cars, "year") + np.where((month >= 1) & (month <= 12), (month - 0.5) / 12, 0.5)
    return day.year + day.timetuple().tm_yday / DAYS_PER_YEAR - born


def _usual_answer(cars: Cars, name: str) -> float | None:
    """Return the commoner value of a column of ones and zeros, or None for any other column."""
    stated = (figures := numbers(cars, name))[~np.isnan(figures)]
    return float(stated.mean() > 0.5) if np.isin(stated, (0, 1)).all() else None


def _number_or_answer(cars: Cars, name: str) -> np.ndarray:
    """Read a column as numbers, taking yes and no as 1 and 0, since that is what people type."""
    figures = numbers(cars, name)
    return np.where(np.isnan(figures), each(cars, name, read_answer, None).astype(float), figures)


def use_in_years(age: np.ndarray, km: np.ndarray) -> np.ndarray:
    """Combine age and mileage into one measure of wear: 5 years and 100,000 km make 10.

    A curve along it lets mileage cost less on an old car, and age less on a much-driven one.
    """
    return np.clip(age, 0, CLASSIC_AGE) + km / KM_FOR_A_YEAR


def _damage(cars: Cars) -> dict[str, np.ndarray]:
    """Return the DAMAGE features.

    An unstated panel counts as undamaged but not as original, so its price lies between original and painted.
    """
    panels = np.column_stack(
        [each(cars, name, lambda state: _SEVERITY.get(state, np.nan), np.nan) for name in PANELS]
    ).astype(float)
    severity = np.nan_to_num(panels)
    damage = {}
    for part, places in PANEL_GROUPS.items():
        if len(places) == 1:
            damage[part] = severity[:, places[0]]
            continue
        for state, level in list(_SEVERITY.items())[1:]:
            damage[f"{part}_{state}"] = (severity[:, places] >= level).sum(axis=1).astype(float)
    said_damaged = each(cars, "flags", lambda text: Flag.DAMAGED in text.split(SEPARATOR), False)
    return damage | {
        "panel_damage": severity.sum(axis=1),
        "panels_not_original": (panels != 0).sum(axis=1).astype(float),
        "heavy_damage": np.fmax(numbers(cars, "heavy_damage"), said_damaged.astype(float)),
    }
