"""The selling odds: a discrete-time hazard model, trained on a market's history."""

import datetime as dt
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from forecourt.history.record import History
from forecourt.liquidity.backtest import backtest
from forecourt.liquidity.boosting import MIN_EXITS, Chance
from forecourt.liquidity.context import MarketContext
from forecourt.liquidity.cut_effect import CutEffect, learn_cut_effect
from forecourt.liquidity.cuts import CUT_COLUMNS, CUT_DAYS, MIN_CUTS, CutModel
from forecourt.liquidity.days import day_number
from forecourt.liquidity.features import Describer, price_gap
from forecourt.liquidity.forecast import Forecast, Forecaster
from forecourt.liquidity.landmarks import Past
from forecourt.liquidity.serials import with_serial_dates
from forecourt.liquidity.spells import observation_window
from forecourt.pricing.storage import pack, unpack
from forecourt.pricing.trees import Columns, Trees

HORIZONS = (7, 14, 30)
GONE_COLUMNS = {days: f"gone_{days}d" for days in HORIZONS}
ODDS_COLUMNS = (*GONE_COLUMNS.values(), "median_days_left")
FOLDS = 5
# Raised whenever a stored model would no longer be read as it was meant.
FORMAT = 2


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
    # Format 1 did not.
    looked_for_cuts: bool = False

    @property
    def horizons(self) -> tuple[int, ...]:
        """Those that it answers."""
        return tuple(days for days in HORIZONS if self.forecaster and days <= self.history_days)

    def odds(self, cars: pd.DataFrame, context: MarketContext, today: dt.date) -> pd.DataFrame:
        """ODDS_COLUMNS and CUT_COLUMNS for each car, empty where the history does not reach that far.

        `cars` has the listing columns that are known and `fair_price`; stored listings have their history
        columns too.
        """
        odds = pd.DataFrame(np.nan, cars.index, [*ODDS_COLUMNS, *CUT_COLUMNS])
        if self.forecaster:
            described = self._describe(cars, context, today)
            odds[list(ODDS_COLUMNS)] = self.table(self.forecaster.forecast(*described), price_gap(cars))
            if self.cuts:
                cut = self.cuts.chance(*described).round(4)
                gone_first = self.cuts.gone_first(cut, odds[GONE_COLUMNS[CUT_DAYS]].to_numpy()).round(4)
                odds[list(CUT_COLUMNS)] = np.column_stack([cut, gone_first])
        return odds

    def forecast(self, cars: pd.DataFrame, context: MarketContext, today: dt.date) -> Forecast | None:
        return self.forecaster.forecast(*self._describe(cars, context, today)) if self.forecaster else None

    def cut_depths(self, cars: pd.DataFrame, context: MarketContext, today: dt.date) -> np.ndarray:
        """For each car, the usual cut of such adverts and a deep one, as shares of the price."""
        if self.cuts is None:
            return np.full((len(cars), 2), np.nan)
        return self.cuts.depth(cars, self._describe(cars, context, today)[2])

    def table(self, forecast: Forecast | None, gap: np.ndarray) -> np.ndarray:
        """ODDS_COLUMNS at those logs of price-to-value."""
        table = np.full((len(gap), len(ODDS_COLUMNS)), np.nan)
        if forecast is not None:
            for place, days in enumerate(self.horizons):
                table[:, place] = forecast.gone_within(days, gap).round(4)
            median = np.maximum(forecast.median_days(gap).round(1), 1)
            table[:, -1] = np.where(median <= self.history_days, median, np.nan)
        return table

    def why_empty(self, days: int, context: MarketContext) -> str | None:
        """A sentence on why there are no odds for that many days ahead, or None if there are."""
        if self.forecaster and days <= self.history_days:
            return None
        if (wanted := days - max(context.history_days, self.history_days)) > 0:
            return f"The {days}-day odds need {wanted} more day{'s' * (wanted > 1)} of history."
        if self.lacks_horizons(context):
            return f"The history is now long enough for {days}-day odds: run `forecourt retrain`."
        return f"The odds need {MIN_EXITS} or more confirmed exits, and the history has {self.exits}."

    def why_no_cuts(self, context: MarketContext) -> str | None:
        """A sentence on why there is no chance of a cut, or None if there is."""
        if self.cuts:
            return None
        if reason := self.why_empty(CUT_DAYS, context):
            return reason
        if not self.looked_for_cuts:
            return "The chance of a cut needs a newer model: run `forecourt retrain`."
        return f"The chance of a cut needs {MIN_CUTS} or more cars that were cut, and training found fewer."

    def lacks_horizons(self, context: MarketContext) -> bool:
        """Whether a model trained today would answer for more horizons, or be the first to look for cuts."""
        if self.forecaster is None:
            exits = sum(context.models["exits"])
            return context.history_days >= HORIZONS[0] and exits >= max(MIN_EXITS, 2 * self.exits)
        if not self.looked_for_cuts:
            return True
        return any(self.history_days < days <= context.history_days for days in HORIZONS)

    def to_bytes(self) -> bytes:
        return pack(self, FORMAT)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "HazardModel":
        return unpack(stored, FORMAT, (cls, Describer, Forecaster, Chance, CutModel, CutEffect, Trees))

    def _describe(
        self, cars: pd.DataFrame, context: MarketContext, today: dt.date
    ) -> tuple[pd.DataFrame, np.ndarray, Columns]:
        cars, days = with_serial_dates(cars, context.serials), np.full(len(cars), float(day_number(today)))
        return cars, days, self.describer.describe(cars, days, context)


def train_hazard(history: History, fair: pd.Series) -> HazardModel:
    """`fair` is each listing's out-of-fold fair price at today's level, indexed like the listings.

    A thin history gives a model that answers nothing and says why.
    """
    window = observation_window(history.listings, history.looked_days)
    if history.since:
        window = replace(window, began=max(window.began, day_number(history.since)))
    if window.days < HORIZONS[0]:
        return HazardModel(window.days, 0, Describer({}), None, {})
    past = Past(history, fair, window)
    exits = int((past.stays.adverts["gone"] & past.stays.adverts["is_last"]).sum())
    forecaster = Forecaster.fit(past.sample(past.stays), past.stays.expiry_ages, window.settled, FOLDS)
    if forecaster is None:
        return HazardModel(window.days, exits, past.describer, None, {})
    cuts = CutModel.fit(past, past.stays, window.latest, FOLDS)
    effect = learn_cut_effect(past)
    errors = backtest(past, HORIZONS)
    if effect.exits:
        errors |= {"cut_effect": round(effect.slope, 2), "cut_effect_error": round(effect.error, 2)}
    return HazardModel(window.days, exits, past.describer, forecaster, errors, cuts, effect, True)
