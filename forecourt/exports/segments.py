"""The `segments` table: each model's stock, flows and pace in each period."""

import datetime as dt
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from forecourt.analysis.depreciation import depreciation
from forecourt.display.tables import with_notes
from forecourt.exports.groups import By, group_keys, with_names
from forecourt.history.record import FRESH_DAYS, History, Status, usual_wait
from forecourt.liquidity.curves import MIN_AT_RISK, median_days, survival_curves
from forecourt.liquidity.days import dates_of, day_number, day_numbers
from forecourt.liquidity.hazard import FLICKERS
from forecourt.liquidity.price_steps import first_prices, price_steps
from forecourt.liquidity.spells import has_dated_exit, is_arrival, observation_window, spells
from forecourt.liquidity.supply import MIN_EXITS, PastStock, model_supply
from forecourt.listings.names import model_keys
from forecourt.pricing.observations import observations
from forecourt.valuation.valuer import CALIBRATION_DAYS

Period = Literal["day", "week", "month", "all"]
UNWATCHED = (
    "Flows, days' supply and time on the market need complete snapshots of several days. Without them, "
    f"a car counts as stock for {FRESH_DAYS} days after it was last seen."
)
_FREQUENCIES = {"day": "D", "week": "W", "month": "M"}


@dataclass(frozen=True)
class Periods:
    """The table's periods, in day numbers.

    Each ends on a day that has a snapshot, and includes any days without one since the period before.
    """

    start: np.ndarray
    last: np.ndarray
    # The day before the first period.
    before: int

    @classmethod
    def of(cls, history: History, period: Period, since: dt.date, until: dt.date) -> "Periods":
        looks = [day for day in history.looked_days if day <= history.today]
        # Between two looks, a sample or a partial snapshot would show only some of a day's flows.
        others = pd.DatetimeIndex(history.listings["first_seen"].unique()).date
        days = sorted(
            {*looks, history.today, *(d for d in others if not (looks and looks[0] < d < looks[-1]))}
        )
        dates = pd.DataFrame({"last": pd.to_datetime([day for day in days if since <= day <= until])})
        begins = dates["last"].dt.to_period(_FREQUENCIES.get(period, "D")).dt.start_time
        dates["start"] = begins.min() if period == "all" else begins
        dates = dates.drop_duplicates("start", keep="last")
        before = max((day_number(day) for day in days if day < since), default=day_number(days[0]) - 1)
        return cls(
            day_numbers(dates, "start").clip(min=day_number(since)), day_numbers(dates, "last"), before
        )

    def holding(self, days: np.ndarray) -> np.ndarray:
        """Return the index of the period that holds each day, or -1."""
        return np.where((days > self.before) & (days <= self.last[-1]), np.searchsorted(self.last, days), -1)

    def __iter__(self) -> Iterator[tuple[int, int, int]]:
        """Yield each period's index, the day before it, and its last day."""
        lasts = self.last.astype(int).tolist()
        return zip(range(len(lasts)), [self.before, *lasts], lasts, strict=False)


def segment_table(
    history: History,
    selected: pd.Series,
    by: By,
    period: Period,
    since: dt.date = dt.date.min,
    until: dt.date = dt.date.max,
    columns: Collection[str] | None = None,
) -> pd.DataFrame:
    """Build the table. The slower figures are left out if `columns` is given and does not name them."""
    periods = Periods.of(history, period, since, until)
    if not len(periods.last):
        return pd.DataFrame()
    figures = _Figures(history, selected, by, periods)
    if not figures.counted.any():
        return with_notes(pd.DataFrame(), ["All these adverts are excluded as implausible."])
    table = figures.stock_and_flows()
    slower: dict[Callable[[], pd.DataFrame], tuple[str, ...]] = {
        figures.days_supply: ("days_supply",),
        figures.median_days: ("median_days", "median_days_low", "median_days_high"),
        figures.depreciation: ("depreciation_pct",),
    }
    for part, names in slower.items():
        if columns is None or set(names) & set(columns):
            table = table.join(part())
    table = table.reset_index("place").sort_values(["place", "stock"], ascending=[True, False], kind="stable")
    places = table.pop("place").to_numpy(int)
    table = table.round(dict.fromkeys(table.select_dtypes("number"), 4)).assign(
        period=dates_of(periods.start[places]), last_day=dates_of(periods.last[places])
    )
    notes = [] if figures.is_followed[figures.counted].all() else [UNWATCHED]
    if not has_dated_exit(history.listings)[selected].all():
        notes.append(f"Some cars count in outflow late, and not in time on the market: {FLICKERS}.")
    return with_notes(with_names(table, history.listings, by), notes)


