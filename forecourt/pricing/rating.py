"""Turns estimates into today's prices, ranges and verdicts."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from forecourt.dictionary import TEXT
from forecourt.listings.arrays import Cars, Columns, each, numbers
from forecourt.listings.plausibility import FLAG_REASONS, NO_PRICE, OLDEST_YEAR
from forecourt.listings.record import SEPARATOR
from forecourt.listings.versions import sporting_words
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import days_before
from forecourt.pricing.slips import SLIPS

# Limits on `high` / `low`. Over the first there is no verdict. Over the second no price is clearly cheap.
USELESS_RANGE, WIDE_RANGE = 6, 2
# A car is rare in a market of fewer cars than this, or with fewer of its model and about its year.
# Folds see four fifths of those, so that is about five in the market.
FEWEST_MARKET_CARS, FEWEST_COMPARABLES = 30, 4
# A price this many times the top of the range is likelier a slip than a seller's hope.
UNLIKELY_PRICE = 2.5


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
    RARE_VERSION = "too few of this version to call it dear"
    OUTSIDE = "outside what the data covers"
    PRICE_LIMIT = "near the price limit of the search"
    SCATTERED = "prices of such cars vary too much"
    ODD_PRICE = "check the price"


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
    """Return a frame of the columns of `verdicts` for stored listings."""
    table = pd.DataFrame(verdicts(model, calibration, listings, estimates), listings.index)
    return table.astype(dict.fromkeys(("rating", "doubt"), TEXT))


def verdicts(
    model: PriceModel, calibration: Calibration, cars: Cars, estimates: Columns | pd.DataFrame
) -> Columns:
    """Return each car's `fair_price`, `low`, `high`, BAND_COLUMNS and verdict.

    `estimates` must match the cars row for row. `doubt` is the reason, if any, not to trust the other
    figures. `is_rare` marks cars for which more data would help. `score` is the saving in units of the car's
    likely error; it and `rating` need a price. Cars are aged to the calibration's day, or to their
    `first_seen` if that is later.
    """
    days = np.fmax((calibration.day - model.trained_through).days, -days_before(model.trained_through, cars))
    known = {name: np.asarray(estimates[name], float) for name in estimates}
    known["in_market"] = model.reader.families.has(cars)
    fair = np.exp(known["log_price"] + calibration.level + model.ageing(days))
    edges = {"low": "low", "high": "high"} | BAND_COLUMNS
    quantiles = np.array([calibration.quantiles[edge] for edge in edges.values()])[:, None]
    fair_price, amounts = _rounded(fair), spoken(fair * np.exp(known["scale"] * quantiles))
    # In a very narrow range, rounding could carry an edge past the fair price.
    amounts = np.where(quantiles < 0, np.minimum(amounts, fair_price), np.maximum(amounts, fair_price))
    money = {"fair_price": fair_price} | dict(zip(edges, amounts, strict=True))

    price = numbers(cars, "price")
    price[price <= 0] = np.nan
    doubt = _doubts(cars, known, money, calibration.day.year)
    rating = np.array([band.value for band in Rating], object)[
        sum(price >= money[name] for name in BAND_COLUMNS)
    ]
    score = np.log(fair / price) / known["scale"]
    rating[np.isnan(score)] = None
    is_rare = (known["comparables"] < FEWEST_COMPARABLES) | (model.cars < FEWEST_MARKET_CARS)
    verdict = {"score": score, "is_rare": is_rare, "rating": rating, "doubt": doubt}
    return money | verdict | {"error_scale": known["scale"].round(5)}


def is_wide(low: Any, high: Any) -> Any:
    """Whether a range is too wide for any price to be called clearly cheap. It takes numbers or arrays."""
    return high > WIDE_RANGE * low


def price_doubts(cars: Cars, rated: Columns) -> np.ndarray:
    """Return each car's reason not to judge its asking price, or None.

    These doubts depend on the price. If `verdicts` applied them, the measures of accuracy would leave out
    their own worst misses.
    """
    price = numbers(cars, "price")
    has_slip = np.any([rated[name] > 0 for name in SLIPS.values()], axis=0)
    return first_that_holds(
        {
            Doubt.ODD_PRICE: price > UNLIKELY_PRICE * rated["high"],
            # The odd figure may be true after all, and the price that of a rare version.
            Doubt.OUTSIDE: has_slip & (price > rated["high"]),
            Doubt.RARE_VERSION: rated["is_rare"]
            & (sporting_words(cars) != "")
            & (price >= rated["high_from"]),
        }
    )


def first_that_holds(rules: Mapping[Any, np.ndarray]) -> np.ndarray:
    """For each car, the words of the first reason that holds for it, or None."""
    holds = list(rules.values())
    reasons = np.array([*(reason.value for reason in rules), None])
    return reasons[np.argmax([*holds, np.ones(len(holds[0]), bool)], axis=0)]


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
    doubt = first_that_holds(rules)
    # An advert without a price can teach nothing, but its car can be valued like any other.
    excluded = each(cars, "excluded", lambda reason: None if reason == NO_PRICE else reason, None)
    for stated in (each(cars, "flags", _flag_reason, None), excluded):
        doubt = np.where(pd.isna(stated), doubt, stated)
    return doubt


def _flag_reason(flags: str) -> str | None:
    return next((reason for flag, reason in FLAG_REASONS.items() if flag in flags.split(SEPARATOR)), None)


def _rounded(amounts: np.ndarray) -> np.ndarray:
    """Round to whole units, but keep four significant figures where prices are small numbers."""
    steps = 10 ** np.maximum(3 - np.floor(np.log10(amounts)), 0)
    return np.round(amounts * steps) / steps


def spoken(amounts: np.ndarray) -> np.ndarray:
    """Round amounts as people would say them: 4,317 to 4,320, and 12,340 to 12,300."""
    steps = spoken_step(amounts)
    return _rounded(np.round(amounts / steps) * steps)


def spoken_step(amounts: Any) -> Any:
    """Return the step that `spoken` rounds to: 10 for 4,320, 50 for 5,250 and 100 for 12,300."""
    third_figure = 10.0 ** (np.floor(np.log10(amounts)) - 2)
    return third_figure * np.where(amounts >= 500 * third_figure, 5, 1)
