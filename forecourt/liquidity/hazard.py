"""The selling odds: a discrete-time hazard model, trained on a market's history."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecourt.history.record import History
from forecourt.liquidity.boosting import MIN_EXITS, Chance
from forecourt.liquidity.context import MarketContext
from forecourt.liquidity.days import day_number
from forecourt.liquidity.features import Describer, price_gap
from forecourt.liquidity.forecast import Forecast, Forecaster
from forecourt.liquidity.landmarks import Past
from forecourt.liquidity.serials import with_serial_dates
from forecourt.liquidity.spells import observation_window
from forecourt.pricing.storage import pack, unpack
from forecourt.pricing.trees import Trees

HORIZONS = (7, 14, 30)
GONE_COLUMNS = {days: f"gone_{days}d" for days in HORIZONS}
ODDS_COLUMNS = (*GONE_COLUMNS.values(), "median_days_left")
FOLDS = 5
# The backtest is only a measurement, and gets by with fewer.
BACKTEST_FOLDS = 2
# Raised whenever a stored model would no longer be read as it was meant.
FORMAT = 1


@dataclass(frozen=True)
class HazardModel:
    # From the first look to the last that training saw. The model claims nothing further ahead.
    history_days: int
    exits: int
    describer: Describer
    # None where there was too little to learn from.
    forecaster: Forecaster | None
    # For each horizon that the history can test, such as `auc_7d`: see `_backtest`.
    errors: dict[str, float]

    @property
    def horizons(self) -> tuple[int, ...]:
        """Those that it answers."""
        return tuple(days for days in HORIZONS if self.forecaster and days <= self.history_days)

    def odds(self, cars: pd.DataFrame, context: MarketContext, today: dt.date) -> pd.DataFrame:
        """ODDS_COLUMNS for each car, empty where the history does not reach that far.

        `cars` has the listing columns that are known and `fair_price`; stored listings have their history
        columns too.
        """
        table = self.table(self.forecast(cars, context, today), price_gap(cars))
        return pd.DataFrame(table, cars.index, list(ODDS_COLUMNS))

    def forecast(self, cars: pd.DataFrame, context: MarketContext, today: dt.date) -> Forecast | None:
        if self.forecaster is None:
            return None
        cars, days = with_serial_dates(cars, context.serials), np.full(len(cars), float(day_number(today)))
        return self.forecaster.forecast(cars, days, self.describer.describe(cars, days, context))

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

    def lacks_horizons(self, context: MarketContext) -> bool:
        """Whether a model trained today would answer for more horizons."""
        if self.forecaster is None:
            exits = sum(context.models["exits"])
            return context.history_days >= HORIZONS[0] and exits >= max(MIN_EXITS, 2 * self.exits)
        return any(self.history_days < days <= context.history_days for days in HORIZONS)

    def to_bytes(self) -> bytes:
        return pack(self, FORMAT)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "HazardModel":
        return unpack(stored, FORMAT, (cls, Describer, Forecaster, Chance, Trees))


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
    return HazardModel(window.days, exits, past.describer, forecaster, _backtest(past) if forecaster else {})


def _backtest(past: Past) -> dict[str, float]:
    """Trains on the days before a cut-off, and scores that day's live listings on the days after it."""
    window = past.window
    horizons = [days for days in HORIZONS if 2 * days <= window.settled - window.began]
    if not horizons:
        return {}
    cut = past.last_look_by(window.settled - horizons[-1])
    known, live = past.stays_until(cut), past.live_on(cut)
    forecaster = Forecaster.fit(past.sample(known), known.expiry_ages, cut, BACKTEST_FOLDS)
    if forecaster is None:
        return {}
    forecast = forecaster.forecast(live.cars, live.days, live.columns)
    days_left = live.outcomes["car_end"].to_numpy() - cut
    left = (live.outcomes["gone"] | live.outcomes["expired"]).to_numpy()
    errors: dict[str, float] = {}
    for days in horizons:
        scored = left | (days_left >= days)
        gone, guess = (
            (days_left <= days)[scored] & left[scored],
            forecast.gone_within(days, price_gap(live.cars))[scored],
        )
        if gone.any() and not gone.all():
            errors |= {
                f"{name}_{days}d": round(float(figure), 4) for name, figure in _scores(gone, guess).items()
            }
    return errors


def _scores(gone: np.ndarray, guess: np.ndarray) -> dict[str, float]:
    ranks = pd.Series(guess).rank().to_numpy()
    return {
        "listings": len(gone),
        "gone": gone.mean(),
        "predicted": guess.mean(),
        "auc": (ranks[gone].mean() - (gone.sum() + 1) / 2) / (~gone).sum(),
        "brier": np.mean((guess - gone) ** 2),
    }
