"""Both models' answers for any cars on one day, and all that doubt withholds."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from forecourt.history.record import Status
from forecourt.liquidity import context as liquidity_context
from forecourt.liquidity.context import MarketContext, market_context
from forecourt.liquidity.hazard import HORIZONS, ODDS_COLUMNS, HazardModel
from forecourt.liquidity.ladder import price_for_days, price_ladder
from forecourt.pricing import calibration as price_calibration
from forecourt.pricing.calibration import Calibration, recalibrate
from forecourt.pricing.explanation import Effect, explain
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import BAND_COLUMNS, rate

# A day's calibration needs the listings seen in this many days, and no others.
CALIBRATION_DAYS = max(price_calibration.RECENT_DAYS, liquidity_context.RECENT_DAYS)
ANSWER_COLUMNS = ("fair_price", "low", "high", "rating", *ODDS_COLUMNS, *BAND_COLUMNS, "doubt")

TOO_SMALL = "The market is too small to model, so prices rest on comparables alone."
HAS_LEFT = "Its advert has left the market: leave its id and address out, to price it as a fresh one."
OUTDATED = "the model learnt from data since removed: retrain"
OFF_MARKET = "new prices are far from the model's: check the source, or retrain"
# The model is off the market when its range holds under half of at least this many of the newest cars.
FEWEST_TO_JUDGE, NEWEST_DAYS = 20, 7


@dataclass(frozen=True)
class Models:
    price: PriceModel
    hazard: HazardModel


@dataclass(frozen=True)
class Valuer:
    models: Models
    calibration: Calibration
    context: MarketContext
    # Why no car gets a verdict today, if that is so.
    doubt: str | None = None

    @classmethod
    def for_day(
        cls,
        models: Models,
        recent: pd.DataFrame,
        estimates: pd.DataFrame,
        looked_days: Sequence[dt.date],
        today: dt.date,
        outdated: bool = False,
    ) -> "Valuer":
        """With the market's level, margins and pace taken from the listings of the last CALIBRATION_DAYS."""
        since = pd.Timestamp(today - dt.timedelta(days=price_calibration.RECENT_DAYS))
        new = recent["first_seen"] >= since
        calibration = recalibrate(models.price, recent[new], estimates[new], today)
        off_market = _misses_new_prices(models.price, calibration, recent[new], estimates[new])
        doubt = OUTDATED if outdated else OFF_MARKET if off_market else None
        return cls(models, calibration, market_context(recent, looked_days, today), doubt)

    @property
    def day(self) -> dt.date:
        return self.calibration.day

    @property
    def lacks_horizons(self) -> bool:
        """Whether the history is now long enough for odds that these models cannot give."""
        return self.models.hazard.lacks_horizons(self.context)

    @property
    def price_caveats(self) -> list[str]:
        return [TOO_SMALL] if self.models.price.method == "comparables" else []

    @property
    def odds_caveats(self) -> list[str]:
        reasons = (self.models.hazard.why_empty(days, self.context) for days in HORIZONS)
        return list(dict.fromkeys(filter(None, reasons)))

    @property
    def caveats(self) -> list[str]:
        """What holds for every answer in this market today."""
        return self.price_caveats + self.odds_caveats

    def value(self, cars: pd.DataFrame, estimates: pd.DataFrame | None = None) -> pd.DataFrame:
        """The cars with ANSWER_COLUMNS and `score`. They are stored listings, or as `identify` gives them.

        In doubt, the reason takes the verdict's place, and only the estimate and its range remain, as a rough
        guess. Finer figures would lend it a weight that it lacks.
        """
        estimates = self.models.price.estimate(cars) if estimates is None else estimates
        rated = rate(self.models.price, self.calibration, cars, estimates)
        if self.doubt:
            rated["doubt"] = self.doubt
        rated["rating"] = rated["doubt"].fillna(rated["rating"])
        rated.loc[rated["doubt"].notna(), ["score", *BAND_COLUMNS]] = float("nan")
        valued = pd.concat([cars, rated], axis=1)
        odds = self.models.hazard.odds(valued[_has_odds(valued)], self.context, self.day)
        return pd.concat([valued, odds.reindex(valued.index)], axis=1)

    def effects(self, car: pd.DataFrame) -> list[Effect]:
        """What moves the price, for a frame of one valued car."""
        return explain(self.models.price, car, sure_price(car).iloc[0])

    def ladder(self, car: pd.DataFrame) -> pd.DataFrame:
        """The odds at other prices, for a frame of one valued car."""
        car = car.assign(fair_price=car["fair_price"].where(_has_odds(car)))
        return price_ladder(self.models.hazard, car, self.context, self.day)

    def suggest_prices(self, valued: pd.DataFrame, days: int) -> pd.DataFrame:
        cars = valued.assign(fair_price=sure_price(valued))
        suggested = price_for_days(self.models.hazard, cars, self.context, self.day, days)
        has_left = valued["doubt"].isna() & ~_has_odds(valued)
        return suggested.mask(has_left, axis=0).assign(reason=suggested["reason"].mask(has_left, HAS_LEFT))


def sure_price(valued: pd.DataFrame) -> pd.Series:
    """The fair price, where it is more than a rough guess."""
    return valued["fair_price"].where(valued["doubt"].isna())


def _has_odds(valued: pd.DataFrame) -> pd.Series:
    """Odds rest on the fair price, so they share its doubt. An advert that has left has none."""
    return valued["doubt"].isna() & (valued["status"].isna() | (valued["status"] == Status.LIVE))


def _misses_new_prices(
    model: PriceModel, calibration: Calibration, new: pd.DataFrame, estimates: pd.DataFrame
) -> bool:
    """Re-levelling follows a market only so far, since a broken source looks the same as a vast move."""
    cars = observations(new)
    is_newest = cars["first_seen"] > pd.Timestamp(calibration.day - dt.timedelta(days=NEWEST_DAYS))
    cars = cars[is_newest & ~model.has_seen(cars)]
    rated = rate(model, calibration, cars, estimates.loc[cars.index])
    inside = cars["price"].between(rated["low"], rated["high"])[rated["doubt"].isna()]
    return len(inside) >= FEWEST_TO_JUDGE and inside.mean() < 0.5
