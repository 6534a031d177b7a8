"""What the hazard model knows of a car on a day. Training and serving take the same path."""

import datetime as dt
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from forecourt.liquidity.days import day_numbers, start_bounds
from forecourt.liquidity.rivals import group_labels
from forecourt.listings.arrays import UNSTATED, Cars, Columns, frequent, hashes, is_known, look_up, numbers
from forecourt.pricing.features import DAYS_PER_YEAR, age_in_years

CATEGORIES = ("make", "family", "fuel", "gearbox", "seller")
# A rarer value gets no category of its own. The trees see only its group's pace.
MIN_CATEGORY_CARS = 50
MAX_CATEGORIES = 30
# What a person who types in a car may leave out.
DETAILS = (
    "engine_cc",
    "place stock",
    "place pace",
    "category fuel",
    "category gearbox",
    "category seller",
    "first price, two digits",
    "first price, three digits",
    "first price, zeros",
)
# The listing columns that are read.
READ_COLUMNS = (
    *CATEGORIES,
    *("year", "month", "mileage", "engine_cc", "location", "car", "posted", "excluded", "first_price"),
    *("first_seen", "car_first_seen", "absent_before", "issued", "title"),
)


class Surroundings(Protocol):
    def on(self, name: str, labels: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...


@dataclass(frozen=True)
class Describer:
    # The hashes of each category's common values.
    categories: dict[str, np.ndarray]

    @classmethod
    def for_market(cls, listings: pd.DataFrame) -> "Describer":
        return cls(
            {name: frequent(hashes(listings, name), MIN_CATEGORY_CARS, MAX_CATEGORIES) for name in CATEGORIES}
        )

    def describe(self, cars: Cars, days: np.ndarray, surroundings: Surroundings) -> Columns:
        """Return the trees' inputs for each car on its day.

        None of them depends on the asking price, which enters through `price_gap` alone.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            columns = {
                "fair_price": np.log(numbers(cars, "fair_price")),
                "car_age": age_in_years(cars, dt.date(1970, 1, 1)) + days / DAYS_PER_YEAR,
                "mileage": numbers(cars, "mileage"),
                "engine_cc": numbers(cars, "engine_cc"),
                **_advert(cars, days),
            }
        columns["yearly_mileage"] = columns["mileage"] / (np.maximum(columns["car_age"], 0) + 0.5)
        for name, labels in group_labels(cars).items():
            for figure, values in zip(("stock", "pace"), surroundings.on(name, labels, days), strict=True):
                columns[f"{name} {figure}"] = np.where(labels == UNSTATED, np.nan, values)
        for name, known in self.categories.items():
            labels = hashes(cars, name)
            columns[f"category {name}"] = np.where(labels == UNSTATED, np.nan, look_up(known, labels) + 1)
        return columns


def price_gap(cars: Cars) -> np.ndarray:
    """The log of price-to-value. A car with no believable price or value is taken to be fairly priced."""
    with np.errstate(divide="ignore", invalid="ignore"):
        gap = np.log(numbers(cars, "price") / numbers(cars, "fair_price"))
    return np.where(np.isfinite(gap) & ~is_known(cars, "excluded"), gap, 0)


def _advert(cars: Cars, days: np.ndarray) -> Columns:
    """Return the inputs about the advert and its past prices. A car with no history is a fresh advert."""
    earliest, latest = start_bounds(cars)
    first_seen, car_first_seen = day_numbers(cars, "first_seen"), day_numbers(cars, "car_first_seen")
    start = np.fmin(latest, days)
    changes = np.nan_to_num(numbers(cars, "price_changes"))
    first_price = numbers(cars, "first_price")
    return {
        # No seller is named, but how a price ends tells one kind from another.
        "first price, two digits": first_price % 100,
        "first price, three digits": first_price % 1000,
        "first price, zeros": np.sum([1 - np.sign(first_price % 10**n) for n in range(1, 5)], axis=0),
        "age": days - np.fmin(start, car_first_seen),
        "start_known": (~np.isnan(earliest) | np.isnan(first_seen)).astype(float),
        "id_lag": np.fmax(start - numbers(cars, "issued"), 0),
        "is_repost": (car_first_seen < first_seen).astype(float),
        "price_changes": changes,
        "changes_a_day": changes / (days - np.fmin(first_seen, days) + 7),
        "days_at_price": days - np.fmin(np.fmax(day_numbers(cars, "last_change"), first_seen), days),
        "cut": np.nan_to_num(np.log(numbers(cars, "first_price") / numbers(cars, "lowest_price"))),
        "rise": np.nan_to_num(np.log(numbers(cars, "highest_price") / numbers(cars, "first_price"))),
    }
