"""Both models' answers for any cars on one day, and all that doubt withholds."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.history.record import flickers, has_left
from forecourt.liquidity import context as liquidity_context
from forecourt.liquidity.context import MarketContext, market_context
from forecourt.liquidity.cuts import CUT_COLUMNS
from forecourt.liquidity.features import price_gap
from forecourt.liquidity.hazard import FLICKERS, HORIZONS, ODDS_COLUMNS, HazardModel
from forecourt.liquidity.ladder import price_ladder
from forecourt.pricing import calibration as price_calibration
from forecourt.pricing.calibration import Calibration, recalibrate
from forecourt.pricing.explanation import Effect, explain
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import BAND_COLUMNS, Firmness, rate
from forecourt.valuation.wider_search import small_market_notes

# A day's calibration needs the listings seen in this many days, and no others.
CALIBRATION_DAYS = max(price_calibration.RECENT_DAYS, liquidity_context.RECENT_DAYS)
ANSWER_COLUMNS = (
    "fair_price",
    "low",
    "high",
    "rating",
    *ODDS_COLUMNS,
    *CUT_COLUMNS,
    *BAND_COLUMNS,
    "doubt",
    "firmness",
)

OUTDATED = "the model learnt from data since removed: retrain"
OFF_MARKET = "new prices are far from the model's: check the source, or retrain"
PROVISIONAL = (
    "These are first prices, from the result rows alone. Every verdict is rough, and may change once the "
    "crawl has read the advert pages."
)
# The model is off the market when its range holds under half of at least this many of the newest cars.
FEWEST_TO_JUDGE, NEWEST_DAYS = 20, 7
# How far a price may move to get a usual ending.
ROUNDING = 0.015
LEARNT_CHANGE = 0.06


@dataclass(frozen=True)
class Models:
    price: PriceModel
    hazard: HazardModel
    # Whether they learnt from result rows whose advert pages were still to be read.
    is_provisional: bool = False
    # Whether some of what they learnt from has since been removed or corrected.
    is_outdated: bool = False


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
    ) -> "Valuer":
        """With the market's level, margins and pace taken from the listings of the last CALIBRATION_DAYS."""
        since = pd.Timestamp(today - dt.timedelta(days=price_calibration.RECENT_DAYS))
        new = recent["first_seen"] >= since
        calibration = recalibrate(models.price, recent[new], estimates[new], today)
        off_market = _misses_new_prices(models.price, calibration, recent[new], estimates[new])
        doubt = OUTDATED if models.is_outdated else OFF_MARKET if off_market else None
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
        return [PROVISIONAL] if self.models.is_provisional else small_market_notes(self.models.price)

    @property
    def odds_caveats(self) -> list[str]:
        hazard = self.models.hazard
        reasons = [
            *(hazard.why_empty(days, self.context) for days in HORIZONS),
            hazard.why_no_cuts(self.context),
        ]
        if hazard.horizons and hazard.flickering:
            reasons.append(f"Some adverts have no odds: {FLICKERS}.")
        return list(dict.fromkeys(filter(None, reasons)))

    @property
    def caveats(self) -> list[str]:
        """What holds for every answer in this market today."""
        return self.price_caveats + self.odds_caveats

    def value(self, cars: pd.DataFrame, estimates: pd.DataFrame | None = None) -> pd.DataFrame:
        """Stored listings, or cars as `identify` gives them, with ANSWER_COLUMNS, `score` and `is_rare`.

        In doubt, the reason takes the verdict's place, and only the estimate and its range remain, as a rough
        guess. Finer figures would lend it a weight that it lacks.
        """
        estimates = self.models.price.estimate(cars) if estimates is None else estimates
        rated = rate(self.models.price, self.calibration, cars, estimates)
        if self.models.is_provisional:
            rated.loc[rated["firmness"].notna(), "firmness"] = Firmness.ROUGH.value
        if self.doubt:
            rated["doubt"] = self.doubt
        if (in_doubt := rated["doubt"].notna()).any():
            rated["rating"] = rated["doubt"].fillna(rated["rating"])
            rated.loc[in_doubt, ["score", "firmness", *BAND_COLUMNS]] = float("nan")
        valued = pd.concat([cars, rated], axis=1)
        return pd.concat([valued, self.odds(valued)], axis=1)

    def odds(self, valued: pd.DataFrame) -> pd.DataFrame:
        return self.models.hazard.odds(valued[_has_odds(valued)], self.context, self.day).reindex(
            valued.index
        )

    def effects(self, car: pd.DataFrame) -> list[Effect]:
        """What moves the price, for a frame of one valued car."""
        return explain(self.models.price, car, sure_price(car).iloc[0])

    def ladder(self, car: pd.DataFrame) -> pd.DataFrame:
        """The odds at other prices, for a frame of one valued car."""
        car = car if _has_odds(car).all() else car.assign(fair_price=np.nan)
        return price_ladder(self.models.hazard, car, self.context, self.day)

    def list_price(self, fair_price: float) -> float:
        """As this market's sellers would write it."""
        return self.context.endings.nearest(
            fair_price, fair_price * (1 - ROUNDING), fair_price * (1 + ROUNDING)
        )

    def days_to_buyer(self, valued: pd.DataFrame) -> pd.Series:
        """The mean wait, were each car at its fair price."""
        cars = valued[_has_odds(valued)]
        forecast = self.models.hazard.forecast(cars, self.context, self.day)
        days = forecast.days_to_buyer(np.zeros(len(cars))) if forecast else np.nan
        return pd.Series(days, cars.index, float).reindex(valued.index)

    def days_at(self, valued: pd.DataFrame, prices: pd.Series) -> pd.DataFrame:
        """The median days left, were each car moved to that price; and their interval from the cut effect."""
        cars, hazard = valued[_has_odds(valued)], self.models.hazard
        forecast, effect = hazard.forecast(cars, self.context, self.day), hazard.cut_effect
        new = prices[cars.index]
        # The effect was learnt from cuts of a few percent. Beyond that, other cars at such a price say more.
        old = cars["price"].fillna(new).clip(new * (1 - LEARNT_CHANGE), new * (1 + LEARNT_CHANGE))
        change, gap = np.log(new / old).to_numpy(), price_gap(cars.assign(price=old))
        likely, *ends = (
            hazard.table(forecast and forecast.quickened(slope * change), gap)[:, -1]
            for slope in (effect.slope, *effect.interval)
        )
        days = {"": likely, "_low": np.fmin(*ends), "_high": np.maximum(*ends)}
        return pd.DataFrame(days, cars.index).add_prefix("suggested_days").reindex(valued.index)


def sure_price(valued: pd.DataFrame) -> pd.Series:
    """The fair price, where it is more than a rough guess."""
    return valued["fair_price"].where(valued["doubt"].isna())


def _has_odds(valued: pd.DataFrame) -> pd.Series:
    """Odds rest on the fair price, so they share its doubt. An advert that has left has none."""
    return valued["doubt"].isna() & ~has_left(valued) & ~flickers(valued)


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
