"""Asking prices against fair prices, as they stood at the time."""

import numpy as np
import pandas as pd

from forecourt.dictionary import DAY, NUMBER, TEXT
from forecourt.history.record import History
from forecourt.liquidity.days import dates_of, day_numbers
from forecourt.liquidity.past_prices import PastPrices
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import rate
from forecourt.pricing.ridge import in_parts

QUANTILES = {"min": 0.0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1.0}
PERIOD_COLUMNS = {"date": DAY, "listings": "int64"} | dict.fromkeys([*QUANTILES, "sd"], NUMBER)
# The number of days to sample, which is as many rows as a table can show.
PERIODS = 12


def price_to_value_by_period(history: History, fair: pd.Series) -> pd.DataFrame:
    """PERIOD_COLUMNS for the stock on evenly spaced days: price over fair price, less 1."""
    listings, prices = history.listings, PastPrices(history, fair)
    first, last = day_numbers(listings, "first_seen"), day_numbers(listings, "last_seen")
    seen = np.unique(np.concatenate([first, last]))
    table = []
    for day in np.unique(np.quantile(seen, np.linspace(0, 1, PERIODS), method="nearest")):
        rows = np.flatnonzero((first <= day) & (day <= last) & listings["excluded"].isna())
        days = np.full(len(rows), day)
        gaps = pd.Series(prices.price_on(rows, days) / prices.fair_on(rows, days) - 1).dropna()
        if len(gaps):
            table.append([dates_of(days)[0], len(gaps), *gaps.quantile(list(QUANTILES.values())), gaps.std()])
    return pd.DataFrame(table, columns=list(PERIOD_COLUMNS)).astype(PERIOD_COLUMNS)


def fair_on_arrival(history: History, model: PriceModel) -> pd.Series:
    """Each listing's fair price on the day of its first sighting, unless it is in doubt."""
    listings = history.listings
    parts = (listings.iloc[rows] for rows in in_parts(len(listings)))
    rated = pd.concat(
        rate(model, model.calibration, part, model.estimate(part))[["fair_price", "doubt"]] for part in parts
    )
    return _when_first_seen(history, rated["fair_price"]).where(rated["doubt"].isna())


def first_ratings(
    history: History, model: PriceModel, calibration: Calibration, estimates: pd.DataFrame
) -> pd.Series:
    """The Rating of each listing's car at its first price and that day's level, or unknown.

    Curves by the last rating would credit the cheap ratings with all the days that passed before a cut.
    """
    listings = history.listings
    fair = rate(model, calibration, listings, estimates)["fair_price"]
    as_if_today = listings.assign(price=listings["first_price"] * fair / _when_first_seen(history, fair))
    rated = rate(model, calibration, as_if_today, estimates)
    return (
        listings["car"]
        .map(rated["rating"].where(rated["doubt"].isna()).set_axis(listings["key"]))
        .astype(TEXT)
    )


def _when_first_seen(history: History, fair: pd.Series) -> pd.Series:
    rows, days = np.arange(len(history.listings)), day_numbers(history.listings, "first_seen")
    return pd.Series(PastPrices(history, fair).fair_on(rows, days), history.listings.index)
