"""The price ladder: how fast similar cars went at other asking prices."""

from dataclasses import dataclass

import numpy as np

from forecourt.liquidity.forecast import Forecast
from forecourt.liquidity.hazard import HazardModel
from forecourt.listings.arrays import records

ASSOCIATION = "How fast similar cars went at each price: an association, not a promise of what a cut will do."
# Price-to-value at each rung.
RUNGS = np.array([0.9, 0.95, 1.0, 1.05, 1.1])


@dataclass(frozen=True, slots=True)
class Rung:
    """A row of the dictionary's table `ladder`."""

    price: float
    price_to_value: float
    gone_7d: float | None
    gone_14d: float | None
    gone_30d: float | None
    median_days_left: float | None


def price_ladder(model: HazardModel, forecast: Forecast | None, fair_price: float) -> list[Rung]:
    """Return one car's odds at several prices, cheapest first. Show them with ASSOCIATION.

    There are no rungs outside the prices that the data supports, and none without odds or a fair price.
    """
    if forecast is None or not fair_price > 0:
        return []
    lowest, highest = forecast.forecaster.demand.knots[[0, -1]]
    rungs = RUNGS[(RUNGS == 1) | ((np.log(RUNGS) >= lowest) & (np.log(RUNGS) <= highest))]
    prices = np.where(rungs == 1, fair_price, _round_down(fair_price * rungs))
    odds = model.odds_at(forecast, np.log(prices / fair_price))
    return records(Rung, {"price": prices, "price_to_value": rungs, **odds})


def _round_down(prices: np.ndarray) -> np.ndarray:
    """Round down to three significant figures, as a seller would write a price."""
    unit = 10 ** (np.floor(np.log10(prices)) - 2)
    return np.floor(prices / unit + 1e-9) * unit
