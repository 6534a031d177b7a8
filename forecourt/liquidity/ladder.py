"""The price ladder: how fast similar cars went at other asking prices."""

import datetime as dt

import numpy as np
import pandas as pd

from forecourt.liquidity.context import MarketContext
from forecourt.liquidity.hazard import ODDS_COLUMNS, HazardModel
from forecourt.listings.arrays import numbers

ASSOCIATION = "How fast similar cars went at each price: an association, not a promise of what a cut will do."
# Price-to-value at each rung.
RUNGS = np.array([0.9, 0.95, 1.0, 1.05, 1.1])
LADDER_COLUMNS = ("price", "price_to_value", *ODDS_COLUMNS)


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


def _round_down(prices: np.ndarray) -> np.ndarray:
    """To three figures, as a seller would write it."""
    unit = 10 ** (np.floor(np.log10(prices)) - 2)
    return np.floor(prices / unit + 1e-9) * unit
