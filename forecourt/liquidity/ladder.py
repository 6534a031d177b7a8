"""What another asking price goes with: the price ladder, and the price for a target number of days."""

import datetime as dt

import numpy as np
import pandas as pd

from forecourt.liquidity.context import MarketContext
from forecourt.liquidity.hazard import ODDS_COLUMNS, HazardModel
from forecourt.listings.arrays import numbers
from forecourt.listings.record import TEXT

ASSOCIATION = "How fast similar cars went at each price: an association, not a promise of what a cut will do."
# Price-to-value at each rung.
RUNGS = np.array([0.9, 0.95, 1.0, 1.05, 1.1])
LADDER_COLUMNS = ("price", "price_to_value", *ODDS_COLUMNS)
SUGGESTION_COLUMNS = ("suggested_price", "suggested_days", "reason")
# Enough halvings to find a price to a hundredth of a percent.
HALVINGS = 16

NO_VALUE = "There is no fair price to start from."
NO_PRICE_EFFECT = "In this market's history, cheaper cars have not gone faster."
TOO_FAST = "Even at the lowest price that the data supports, such cars take longer."
TOO_SLOW = "Even at the highest price that the data supports, such cars go sooner."


def price_ladder(
    model: HazardModel, car: pd.DataFrame, context: MarketContext, today: dt.date
) -> pd.DataFrame:
    """LADDER_COLUMNS for the one car in the frame, cheapest first. Show it with ASSOCIATION.

    It has no rungs outside the prices that the data supports, and none without odds or a fair price.
    """
    [fair] = numbers(car, "fair_price")
    forecast = model.forecast(car, context, today)
    if forecast is None or not fair > 0:
        return pd.DataFrame(columns=list(LADDER_COLUMNS), dtype=float)
    lowest, highest = forecast.forecaster.demand.knots[[0, -1]]
    rungs = RUNGS[(RUNGS == 1) | ((np.log(RUNGS) >= lowest) & (np.log(RUNGS) <= highest))]
    prices = np.where(rungs == 1, fair, _round_down(fair * rungs))
    rows = np.column_stack([prices, rungs, model.table(forecast, np.log(prices / fair))])
    return pd.DataFrame(rows, columns=list(LADDER_COLUMNS))


def price_for_days(
    model: HazardModel, cars: pd.DataFrame, context: MarketContext, today: dt.date, days: int
) -> pd.DataFrame:
    """SUGGESTION_COLUMNS: the highest price at which half of such cars go within `days` from today.

    `suggested_days` is the median at that price, for an advert that is renewed when it expires. Where no
    price within the data has that median, both are empty and `reason` says why.
    """
    fair, unknown = numbers(cars, "fair_price"), np.full(len(cars), np.nan)
    forecast = model.forecast(cars, context, today)
    reason = model.why_empty(days, context)
    if forecast is None or reason:
        return _suggestions(cars, unknown, unknown, np.full(len(cars), reason))
    demand = forecast.forecaster.demand
    low, high = (np.full(len(cars), end) for end in demand.knots[[0, -1]])
    faults = {
        NO_VALUE: ~(fair > 0),
        NO_PRICE_EFFECT: np.full(len(cars), not demand.curve.any()),
        TOO_FAST: forecast.days_until(low) > days,
        TOO_SLOW: forecast.days_until(high) < days,
    }
    reasons = np.select(list(faults.values()), list(faults), "")
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        in_time = forecast.days_until(middle) <= days
        low, high = np.where(in_time, middle, low), np.where(in_time, high, middle)
    answered = reasons == ""
    prices = _round_down(np.where(answered, fair * np.exp(low), np.nan))
    medians = forecast.days_until(np.nan_to_num(np.log(prices / fair))).round(1)
    return _suggestions(
        cars, prices, np.where(answered, medians, np.nan), np.where(answered, np.array(None), reasons)
    )


def _suggestions(
    cars: pd.DataFrame, prices: np.ndarray, days: np.ndarray, reasons: np.ndarray
) -> pd.DataFrame:
    columns = (prices, days, pd.array(reasons, dtype=TEXT))
    return pd.DataFrame(dict(zip(SUGGESTION_COLUMNS, columns, strict=True)), cars.index)


def _round_down(prices: np.ndarray) -> np.ndarray:
    """To three figures, as a seller would write it."""
    unit = 10 ** (np.floor(np.log10(prices)) - 2)
    return np.floor(prices / unit + 1e-9) * unit
