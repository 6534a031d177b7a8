"""Turns estimates into today's prices, ranges and verdicts."""

from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from forecourt.dictionary import TEXT
from forecourt.listings.arrays import Cars, Columns, each, numbers
from forecourt.listings.plausibility import FLAG_REASONS, NO_PRICE, OLDEST_YEAR
from forecourt.listings.record import SEPARATOR
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import days_before

# A range of more than this factor is of no use, and one of more than the next makes no price clearly cheap.
USELESS_RANGE, WIDE_RANGE = 6, 2
# A firm verdict has a range within this factor, about a quarter either way. It also rests on a market of so
# many cars, and so many comparables. Folds see four fifths of those, so that is about five in the market.
FIRM_RANGE, FIRM_MARKET_CARS, FIRM_COMPARABLES = 1.6, 30, 4


class Firmness(StrEnum):
    FIRM = "firm"
    ROUGH = "rough"


class Rating(StrEnum):
    SUSPICIOUSLY_LOW = "suspiciously low"
    GREAT = "great"
    GOOD = "good"
    FAIR = "fair"
    HIGH = "high"
    OVERPRICED = "overpriced"


class Doubt(StrEnum):
    NO_YEAR = "no year"
    NO_MILEAGE = "no mileage"
    ODD_YEAR = "odd year"
    ONLY_CAR = "no other car of this model"
    UNKNOWN_MODEL = "unknown model"
    ODD_MILEAGE = "odd mileage"
    ODD_VERSION = "no such version in the data"
    OUTSIDE = "outside what the data covers"
    PRICE_LIMIT = "near the price limit of the search"
    SCATTERED = "prices of such cars vary too much"


# The price at which each rating begins, and its edge in the calibration.
BAND_COLUMNS = {
    "great_from": "suspicious",
    "good_from": "great",
    "fair_from": "good",
    "high_from": "fair",
    "overpriced_from": "overpriced",
}


def rate(
    model: PriceModel, calibration: Calibration, listings: pd.DataFrame, estimates: pd.DataFrame
) -> pd.DataFrame:
    """`verdicts` as a frame, for stored listings."""
    table = pd.DataFrame(verdicts(model, calibration, listings, estimates), listings.index)
    return table.astype(dict.fromkeys(("rating", "firmness", "doubt"), TEXT))


def verdicts(
    model: PriceModel, calibration: Calibration, cars: Cars, estimates: Columns | pd.DataFrame
) -> Columns:
    """`fair_price`, `low`, `high` and BAND_COLUMNS for each car, with `estimates` row for row.

    `doubt` is the reason, if any, not to trust the other figures, and `firmness` says how far to trust them
    otherwise. `is_rare` marks cars for which more data would help. `rating` and `score`, the saving in units
    of the car's likely error, need a price. Cars are aged to the calibration's day, or a later `first_seen`.
    """
    days = np.fmax((calibration.day - model.trained_through).days, -days_before(model.trained_through, cars))
    known = {name: np.asarray(estimates[name], float) for name in estimates}
    known["in_market"] = model.reader.families.has(cars)
    fair = np.exp(known["log_price"] + calibration.level + model.ageing(days))
    edges = {"low": "low", "high": "high"} | BAND_COLUMNS
    quantiles = np.array([0, *(calibration.quantiles[edge] for edge in edges.values())])
    amounts = _rounded(fair * np.exp(known["scale"] * quantiles[:, None]))
    money = dict(zip(["fair_price", *edges], amounts, strict=True))

    price = numbers(cars, "price")
    price[price <= 0] = np.nan
    doubt = _doubts(cars, known, money, calibration.day.year)
    rating = np.array([band.value for band in Rating], object)[
        sum(price >= money[name] for name in BAND_COLUMNS)
    ]
    score = np.log(fair / price) / known["scale"]
    rating[np.isnan(score)] = None
    is_rare = (known["comparables"] < FIRM_COMPARABLES) | (model.cars < FIRM_MARKET_CARS)
    is_rough = is_rare | (money["high"] > FIRM_RANGE * money["low"])
    firmness = np.where(is_rough, Firmness.ROUGH.value, Firmness.FIRM.value).astype(object)
    firmness[pd.notna(doubt)] = None
    return money | {
        "score": score,
        "is_rare": is_rare,
        "rating": rating,
        "firmness": firmness,
        "doubt": doubt,
    }


def is_wide(low: Any, high: Any) -> Any:
    """Whether a range, or each of some, says too little for a price in it to be called clearly cheap."""
    return high > WIDE_RANGE * low


def _doubts(
    cars: Cars, known: dict[str, np.ndarray], money: dict[str, np.ndarray], this_year: int
) -> np.ndarray:
    year = numbers(cars, "year")
    floor, cap = (
        np.where(np.isnan(own := numbers(cars, name)), known[f"model_{name}"], own)
        for name in ("price_floor", "price_cap")
    )
    rules = {
        Doubt.NO_YEAR: np.isnan(year),
        Doubt.NO_MILEAGE: np.isnan(numbers(cars, "mileage")),
        Doubt.ODD_YEAR: (year < OLDEST_YEAR) | (year > this_year + 1),
        Doubt.ONLY_CAR: known["in_market"] & (known["model_cars"] == 0),
        Doubt.UNKNOWN_MODEL: ~(known["model_cars"] > 0),
        Doubt.ODD_MILEAGE: known["odd_mileage"] > 0,
        Doubt.ODD_VERSION: known["odd_version"] > 0.99,
        Doubt.OUTSIDE: known["outside"] > 0.5,
        # The filter hid the dearer, or cheaper, cars of this kind, so the estimate leans away from it.
        Doubt.PRICE_LIMIT: (money["high"] > cap) | (money["low"] < floor),
        Doubt.SCATTERED: money["high"] > USELESS_RANGE * money["low"],
    }
    reasons = np.array([*(doubt.value for doubt in rules), None])
    doubt = reasons[np.argmax([*rules.values(), np.ones(len(cars), dtype=bool)], axis=0)]
    # An advert without a price can teach nothing, but its car can be valued like any other.
    excluded = each(cars, "excluded", lambda reason: None if reason == NO_PRICE else reason, None)
    for stated in (each(cars, "flags", _flag_reason, None), excluded):
        doubt = np.where(pd.isna(stated), doubt, stated)
    return doubt


def _flag_reason(flags: str) -> str | None:
    return next((reason for flag, reason in FLAG_REASONS.items() if flag in flags.split(SEPARATOR)), None)


def _rounded(amounts: np.ndarray) -> np.ndarray:
    """To whole units, or to four figures where prices are small numbers, such as thousands."""
    steps = 10 ** np.maximum(3 - np.floor(np.log10(amounts)), 0)
    return np.round(amounts * steps) / steps
