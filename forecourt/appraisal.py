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
from forecourt.pricing.rating import rate

# A day's outlook needs the listings seen in this many days, and no others.
OUTLOOK_DAYS = max(price_calibration.RECENT_DAYS, liquidity_context.RECENT_DAYS)


@dataclass(frozen=True)
class Models:
    price: PriceModel
    hazard: HazardModel


@dataclass(frozen=True)
class Appraiser:
    models: Models
    calibration: Calibration
    context: MarketContext

    @classmethod
    def for_day(
        cls,
        models: Models,
        recent: pd.DataFrame,
        estimates: pd.DataFrame,
        looked_days: Sequence[dt.date],
        today: dt.date,
    ) -> "Appraiser":
        """With the market's level, margins and pace taken from the listings of the last OUTLOOK_DAYS."""
        since = pd.Timestamp(today - dt.timedelta(days=price_calibration.RECENT_DAYS))
        new = recent["first_seen"] >= since
        calibration = recalibrate(models.price, recent[new], estimates[new], today)
        return cls(models, calibration, market_context(recent, looked_days, today))

    @property
    def day(self) -> dt.date:
        return self.calibration.day

    def appraise(self, cars: pd.DataFrame, estimates: pd.DataFrame | None = None) -> pd.DataFrame:
        """The columns of `pricing.rating.rate` and of `HazardModel.odds`, row for row."""
        if estimates is None:
            estimates = self.models.price.estimate(cars)
        rated = rate(self.models.price, self.calibration, cars, estimates)
        odds = self.models.hazard.odds(cars.assign(fair_price=rated["fair_price"]), self.context, self.day)
        return pd.concat([rated, odds], axis=1)