class _Figures:
    """Works out the table's columns. Each result is indexed by `place` (the period's index) and `group`."""

    def __init__(self, history: History, selected: pd.Series, by: By, periods: Periods) -> None:
        self.history, self.listings, self.periods = history, history.listings, periods
        self.counted = (selected & self.listings["excluded"].isna()).to_numpy()
        self.groups, self.models = group_keys(self.listings, by), model_keys(self.listings)
        self.stock = PastStock(history)
        # Whether any advert of its group could have been seen to go.
        self.is_followed = self.listings["watched"].groupby(self.groups).transform("any")

    def stock_and_flows(self) -> pd.DataFrame:
        listings, window = self.listings, observation_window(self.listings, self.history.looked_days)
        settled = min(window.settled, window.latest - usual_wait(listings))
        order = listings.assign(is_open=listings["status"] != Status.GONE)[["last_seen", "is_open", "car"]]
        is_last = ~order.sort_values(["last_seen", "is_open"])["car"].duplicated(keep="last").sort_index()
        absent = day_numbers(listings, "absent_since")
        has_left = is_last & (listings["status"] == Status.GONE) & (absent <= settled)
        first_seen = day_numbers(listings, "first_seen")
        is_first = listings["car"] == listings["key"]
        steps = price_steps(self.history)
        cuts = steps[(steps["change_pct"] < 0) & self.counted[steps.index]]
        depths = self._grouped(-cuts["change_pct"], day_numbers(cuts, "date"))
        counts = {
            "inflow": self._count(is_arrival(listings), first_seen),
            "found": self._count(is_first & ~is_arrival(listings), first_seen),
            "outflow": self._count(has_left, absent),
            "lost": self._count(is_last & ~has_left, self.stock.off),
            "cuts": depths.size(),
        }
        table = pd.concat([self._stock(), pd.DataFrame(counts | {"cut_pct": depths.median()})], axis=1)
        table = table.fillna(dict.fromkeys(["stock", *counts], 0)).drop(-1, level="place", errors="ignore")
        places = table.index.get_level_values("place").to_numpy(int)
        last, before = self.periods.last[places], np.append(self.periods.before, self.periods.last)[places]
        looks = self.periods.holding(np.array([day_number(day) for day in self.history.looked_days]))
        is_followed = table.index.get_level_values("group").isin(self.groups[self.is_followed].unique())
        is_watched = is_followed & np.isin(places, looks) & (last > window.began)
        is_settled = is_watched & (
            np.maximum(before + 1, np.minimum(self.periods.start[places], last)) <= settled
        )
        return table.assign(
            inflow=table["inflow"].where(is_watched | (table["inflow"] > 0)),
            outflow=table["outflow"].where(is_settled),
            outflow_through=dates_of(np.where(is_settled, np.minimum(last, settled), np.nan)),
            cuts=table["cuts"].where(is_watched | (table["cuts"] > 0)),
        ).sort_index()

    def days_supply(self) -> pd.DataFrame:
        listings, groups = self.listings, self.groups.groupby(self.models).first()
        listings = listings.assign(excluded=listings["excluded"].where(self.counted, "not selected"))
        first, last = day_numbers(listings, "first_seen"), day_numbers(listings, "last_seen")
        is_open = (listings["status"] != Status.GONE) & listings["censored"].isna()
        # A source that misses cars now did so before that was noticed, so its listings are left out of past
        # days.
        is_dated, parts = has_dated_exit(listings), {}
        for place, _, day in self.periods:
            is_stock = pd.Series(listings.index.isin(self.stock.on(day).index), listings.index)
            # The listings that a valuation's days' supply rests on.
            recent = (first <= day) & ((last >= day - CALIBRATION_DAYS) | is_open | is_stock)
            date = dates_of(np.array(day)).item().date()
            recent &= is_dated | (date == self.history.today)
            supply = model_supply(listings[recent], is_stock[recent], self.history.looked_days, date)
            known = supply.dropna(subset="daily_exits")
            sums = known[["stock", "exits", "daily_exits"]].groupby(known["model_key"].map(groups)).sum()
            sums = sums[sums["exits"] >= MIN_EXITS]
            parts[place] = pd.DataFrame({"days_supply": sums["stock"] / sums["daily_exits"]})
        return _stacked(parts)

    def median_days(self) -> pd.DataFrame:
        """Estimate each group's median time on the market in each period.

        A period's curve is made of its own days at risk, so that the newest periods have one too.
        """
        every = spells(self.history)
        cars = every.cars[every.cars["start_known"] & self.counted[every.cars.index]]
        start, parts = day_numbers(cars, "start"), {}
        for place, before, last in self.periods:
            own = cars.assign(
                entry=np.maximum(cars["entry"], before - start),
                duration=np.minimum(cars["duration"], last - start),
                gone=cars["gone"] & (cars["duration"] <= last - start),
            ).query("duration > entry")
            exits = own["gone"].groupby(self.groups)
            own = own[(exits.transform("size") >= MIN_AT_RISK) & (exits.transform("sum") > 0)]
            medians = median_days(survival_curves(replace(every, cars=own), self.groups)).set_index("group")
            parts[place] = medians[["median", "low", "high"]].set_axis(
                ["median_days", "median_days_low", "median_days_high"], axis=1
            )
        return _stacked(parts)

    def depreciation(self) -> pd.DataFrame:
        """Estimate the yearly loss of value. A make or the market gets its models' mean, weighted by cars."""
        cars, groups = observations(self.listings), self.groups.groupby(self.models).first()
        places = np.where(self.counted[cars.index], self.periods.holding(day_numbers(cars, "first_seen")), -1)
        parts = {}
        for place, _, _ in self.periods:
            slopes = depreciation(cars[places == place], self.models)
            sums = (
                slopes.assign(loss=-slopes["per_year_pct"] * slopes["cars"])
                .groupby(groups[slopes.index])
                .sum()
            )
            parts[place] = pd.DataFrame({"depreciation_pct": sums["loss"] / sums["cars"]})
        return _stacked(parts)

    def _stock(self) -> pd.DataFrame:
        listings, parts = self.listings, {}
        # A re-post goes on from the car's first price. A copy elsewhere has its own.
        own = first_prices(self.history)
        firsts = listings[["last_seen"]].assign(price=own).set_axis(listings["key"]).reindex(listings["car"])
        first_price = own.mask(
            firsts["last_seen"].to_numpy() < listings["first_seen"], firsts["price"].to_numpy()
        )
        first_price = first_price.where(listings["watched"]).to_numpy()
        codes, groups = pd.factorize(self.groups)
        for place, _, day in self.periods:
            prices = self.stock.on(day)
            prices = prices[self.counted[prices.index]]
            reduced = (100.0 * (prices < first_price[prices.index])).where(first_price[prices.index] > 0)
            by = codes[prices.index]
            stock = prices.groupby(by).agg(stock="size", median_price="median")
            parts[place] = stock.assign(reduced_pct=reduced.groupby(by).mean()).set_axis(groups[stock.index])
        return _stacked(parts)

    def _count(self, which: pd.Series, days: np.ndarray) -> pd.Series:
        rows = which.to_numpy() & self.counted
        return self._grouped(which[rows], days[rows]).size()

    def _grouped(self, values: pd.Series, days: np.ndarray) -> "pd.api.typing.SeriesGroupBy":
        places = pd.Index(self.periods.holding(days), name="place")
        return values.groupby([places, pd.Index(self.groups[values.index], name="group")])


def _stacked(parts: dict[int, pd.DataFrame]) -> pd.DataFrame:
    typed = {place: part.set_axis(part.index.astype("str")) for place, part in parts.items()}
    return pd.concat(typed, names=["place", "group"])
