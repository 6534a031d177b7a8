"""How the market moved from period to period, and how a model aged meanwhile."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from forecourt.analysis.support import MIN_CARS, MIN_MODEL_CARS, require
from forecourt.drift.distributions import emd, holm, profile, psi
from forecourt.history.record import History
from forecourt.history.same_car import twin_keys
from forecourt.liquidity.days import day_numbers
from forecourt.liquidity.past_prices import PastPrices
from forecourt.listings.record import Unit
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train

PERIODS = 4
_DRIFT_FIGURES = {
    ("price", "psi"): "price_psi",
    ("price", "emd"): "price_emd",
    ("mileage", "psi"): "mileage_psi",
    ("year", "psi"): "year_psi",
    ("model", "psi"): "model_psi",
}


def require_time(cars: pd.DataFrame) -> None:
    require(cars["first_seen"].nunique() > 1, "All the cars were first seen on one day, so no change shows.")


def periods(cars: pd.DataFrame) -> pd.DataFrame:
    """Split the history into up to PERIODS spans, each with about the same number of `new_cars`."""
    seen = cars["first_seen"]
    require_time(cars)
    # The first day may bring a whole stock, which would leave the later periods short.
    later = seen[seen > seen.min()]
    ends = later.quantile(np.arange(1, PERIODS) / PERIODS, interpolation="lower")
    # A period cannot end on the last day, which in a table of last sightings is crowded too.
    ends = ends.clip(upper=seen[seen < seen.max()].max())
    kept: list[pd.Timestamp] = []
    for end in ends.drop_duplicates():
        inside = (seen <= end) & (seen > kept[-1]) if kept else seen <= end
        if min(inside.sum(), (seen > end).sum()) >= MIN_CARS:
            kept.append(end)
    require(kept, f"The history does not divide into two periods of {MIN_CARS} new cars each.")
    last = pd.Series([*kept, cars["last_seen"].max()])
    first = (last.shift() + pd.Timedelta(days=1)).fillna(seen.min())
    counts = [seen.between(*span).sum() for span in zip(first, last, strict=True)]
    return pd.DataFrame({"period": last.index + 1, "first_day": first, "last_day": last, "new_cars": counts})


def drift_between(history: History, spans: pd.DataFrame) -> pd.DataFrame:
    """For each pair of periods: all their listings (`full`), and those that they do not share (`disjoint`).

    KS assumes independent samples, so only the disjoint rows have a `p`, with Holm's correction.
    """
    prices = PastPrices(history)
    stocks = {
        span.period: _on_offer(history, prices, span.first_day, span.last_day) for span in spans.itertuples()
    }
    rows = []
    for (earlier, then), (later, now) in combinations(stocks.items(), 2):
        apart = then[~then["car"].isin(now["car"])], now[~now["car"].isin(then["car"])]
        for basis, pair in {"full": (then, now), "disjoint": apart}.items():
            if min(map(len, pair)) >= MIN_CARS:
                rows.append({"basis": basis, "earlier": earlier, "later": later} | _distances(*pair))
    require(rows, f"No two periods have {MIN_CARS} priced listings each.")
    table = pd.DataFrame(rows).sort_values("basis", ascending=False, kind="stable", ignore_index=True)
    disjoint = table["p"][table["basis"] == "disjoint"]
    return table.assign(p=pd.Series(holm(disjoint.to_numpy()), disjoint.index))


def backtests(cars: pd.DataFrame, spans: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """Models trained on one period (`single`) or on all up to it (`cumulative`), tried on later periods.

    In a period, all are tried on the same cars: those that none has seen. None is re-levelled.
    """
    period = np.searchsorted(spans["last_day"], cars["first_seen"]) + 1
    models, rows = {}, []
    for number, last_day in zip(spans["period"][:-1], spans["last_day"], strict=False):
        arms = {"cumulative": period <= number} | ({"single": period == number} if number > 1 else {})
        for arm, known in arms.items():
            if len(np.unique(twin_keys(cars[known]))) >= MIN_MODEL_CARS:
                models[arm, number] = train(cars[known], last_day.date(), unit)
        tried = cars[period == number + 1]
        for model in models.values():
            tried = tried[~model.has_seen(tried)]
        for trained, model in models.items() if len(tried) >= MIN_CARS else ():
            rated = rate(model, model.calibration, tried, model.estimate(tried))
            errors = accuracy(tried["price"], rated["fair_price"], rated["low"], rated["high"])
            figures = (errors[name] for name in ("cars", "mape", "median_bias", "coverage"))
            rows.append([number + 1, *trained, model.cars, *figures])
    require(
        rows, f"A backtest needs {MIN_MODEL_CARS} different cars, and {MIN_CARS} new ones in a later period."
    )
    columns = ["tested_on", "training", "trained_through", "training_cars", "cars"]
    return pd.DataFrame(rows, columns=[*columns, "mape_pct", "median_bias_pct", "covered_pct"])


def _on_offer(history: History, prices: PastPrices, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    """The usable listings seen in the period, at their last price in it."""
    listings = history.listings
    rows = np.flatnonzero(
        (listings["first_seen"] <= last) & (listings["last_seen"] >= first) & listings["excluded"].isna()
    )
    seen = listings.iloc[rows].assign(until=last)
    return seen.assign(price=prices.price_on(rows, day_numbers(seen, "until"))).dropna(subset="price")


def _distances(then: pd.DataFrame, now: pd.DataFrame) -> dict[str, float]:
    profiles = profile(then), profile(now)
    measured = {(each.feature, each.metric): each.value for each in (*psi(*profiles), *emd(*profiles))}
    test = stats.ks_2samp(then["price"], now["price"], method="asymp")
    figures: dict[str, float] = {"listings_then": len(then), "listings_later": len(now)}
    figures |= {name: measured.get(key, np.nan) for key, name in _DRIFT_FIGURES.items()}
    return figures | {"price_ks": test.statistic, "p": test.pvalue}
