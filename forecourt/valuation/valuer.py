"""Both answers for any cars: the price model and the selling odds, as they stand on one day."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from forecourt.liquidity import context as liquidity_context
from forecourt.liquidity.context import MarketContext, market_context
from forecourt.liquidity.hazard import HazardModel
from forecourt.pricing import calibration as price_calibration
from forecourt.pricing.calibration import Calibration, recalibrate
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import rate

# A day's outlook needs the listings seen in this many days, and no others.
CALIBRATION_DAYS = max(price_calibration.RECENT_DAYS, liquidity_context.RECENT_DAYS)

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

    def appraise(self, cars: pd.DataFrame, estimates: pd.DataFrame | None = None) -> pd.DataFrame:
        """The columns of `pricing.rating.rate` and of `HazardModel.odds`, row for row."""
        if estimates is None:
            estimates = self.models.price.estimate(cars)
        rated = rate(self.models.price, self.calibration, cars, estimates)
        if self.doubt:
            rated = rated.assign(rating=rated["rating"].mask(rated["rating"].notna(), self.doubt))
            rated = rated.assign(doubt=self.doubt, score=float("nan"))
        odds = self.models.hazard.odds(cars.assign(fair_price=rated["fair_price"]), self.context, self.day)
        return pd.concat([rated, odds], axis=1)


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
