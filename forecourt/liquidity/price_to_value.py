"""Asking prices against fair prices, as they stood at the time."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from forecourt.dictionary import DAY, NUMBER, TEXT
from forecourt.history.record import History
from forecourt.liquidity.days import dates_of, day_numbers
from forecourt.liquidity.past_prices import PastPrices
from forecourt.listings.arrays import hashes
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import rate
from forecourt.pricing.ridge import in_parts

QUANTILES = {"min": 0.0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1.0}
PERIOD_COLUMNS = {"date": DAY, "listings": "int64"} | dict.fromkeys([*QUANTILES, "sd"], NUMBER)
# The number of days to sample, which is as many rows as a table can show.
PERIODS = 12
# The market's past level is learnt from at most this many listings. A year then has about a thousand a week,
# which gives a week's level to about half a percent.
LEVEL_SAMPLE_SIZE = 60_000
# LightGBM releases the GIL, so a second thread saves a third of the time. Each holds a part in memory.
THREADS = 2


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


def fair_on_arrival(history: History, model: PriceModel, wanted: pd.Index) -> pd.Series:
    """The fair price of each `wanted` listing on the day of its first sighting, unless it is in doubt."""
    listings = history.listings
    # The sample does not depend on what is wanted, so a filter changes no car's figure.
    sample = listings.index[np.argsort(hashes(listings, "key", str))[:LEVEL_SAMPLE_SIZE]]
    needed = sample.union(wanted)

    def rated_today(rows: slice) -> pd.DataFrame:
        part = listings.loc[needed[rows]]
        return rate(model, model.calibration, part, model.estimate(part))[["fair_price", "doubt"]]

    with ThreadPoolExecutor(THREADS) as threads:
        rated = pd.concat(threads.map(rated_today, in_parts(len(needed))))
    past = PastPrices(history, rated["fair_price"][sample])
    level = past.level_on(day_numbers(listings.loc[wanted, ["first_seen"]], "first_seen"))
    return (rated["fair_price"][wanted] * level).where(rated["doubt"][wanted].isna())


def first_ratings(
    history: History, model: PriceModel, calibration: Calibration, estimates: pd.DataFrame
) -> pd.Series:
    """The Rating of each listing's car at its first price and that day's level, or unknown.

    Curves by the last rating would credit the cheap ratings with all the days that passed before a cut.
    """
    listings = history.listings
    fair = rate(model, calibration, listings, estimates)["fair_price"]
    level = PastPrices(history, fair).level_on(day_numbers(listings, "first_seen"))
    as_if_today = listings.assign(price=listings["first_price"] / level)
    rated = rate(model, calibration, as_if_today, estimates)
    return (
        listings["car"]
        .map(rated["rating"].where(rated["doubt"].isna()).set_axis(listings["key"]))
        .astype(TEXT)
    )
