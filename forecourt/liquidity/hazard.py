"""The selling odds: a discrete-time hazard model, trained on a market's history."""

import datetime as dt
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from forecourt.history.record import History, flickers, in_stock
from forecourt.liquidity.backtest import backtest, why_failed
from forecourt.liquidity.boosting import MIN_EXITS, Chance
from forecourt.liquidity.context import MarketContext
from forecourt.liquidity.cut_effect import CutEffect, learn_cut_effect
from forecourt.liquidity.cuts import CUT_COLUMNS, CUT_DAYS, MIN_CUTS, CutModel
from forecourt.liquidity.days import day_number
from forecourt.liquidity.features import Describer, price_gap
from forecourt.liquidity.forecast import Forecast, Forecaster
from forecourt.liquidity.landmarks import Past
from forecourt.liquidity.serials import with_serial_dates
from forecourt.liquidity.spells import observation_window, resolves
from forecourt.listings.arrays import Cars, Columns
from forecourt.pricing.storage import pack, unpack
from forecourt.pricing.trees import Trees

HORIZONS = (7, 14, 30)
GONE_COLUMNS = {days: f"gone_{days}d" for days in HORIZONS}
ODDS_COLUMNS = (*GONE_COLUMNS.values(), "median_days_left")
FOLDS = 3
# A source flickers if it misses live cars for a week or more. If more than this share of the stock comes from
# such sources, the rest does not represent the market, and there are no odds.
MOST_FLICKERING = 0.5
FLICKERS = "the source misses cars that are still on offer for a week or more, so no exit can be dated"
# Increase this, and add a migration, whenever a stored model would no longer be read as it was meant.
FORMAT = 4


@dataclass(frozen=True)
class Outlook:
    """All that the model says of some cars. Each figure is NaN where the history does not reach that far."""

    # ODDS_COLUMNS and CUT_COLUMNS, at the prices that the cars ask.
    odds: Columns
    # For their odds at other prices. None where figures in days, such as the median, are withheld.
    forecast: Forecast | None
    # The usual cut of such adverts and a deep one, as shares of the price.
    usual_cut: np.ndarray
    deep_cut: np.ndarray


