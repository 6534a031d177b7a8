"""Whether two descriptions are of one car. Re-posts, folds, comparables and a user's cars all ask here."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from forecourt.listings.arrays import UNSTATED, Cars, Columns, combine, hashes, numbers

# Sellers round to this, so such a reading identifies nothing.
ROUND_MILEAGE = 100
# Below this, new and delivery-mileage cars share readings all the time.
LEAST_MILEAGE = 1_000
# An advert, or someone who copies it, may round a reading by up to this.
ROUNDING = 1_000
# A car's new price over its old one.
PRICE_RANGE = (0.8, 1.1)
# Where both descriptions state one of these, they must agree.
FIXED_DETAILS = ("month", "fuel", "gearbox", "body", "engine_cc", "colour", "seller")
FIXED_FIELDS = ("site", *FIXED_DETAILS)
# Without an exact reading, this many of these must agree and none may differ.
TELLING_FIELDS = ("title", "location", "colour", "month", "equipment")
TELLING_AGREEMENTS = 2
DETAILS = sorted({*FIXED_FIELDS, *TELLING_FIELDS})
_NUMERIC_DETAILS = ("month", "engine_cc")
# What tells whether an id still names its car.
ID_FACTS = ["make", "model", "year", "mileage", "fuel", "gearbox", "colour"]
# What a seller leaves alone when correcting an advert.
HEADINGS = ("title", "url")
# A car on offer may be driven this far between two sightings.
MOST_DRIVEN = 5_000
FAR_OTHER_READING = 25_000


def is_exact(mileage: Any) -> Any:
    """Whether a reading, or each of some, is one that another car is unlikely to share."""
    return (mileage >= LEAST_MILEAGE) & (mileage % ROUND_MILEAGE != 0)


def twin_keys(cars: Cars) -> np.ndarray:
    """Equal for adverts that may be one car posted twice. Stored models hold these keys."""
    figures = (_bits(np.nan_to_num(numbers(cars, name))) for name in ("year", "mileage"))
    return combine(hashes(cars, "make"), hashes(cars, "family") + 1, *figures)


def comparable_detail(name: str, value: Any) -> Any:
    """One of DETAILS, such that equal means the same. 1,968 cc is the 2.0 of another advert."""
    if name in _NUMERIC_DETAILS:
        return np.rint(value / 100) * 100 if name == "engine_cc" else value
    # Letter for letter, since Python gives İ a loose dot, and a final sigma another form.
    return value.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


def detail_codes(cars: pd.DataFrame) -> Columns:
    """The cars' DETAILS as numbers, since pairs are many. They are equal in whatever frame, or else NaN."""
    codes = {name: comparable_detail(name, numbers(cars, name)) for name in _NUMERIC_DETAILS}
    return codes | {name: _text_codes(cars, name) for name in DETAILS if name not in codes}


def compare(
    first: Columns | pd.DataFrame, second: Columns | pd.DataFrame, fields: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of codes: how many of the fields agree, and whether any that both state differs."""
    gaps = np.abs([np.asarray(first[name]) - np.asarray(second[name]) for name in fields])
    return (gaps == 0).sum(axis=0), (gaps > 0).sum(axis=0) > 0


def count_distinct(group: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, how many different codes its group states. Groups are numbered from 0."""
    stated = np.unique((group + 1j * codes)[~np.isnan(codes)])
    return np.bincount(stated.real.astype(int), minlength=group.max(initial=0) + 1)[group]


def in_price_range(ratio: Any) -> Any:
    return (ratio >= PRICE_RANGE[0]) & (ratio <= PRICE_RANGE[1])


def id_evidence(old: pd.DataFrame, new: pd.DataFrame) -> Columns:
    """For pairs of descriptions under one id, with ID_FACTS and `price`: whether the new `is_other` car.

    Sellers do correct two things at once, so it takes three contradictions, or two of which one is in the
    name or the year. Another make and a far other reading count twice, and an unchanged reading against them.
    """

    def differs(*names: str) -> np.ndarray:
        labels = [(hashes(old, name), hashes(new, name)) for name in names]
        return np.any(
            [(one != other) & (np.minimum(one, other) != UNSTATED) for one, other in labels], axis=0
        )

    years, gain = (numbers(new, name) - numbers(old, name) for name in ("year", "mileage"))
    ratio, gap = numbers(new, "price") / numbers(old, "price"), np.abs(gain)
    other_name = differs("make", "model")
    in_kind = np.sum([differs("make"), other_name, np.abs(years) > 0], axis=0)
    in_detail = [
        differs("fuel", "gearbox", "colour"),
        not_driven := (gain <= -ROUNDING) | (gain > MOST_DRIVEN),
        gap > FAR_OTHER_READING,
        (ratio < PRICE_RANGE[0]) | (ratio > PRICE_RANGE[1]),
    ]
    count = in_kind + np.sum(in_detail, axis=0) - ((gap == 0) & (numbers(new, "mileage") >= LEAST_MILEAGE))
    return {
        "contradictions": count,
        "other_name": other_name,
        "other_kind": in_kind > 0,
        "is_other": count >= np.where(in_kind > 0, 2, 3),
        "mileage_gap": gap,
        "not_driven": not_driven,
        "other_reading": gap >= ROUNDING,
    }


def share_a_heading(old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """For pairs of descriptions: whether both have the same title, or the same address."""
    return np.any([_text_codes(old, name) == _text_codes(new, name) for name in HEADINGS], axis=0)


def _text_codes(cars: pd.DataFrame, name: str) -> np.ndarray:
    labels = hashes(cars, name, lambda text: f"={comparable_detail(name, text)}")
    # As much of a hash as a float holds exactly.
    return np.where(labels == UNSTATED, np.nan, (labels >> 11).astype(float))


def _bits(figures: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(figures), UNSTATED, figures.view(np.uint64) + 1)
