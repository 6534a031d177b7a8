"""Compares two descriptions of a car. The rules for ids, re-posts, copies and users' cars build on it."""

from collections.abc import Iterable
from functools import lru_cache, partial
from math import isnan, nan
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from forecourt.dictionary import NUMBER
from forecourt.listings.arrays import UNSTATED, Cars, combine, hashes, numbers, read_each, text_hash
from forecourt.listings.car import Facts
from forecourt.listings.names import name_key
from forecourt.listings.record import DESCRIPTION
from forecourt.sources.urls import address_key

# Sellers often round the mileage to a multiple of this, so such a mileage does not identify a car.
ROUND_MILEAGE = 100
# Below this, new and delivery-mileage cars share readings all the time.
LEAST_MILEAGE = 1_000
# An advert, or someone who copies it, may round a reading by up to this.
ROUNDING = 1_000
# One car's new price lies within this range of its old price: from 20% less to 10% more.
PRICE_RANGE = (0.8, 1.1)
# Where both descriptions state one of these, they must agree.
FIXED_DETAILS = ("month", "colour", "fuel", "gearbox", "body", "engine_cc", "seller")
# Without an exact reading, this many of these must agree and none may differ.
TELLING_DETAILS = ("month", "colour", "location", "title", "equipment")
TELLING_AGREEMENTS = 2


class Offered(Protocol):
    """Any record of a car that is offered: a sighting, a stored listing or a user's car."""

    @property
    def facts(self) -> Facts: ...

    @property
    def price(self) -> float:
        """NaN if it is unknown."""


class Comparison(NamedTuple):
    """What agrees and what differs between two descriptions. A fact that one leaves out does neither.

    A red Golf in Leeds beside a Golf in LEEDS agrees in its location, and differs in nothing.
    """

    old: Offered
    new: Offered

    def agreements(self, names: Iterable[str]) -> int:
        old, new = self.old.facts, self.new.facts
        return sum(name in old and name in new and _is_same(name, old[name], new[name]) for name in names)

    def differs(self, names: Iterable[str]) -> bool:
        old, new = self.old.facts, self.new.facts
        return any(name in old and name in new and not _is_same(name, old[name], new[name]) for name in names)

    @property
    def driven(self) -> float:
        """The new mileage less the old. It is NaN if either is unknown, and so fails every test."""
        return self.new.facts.get("mileage", nan) - self.old.facts.get("mileage", nan)

    @property
    def price_ratio(self) -> float:
        """The new price over the old, or NaN."""
        return self.new.price / self.old.price if self.old.price else nan

    @property
    def has_exact_reading(self) -> bool:
        """Whether both show one reading that another car is unlikely to share, such as 84,312."""
        return self.driven == 0 and is_exact(self.new.facts["mileage"])

    @property
    def has_like_price(self) -> bool:
        return in_price_range(self.price_ratio)

    @property
    def has_other_price(self) -> bool:
        """Whether the prices are too far apart for one car. It is False if either is unknown."""
        return self.price_ratio < PRICE_RANGE[0] or self.price_ratio > PRICE_RANGE[1]

    @property
    def has_telling_details(self) -> bool:
        """Whether enough agrees to tell a car from others of its model, year and mileage."""
        return not self.differs(TELLING_DETAILS) and self.agreements(TELLING_DETAILS) >= TELLING_AGREEMENTS


def comparable(name: str, value: Any) -> Any:
    """Normalise a fact so that equal values mean the same thing: 1,968 cc and 2,000 cc both give 20."""
    if value is None or name == "id":
        return value
    if name == "engine_cc":
        return round(value / 100)
    if name == "url":
        return address_key(value)
    return name_key(value) if isinstance(value, str) else value


def key_of(car: Offered, names: Iterable[str]) -> tuple:
    """Return a `Lookup` key that is equal for cars that agree in these facts and omit the same ones."""
    price = None if isnan(car.price) else car.price
    return tuple(price if name == "price" else comparable(name, car.facts.get(name)) for name in names)


def is_exact(mileage: Any) -> Any:
    """Whether a reading, or each of some, is one that another car is unlikely to share."""
    return (mileage >= LEAST_MILEAGE) & (mileage % ROUND_MILEAGE != 0)


def in_price_range(ratio: Any) -> Any:
    return (ratio >= PRICE_RANGE[0]) & (ratio <= PRICE_RANGE[1])


def detail_sketches(cars: Cars) -> np.ndarray:
    """Pack each listing's FIXED_DETAILS into one integer: a hash byte for each, or 0 if not stated."""
    sketches = np.zeros((len(cars), 8), np.uint8)
    codes, marks = pd.factorize(cars["inferred"])
    for place, name in enumerate(FIXED_DETAILS):
        if name in cars:
            sketches[:, place] = read_each(cars[name], partial(_sketch, name), 0)
            is_inferred = np.array([*(name in names.split(", ") for names in marks), False])
            sketches[is_inferred[codes], place] = 0
    return sketches.view(np.uint64).ravel()


def surely_differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Mark the pairs of `detail_sketches` in which some detail that both state differs.

    Different values can share a byte, so the pairs that pass still need a `Comparison`.
    """
    first, second = (sketches.view(np.uint8).reshape(-1, 8) for sketches in (one, other))
    return ((first != second) & (first > 0) & (second > 0)).view(np.uint64).ravel() > 0


def twin_keys(cars: Cars) -> np.ndarray:
    """Equal for adverts that may be one car posted twice. Stored models hold these keys."""
    figures = (_bits(np.nan_to_num(numbers(cars, name))) for name in ("year", "mileage"))
    return combine(hashes(cars, "make"), hashes(cars, "family") + 1, *figures)


@lru_cache(maxsize=4_096)
def _sketch(name: str, value: str | float) -> int:
    if DESCRIPTION[name] == NUMBER and isnan(value := float(value)):
        return 0
    return 1 + text_hash(str(comparable(name, value))) % 255


def _is_same(name: str, one: Any, other: Any) -> bool:
    return one == other or comparable(name, one) == comparable(name, other)


def _bits(figures: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(figures), UNSTATED, figures.view(np.uint64) + 1)
