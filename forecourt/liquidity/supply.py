"""The cars on offer on any day, and how many days they would last."""

import datetime as dt
from collections.abc import Sequence

import numpy as np
import pandas as pd

from forecourt.dictionary import NUMBER, TEXT
from forecourt.history.record import FRESH_DAYS, History, Status, flickers, in_stock, on_offer
from forecourt.liquidity.days import day_number, day_numbers
from forecourt.liquidity.past_prices import PastPrices
from forecourt.liquidity.rivals import WINDOW_DAYS
from forecourt.liquidity.spells import observation_window, stays
from forecourt.listings.names import model_keys

SUPPLY_COLUMNS = {
    "model_key": TEXT,
    "make": TEXT,
    "model": TEXT,
    "stock": "int64",
    "exits": "int64",
    "daily_exits": NUMBER,
    "days_supply": NUMBER,
}
# With fewer exits, a rate could as well be half or twice as high.
MIN_EXITS = 5
# Each band with the oldest age in it.
AGE_BANDS = {"Up to 3 years": 3, "4 to 7 years": 7, "8 to 12 years": 12, "Over 12 years": np.inf}


class PastStock:
    """`history.record.in_stock` for any day. An advert that was missed and came back never left."""

    def __init__(self, history: History) -> None:
        listings, self._prices = history.listings, PastPrices(history)
        self._first, self._last = day_numbers(listings, "first_seen"), day_numbers(listings, "last_seen")
        # An advert stays in the stock through a look that did not cover it.
        left = np.fmax(day_numbers(listings, "absent_since"), self._last + 1)
        left = np.where(listings["status"] == Status.LIVE, self._last + FRESH_DAYS + 1, left)
        # The first day on which each advert was not in the stock.
        self.off = np.where(
            on_offer(listings, history.today), np.inf, left.clip(max=day_number(history.today))
        )
        self._car = pd.factorize(listings["car"])[0]
        self._is_shared = listings["car"].duplicated(keep=False).to_numpy()

    def on(self, day: int) -> pd.Series:
        """Return each car's asking price on that day, indexed by its advert's position in the listings."""
        rows = np.flatnonzero((self._first <= day) & (day < self.off))
        prices = pd.Series(self._prices.price_on(rows, np.full(len(rows), day)), rows)
        shared = rows[self._is_shared[rows]]
        shared = shared[np.lexsort((self._first[shared], prices[shared], -self._last[shared].clip(max=day)))]
        return prices.drop(shared[pd.Index(self._car[shared]).duplicated()])


def model_supply(
    listings: pd.DataFrame, is_stock: pd.Series, looked_days: Sequence[dt.date], day: dt.date
) -> pd.DataFrame:
    """SUPPLY_COLUMNS for each model seen in the WINDOW_DAYS up to that day, the best stocked first.

    `days_supply` is the day's stock over the daily exits.
    """
    cars = _recent_cars(listings, is_stock, looked_days, day)
    models = cars.groupby("model_key")
    table = models.agg({"make": "first", "model": "first", "stock": "sum", "exits": "sum", "days": "first"})
    table["daily_exits"] = table["exits"] / table["days"]
    table["days_supply"] = (table["stock"] * table["days"] / table["exits"]).where(
        table["exits"] >= MIN_EXITS
    )
    table = table.reset_index().sort_values("stock", ascending=False, kind="stable", ignore_index=True)
    return table[list(SUPPLY_COLUMNS)].astype(SUPPLY_COLUMNS)


def supply_by_age(history: History) -> pd.DataFrame:
    """Return today's `days_supply` by model and age band, with its 90% interval from `low` to `high`.

    Rows are sorted by `high`, so that a few lucky exits cannot put a rare car at the top.
    """
    listings, today = history.listings, history.today
    cars = _recent_cars(listings, in_stock(listings, today), history.looked_days, today)
    ages = pd.cut(today.year - listings["year"], [-np.inf, *AGE_BANDS.values()], labels=list(AGE_BANDS))
    cars = cars.assign(
        ages=ages,
        median_price=listings["price"].where(cars["stock"].reindex(listings.index, fill_value=False)),
    )
    table = cars.groupby(["model_key", "ages"], observed=True).agg(
        {
            "make": "first",
            "model": "first",
            "stock": "sum",
            "exits": "sum",
            "days": "first",
            "median_price": "median",
        }
    )
    table = table[(table[["exits", "stock"]] >= MIN_EXITS).all(axis=1) & table["days"].notna()].reset_index()
    days_supply = table["stock"] * table["days"] / table["exits"]
    # Both the stock and the exits are counts, so each is known to about its square root.
    spread = np.exp(1.645 * np.sqrt(1 / table["exits"] + 1 / table["stock"]))
    table = table.assign(days_supply=days_supply, low=days_supply / spread, high=days_supply * spread)
    return table.sort_values("high", ignore_index=True)


def _recent_cars(
    listings: pd.DataFrame, is_stock: pd.Series, looked_days: Sequence[dt.date], day: dt.date
) -> pd.DataFrame:
    """Whether each recent advert counts in the `stock` or the `exits`; and its model's `days` watched."""
    window = observation_window(listings, looked_days)
    until = min(window.settled, day_number(day))
    since = max(window.began, until - WINDOW_DAYS)
    adverts = stays(listings, window, since, until).adverts
    first_seen = pd.Series(day_numbers(listings, "first_seen"), listings.index)
    cars = listings[["make", "wait_days"]].assign(
        model=listings["family"],
        model_key=model_keys(listings),
        stock=is_stock,
        exits=(adverts["gone"] & adverts["is_last"]).reindex(listings.index, fill_value=False),
        first_seen=first_seen,
        found=first_seen.where(listings["watched"] & listings["absent_before"].isna()),
    )
    recent = cars["stock"] | cars["exits"] | (day_numbers(listings, "last_seen") >= since)
    cars = cars[recent & listings["excluded"].isna() & listings["family"].notna()]
    table = cars.groupby("model_key").agg({"first_seen": "min", "found": "min", "wait_days": "median"})
    # A model whose first adverts were found in place has been watched only since then.
    added = table["found"].where(table["found"] == table["first_seen"])
    days = np.minimum(until, window.latest - table["wait_days"]) - np.fmax(added, since)
    # A source that flickers shows only a part of its stock on any day.
    return cars.assign(days=cars["model_key"].map(days.where(~flickers(table) & (days > 0))).astype(float))
