"""The price model's and the selling odds' answers for any cars on one day, withheld where there is doubt."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecourt.history.record import flickers, has_left
from forecourt.liquidity import context as liquidity_context
from forecourt.liquidity.context import MarketContext, market_context
from forecourt.liquidity.features import price_gap
from forecourt.liquidity.hazard import FLICKERS, HORIZONS, HazardModel, Outlook
from forecourt.liquidity.ladder import Rung, price_ladder
from forecourt.listings.arrays import Cars, Columns, is_known, numbers, or_else
from forecourt.listings.car import Car
from forecourt.pricing import calibration as price_calibration
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.comparables import Pool
from forecourt.pricing.firmness import Firmness, why_rough
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import BAND_COLUMNS, price_doubts, rate, verdicts
from forecourt.pricing.recalibration import recalibrate
from forecourt.pricing.slips import SLIPS
from forecourt.valuation.wider_search import small_market_notes

# A day's calibration needs the listings seen in this many days, and no others.
CALIBRATION_DAYS = max(price_calibration.RECENT_DAYS, liquidity_context.RECENT_DAYS)

OUTDATED = "the model learnt from data since removed: retrain"
OFF_MARKET = "new prices are far from the model's: check the source, or retrain"
PROVISIONAL = (
    "These are first prices, from the result rows alone. Every verdict is rough, and may change once the "
    "crawl has read the advert pages."
)
# No verdict is given if under half of the cars first seen in the last NEWEST_DAYS ask a price within their
# range. That is judged only if there are at least FEWEST_TO_JUDGE such cars.
FEWEST_TO_JUDGE, NEWEST_DAYS = 20, 7
# How far a price may move to get a usual ending.
ROUNDING = 0.015
# The largest price change, as a share, to which the learnt effect of a cut is applied.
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
class Valued:
    """Some cars with both models' figures, and what it takes to try them at other prices."""

    # The cars, with the columns of `verdicts` and the odds.
    cars: Cars
    hazard: HazardModel
    outlook: Outlook
    has_odds: np.ndarray

    def days_to_buyer(self) -> np.ndarray:
        """Return the mean wait for a buyer if each car asked its fair price."""
        forecast = self.outlook.forecast
        return self._if_it_has_odds(forecast.days_to_buyer(np.zeros(len(self.cars))) if forecast else np.nan)

    def days_at(self, prices: np.ndarray) -> Columns:
        """Return the median days left if each car were moved to that price, with their interval."""
        forecast, effect = self.outlook.forecast, self.hazard.cut_effect
        # The effect of a cut was learnt from cuts of a few percent. So for a cut of 20%, the car is treated
        # as one that already asks LEARNT_CHANGE more than the new price, and is cut from there.
        asked = numbers(self.cars, "price")
        old = np.where(np.isnan(asked), prices, asked)
        old = np.clip(old, prices * (1 - LEARNT_CHANGE), prices * (1 + LEARNT_CHANGE))
        change, gap = np.nan_to_num(np.log(prices / old)), price_gap(self.cars.assign(price=old))
        likely, strongest, weakest = (
            self.hazard.median_days(forecast.quickened(slope * change), gap) if forecast else np.nan
            for slope in (effect.slope, *effect.interval)
        )
        return {
            "suggested_days": self._if_it_has_odds(likely),
            "suggested_days_low": self._if_it_has_odds(np.fmin(strongest, weakest)),
            "suggested_days_high": self._if_it_has_odds(np.maximum(strongest, weakest)),
        }

    def ladder(self) -> list[Rung]:
        """Return the odds at other prices. The batch must be of one car."""
        fair_price = self._if_it_has_odds(numbers(self.cars, "fair_price")).item()
        return price_ladder(self.hazard, self.outlook.forecast, fair_price)

    def _if_it_has_odds(self, figures: np.ndarray | float) -> np.ndarray:
        return np.where(self.has_odds, figures, np.nan)


