"""Carries a model's level and margins from its training day to today, by the listings that came since."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd

from forecourt.pricing.accuracy import COVERAGE
from forecourt.pricing.calibration import RECENT_DAYS, Calibration, Errors, follow_level
from forecourt.pricing.model import PriceModel
from forecourt.pricing.naming import family_labels
from forecourt.pricing.observations import days_before, found_in_place, observations

# Each day's misses move the margins. The margins so far count as this many new listings.
# With fewer, chance alone moves them by several percent a day, and verdicts flicker between firm and rough.
MARGIN_CARS = 600
# Widening the margins by 1% lowers the share of misses by about this many percentage points.
MISSES_PER_WIDTH = 0.22
# One day moves the margins by at most 8%. In all, they stay within these multiples of the cross-validated
# margins.
MAX_DAILY_STRETCH, STRETCH_LIMITS = 0.08, (0.9, 1.7)
# No market halves or doubles between two trainings, so a price further than that from its estimate does not
# move the level. Up to a factor of four, it still counts as a miss of the range.
MAX_LEVEL_MOVE = np.log(2)
# One seller's flood of adverts must not move the level. So one model's adverts of one day weigh at most this
# many times its usual daily number, or FLOOD_MIN_CARS if that is more.
FLOOD_FACTOR = 3.0
FLOOD_MIN_CARS = 3.0


def recalibrate(
    model: PriceModel, recent: pd.DataFrame, estimates: pd.DataFrame, today: dt.date
) -> Calibration:
    """Today's level and margins, from stored listings first seen in the last RECENT_DAYS.

    `estimates` has the index of `recent`. Listings that cannot speak for the market are left out here.
    """
    trained = model.calibration
    errors = _new_listing_errors(model, recent, estimates, today)
    believable = errors.where(np.abs(errors.log_ratio) < MAX_LEVEL_MOVE)
    if not len(believable.weight):
        return replace(trained, day=today, cars=0)
    level, foreseen = follow_level(believable, (today - model.trained_through).days)
    stretched = trained.stretched(_stretch(errors, foreseen, trained))
    return replace(stretched, day=today, level=trained.level + level, cars=len(believable.weight))


def _new_listing_errors(
    model: PriceModel, recent: pd.DataFrame, estimates: pd.DataFrame, today: dt.date
) -> Errors:
    cars = observations(recent)
    cars = cars[(found_in_place(cars) <= 0) & ~model.has_seen(cars).to_numpy()]
    known, days_ago = estimates.loc[cars.index], days_before(today, cars)
    expected = (
        known["log_price"] + model.calibration.level + model.ageing(-days_before(model.trained_through, cars))
    )
    log_ratio = (np.log(cars["price"]) - expected).to_numpy()
    usable = (days_ago >= 0) & (days_ago <= RECENT_DAYS) & (np.abs(log_ratio) < 2 * MAX_LEVEL_MOVE)
    usable &= ((known["model_cars"] > 0) & (known[["outside", "odd_mileage"]] == 0).all(axis=1)).to_numpy()
    cars, known, days_ago = cars[usable], known[usable], days_ago[usable]
    if cars.empty:
        return Errors(*np.empty((4, 0)))

    batches = pd.Series(days_ago).groupby([days_ago, family_labels(cars)])
    usual_day = np.quantile(np.unique(days_ago, return_counts=True)[1], 0.5, method="lower")
    allowed = np.maximum(
        FLOOD_FACTOR * usual_day * known["model_cars"].to_numpy() / model.cars, FLOOD_MIN_CARS
    )
    weight = np.minimum(allowed / batches.transform("size").to_numpy(), 1)
    return Errors(days_ago, log_ratio[usable], known["scale"].to_numpy(), weight)


def _stretch(errors: Errors, foreseen: dict[float, float], trained: Calibration) -> float:
    """Return the factor on the margins, by adaptive conformal inference.

    If over a tenth of a day's new adverts fell outside the range of the day before, the margins widen. If
    fewer did, they narrow.
    """
    stretch = trained.stretch
    for day, level in foreseen.items():
        of_day, edges = errors.where(errors.days_ago == day), trained.stretched(stretch).quantiles
        standard = (of_day.log_ratio - level) / of_day.scale
        excess = of_day.weight @ (((standard < edges["low"]) | (standard > edges["high"])) - (1 - COVERAGE))
        step = excess / MISSES_PER_WIDTH / (of_day.weight.sum() + MARGIN_CARS)
        stretch = np.clip(
            stretch * np.exp(np.clip(step, -MAX_DAILY_STRETCH, MAX_DAILY_STRETCH)), *STRETCH_LIMITS
        )
    return float(stretch)