@dataclass(frozen=True)
class HazardModel:
    # From the first look to the last that training saw. The model claims nothing further ahead.
    history_days: int
    exits: int
    describer: Describer
    # None where there was too little to learn from.
    forecaster: Forecaster | None
    # For each horizon that the history can test, such as `auc_7d`: see `backtest`.
    errors: dict[str, float]
    cuts: CutModel | None = None
    cut_effect: CutEffect = field(default_factory=CutEffect)
    # The days between its history's looks.
    interval: int = 1
    # The share of the stock whose source flickers.
    flickering: float = 0.0

    @cached_property
    def horizons(self) -> tuple[int, ...]:
        """The horizons, in days, for which it gives odds."""
        reached = (days for days in HORIZONS if self.forecaster and days <= self.history_days)
        return tuple(days for days in reached if not self._why_withheld(days))

    @property
    def is_withheld(self) -> bool:
        """Whether any odds are withheld for a reason that a later retrain may remove."""
        return self.flickering > MOST_FLICKERING or any(why_failed(self.errors, days) for days in HORIZONS)

    @cached_property
    def _gives_days(self) -> bool:
        """Whether it gives figures in days, such as the median. They need the longest horizon's odds."""
        return not self._why_withheld(HORIZONS[-1])

    @cached_property
    def _sound_cuts(self) -> CutModel | None:
        return None if self._why_withheld(CUT_DAYS, of_cuts=True) else self.cuts

    def outlook(self, cars: Cars, context: MarketContext, today: dt.date) -> Outlook:
        """Return the cars' odds. They need `fair_price`; a listing's other columns are used if present."""
        unknown = np.full(len(cars), np.nan)
        odds = dict.fromkeys((*ODDS_COLUMNS, *CUT_COLUMNS), unknown)
        if self.forecaster is None:
            return Outlook(odds, None, unknown, unknown)
        cars, days = with_serial_dates(cars, context.serials), np.full(len(cars), float(day_number(today)))
        described = self.describer.describe(cars, days, context)
        forecast = self.forecaster.forecast(cars, days, described).quickened(context.quickening)
        odds |= self.odds_at(forecast, price_gap(cars))
        if cuts := self._sound_cuts:
            is_covered = forecast.covers(price_gap(cars))
            odds["cut_14d"] = np.where(is_covered, cuts.chance(cars, days, described), np.nan).round(4)
            odds["gone_first_14d"] = cuts.gone_first(odds["cut_14d"], odds[GONE_COLUMNS[CUT_DAYS]]).round(4)
        usual_cut, deep_cut = self.cuts.depth(cars, described).T if self.cuts else (unknown, unknown)
        return Outlook(odds, forecast if self._gives_days else None, usual_cut, deep_cut)

    def odds_at(self, forecast: Forecast, gap: np.ndarray) -> Columns:
        """ODDS_COLUMNS at those logs of price-to-value."""
        is_covered = forecast.covers(gap)
        odds = {
            name: np.where(
                is_covered & (days in self.horizons), forecast.gone_within(days, gap), np.nan
            ).round(4)
            for days, name in GONE_COLUMNS.items()
        }
        return odds | {"median_days_left": self.median_days(forecast, gap)}

    def median_days(self, forecast: Forecast, gap: np.ndarray) -> np.ndarray:
        """Return the median days left, or NaN if that is withheld or longer than the history."""
        median = np.maximum(forecast.median_days(gap).round(1), 1)
        return np.where(
            self._gives_days & forecast.covers(gap) & (median <= self.history_days), median, np.nan
        )

    def why_empty(self, days: int, context: MarketContext) -> str | None:
        """A sentence on why there are no odds for that many days ahead, or None if there are."""
        if days in self.horizons:
            return None
        if reason := self._why_withheld(days):
            return reason
        if (wanted := days - max(context.history_days, self.history_days)) > 0:
            return f"The {days}-day odds need {wanted} more {'days' if wanted > 1 else 'day'} of history."
        if self.lacks_horizons(context):
            return f"The history is now long enough for {days}-day odds: run `forecourt retrain`."
        return f"The odds need {MIN_EXITS} or more confirmed exits, and the history has {self.exits}."

    def why_no_cuts(self, context: MarketContext) -> str | None:
        """A sentence on why there is no chance of a cut, or None if there is."""
        if self._sound_cuts:
            return None
        if reason := self._why_withheld(CUT_DAYS, of_cuts=True) or self.why_empty(CUT_DAYS, context):
            return reason
        return f"The chance of a cut needs {MIN_CUTS} or more cars that were cut, and training found fewer."

    def lacks_horizons(self, context: MarketContext) -> bool:
        """Whether a model trained today would answer for more horizons."""
        if self.flickering > MOST_FLICKERING:
            return False
        if self.forecaster is None:
            exits = sum(context.models["exits"])
            return context.history_days >= HORIZONS[0] and exits >= max(MIN_EXITS, 2 * self.exits)
        return any(self.history_days < days <= context.history_days for days in HORIZONS)

    def to_bytes(self) -> bytes:
        return pack(self, FORMAT)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "HazardModel":
        return unpack(stored, FORMAT, (cls, Describer, Forecaster, Chance, CutModel, CutEffect, Trees))

    def _why_withheld(self, days: int, of_cuts: bool = False) -> str | None:
        if self.flickering > MOST_FLICKERING:
            return f"There are no odds: {FLICKERS}."
        if not resolves(self.interval, days):
            return f"Snapshots that are {self.interval} days apart give no {days}-day odds."
        if failure := why_failed(self.errors, days, of_cuts):
            odds = "The odds of a cut" if of_cuts else f"The {days}-day odds"
            return f"{odds} are withheld, as the last backtest failed: {failure}."
        return None


def train_hazard(history: History, fair: pd.Series) -> HazardModel:
    """Train the selling odds, the chance of a cut and the effect of a cut.

    `fair` is each listing's out-of-fold fair price at today's level, indexed like the listings. A thin
    history gives a model that answers nothing and says why.
    """
    window = observation_window(history.listings, history.looked_days)
    if history.since:
        window = replace(window, began=max(window.began, day_number(history.since)))
    stock = history.listings[in_stock(history.listings, history.today) & history.listings["watched"]]
    flickering = round(float(flickers(stock).sum() / max(len(stock), 1)), 3)
    empty = HazardModel(
        window.days, 0, Describer({}), None, {}, interval=window.interval, flickering=flickering
    )
    if window.days < HORIZONS[0] or flickering > MOST_FLICKERING:
        return empty
    past = Past(history, fair, window)
    exits = int((past.stays.adverts["gone"] & past.stays.adverts["is_last"]).sum())
    forecaster = Forecaster.fit(past.sample(past.stays), past.stays.expiry_ages, window.settled, FOLDS)
    model = replace(empty, exits=exits, describer=past.describer, forecaster=forecaster)
    if forecaster is None:
        return model
    cuts = CutModel.fit(past, past.stays, window.latest)
    effect = learn_cut_effect(past)
    errors = backtest(past, HORIZONS)
    if effect.exits:
        errors |= {"cut_effect": round(effect.slope, 2), "cut_effect_error": round(effect.error, 2)}
    return replace(model, errors=errors, cuts=cuts, cut_effect=effect)