@dataclass(frozen=True, eq=False)
class Valuer:
    models: Models
    calibration: Calibration
    context: MarketContext
    pool: Pool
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
        forecasts: pd.DataFrame | None = None,
    ) -> "Valuer":
        """Build the day's valuer. Its level, margins and pace come from the last CALIBRATION_DAYS."""
        since = pd.Timestamp(today - dt.timedelta(days=price_calibration.RECENT_DAYS))
        new = recent["first_seen"] >= since
        calibration = recalibrate(models.price, recent[new], estimates[new], today)
        off_market = _misses_new_prices(models.price, calibration, recent[new], estimates[new])
        doubt = OUTDATED if models.is_outdated else OFF_MARKET if off_market else None
        pool = Pool.of(recent, _rated(models.price, calibration, recent, estimates), models.price, today)
        return cls(models, calibration, market_context(recent, looked_days, today, forecasts), pool, doubt)

    @property
    def day(self) -> dt.date:
        return self.calibration.day

    @property
    def lacks_horizons(self) -> bool:
        """Whether the history is now long enough for odds that these models cannot give."""
        return self.models.hazard.lacks_horizons(self.context)

    @cached_property
    def usual_odds(self) -> float:
        """The chance that a typical car goes within two weeks, or one if the odds reach no further."""
        days = 14 if 14 in self.models.hazard.horizons else 7
        return float(np.nan_to_num(-np.expm1(-days / self.context.turn), nan=0.5))

    @cached_property
    def price_caveats(self) -> list[str]:
        return [PROVISIONAL] if self.models.is_provisional else small_market_notes(self.models.price)

    @cached_property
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

    def value(self, cars: Cars, estimates: Columns | pd.DataFrame) -> Valued:
        """Give cars their verdicts and odds.

        `cars` are stored listings, or a user's cars in that shape. `estimates` has the price model's row for
        each. Where there is doubt, its reason takes the verdict's place, and only the fair price and the
        range remain, as a guess. Finer figures would make that guess look surer than it is.
        """
        rated = _rated(self.models.price, self.calibration, cars, estimates)
        if self.doubt:
            rated["doubt"][:] = self.doubt
        in_doubt = pd.notna(rated["doubt"])
        neighbours = self.pool.nearest(cars.assign(**rated), self.models.price.reader.unit)
        reasons = why_rough(rated, numbers(cars, "price"), neighbours, self.models.is_provisional)
        firmness = np.where(pd.isna(reasons), Firmness.FIRM.value, Firmness.ROUGH.value).astype(object)
        reasons[in_doubt] = firmness[in_doubt] = None
        rated |= {"why_rough": reasons, "firmness": firmness}
        rated["rating"][in_doubt] = rated["doubt"][in_doubt]
        for name in ("score", *BAND_COLUMNS):
            rated[name][in_doubt] = np.nan
        return self.with_odds(cars.assign(**rated))

    def with_odds(self, rated: Cars) -> Valued:
        """Add the selling odds.

        They rest on the fair price, so a car in doubt has none. Nor has an advert that has left, or one whose
        source misses cars too often to date an exit.
        """
        hazard = self.models.hazard
        outlook = hazard.outlook(rated, self.context, self.day)
        has_odds = ~is_known(rated, "doubt") & ~has_left(rated) & ~flickers(rated)
        odds = {name: np.where(has_odds, figures, np.nan) for name, figures in outlook.odds.items()}
        return Valued(rated.assign(**odds), hazard, outlook, has_odds)

    def freshly_listed(self, facts: Cars, valued: Cars, prices: np.ndarray) -> Valued:
        """Return the cars' odds in new adverts at those prices, whatever their earlier adverts' history."""
        kept = {name: valued[name] for name in ("car", "fair_price", "doubt")}
        return self.with_odds(facts.assign(price=prices, **kept))

    def suggestions(self, car: Car) -> list[str]:
        """Names that may have been meant, if the market does not know the car's."""
        return self.models.price.catalogue.choices(car.stated.get("make", ""), car.stated.get("model", ""))

    def list_price(self, fair_price: float) -> float:
        """Round a fair price to an ending that this market's sellers use."""
        return self.context.endings.nearest(
            fair_price, fair_price * (1 - ROUNDING), fair_price * (1 + ROUNDING)
        )


def _rated(
    model: PriceModel, calibration: Calibration, cars: Cars, estimates: Columns | pd.DataFrame
) -> Columns:
    """Return the verdicts, with any doubt about each price and the estimates that reveal a typing slip."""
    rated = verdicts(model, calibration, cars, estimates)
    rated |= {name: np.asarray(estimates[name]) for name in SLIPS.values()}
    rated["doubt"] = or_else(rated["doubt"], price_doubts(cars, rated))
    return rated


def sure_price(valued: Cars) -> np.ndarray:
    """Return each car's fair price, or NaN where it is in doubt."""
    return np.where(is_known(valued, "doubt"), np.nan, numbers(valued, "fair_price"))


def _misses_new_prices(
    model: PriceModel, calibration: Calibration, new: pd.DataFrame, estimates: pd.DataFrame
) -> bool:
    """Whether most of the newest adverts ask a price outside the model's range.

    The daily level follows a market only so far, since a broken source looks the same as a vast move.
    """
    cars = observations(new)
    cars = cars[cars["first_seen"] > pd.Timestamp(calibration.day - dt.timedelta(days=NEWEST_DAYS))]
    cars = cars[~model.has_seen(cars)]
    rated = rate(model, calibration, cars, estimates.loc[cars.index])
    inside = cars["price"].between(rated["low"], rated["high"])[rated["doubt"].isna()]
    return len(inside) >= FEWEST_TO_JUDGE and inside.mean() < 0.5
