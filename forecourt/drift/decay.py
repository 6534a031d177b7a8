"""Whether the champion still prices new listings as well as it did when it was trained."""

import datetime as dt

import numpy as np
import pandas as pd
import scipy

from forecourt.drift.measure import NEW_LISTINGS, SIGNIFICANCE, SMALLEST_SAMPLE, Measure
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import rate

# The short windows catch a shock early, the long one a slow slide.
BIAS_WINDOWS = (4, 7, 28)
WINDOW_DAYS = max(BIAS_WINDOWS)
# A smaller bias raises no alarm, since the daily re-levelling absorbs it.
BIAS_LIMIT = 0.025
# The median error may grow by this factor, and the 90% range's coverage fall to this.
ERROR_GROWTH = 1.2
COVERAGE_FLOOR = 0.86
# The share cut from each tail before averaging.
TRIM = 0.1


def decay_of(
    model: PriceModel, recent: pd.DataFrame, estimates: pd.DataFrame, today: dt.date
) -> list[Measure]:
    """Measure decay on the recent listings that the model never saw, at its training day's level."""
    cars = observations(recent)
    unseen = cars[~model.has_seen(cars)]
    rated = rate(model, model.calibration, unseen, estimates.loc[unseen.index])
    unseen = pd.concat([unseen[["first_seen", "price"]], rated[["fair_price", "low", "high"]]], axis=1)
    return decay(unseen, today, model.errors["median_ape"] / 100)


def decay(unseen: pd.DataFrame, today: dt.date, trained_median_error: float) -> list[Measure]:
    """Bias, error and coverage. Each alarm allows for the sample's size.

    `unseen` are listings that the champion never saw, with `first_seen`, their first `price`, and the
    `fair_price`, `low` and `high` that it gives them before any re-levelling. Errors are shares.
    """
    unseen = unseen.dropna(subset=["price", "fair_price"])
    age = (pd.Timestamp(today) - unseen["first_seen"]).dt.days
    recent = unseen[age < WINDOW_DAYS]
    if len(recent) < SMALLEST_SAMPLE:
        return []
    windows = {days: unseen[age < days] for days in BIAS_WINDOWS}
    biases = [_bias(rows, days) for days, rows in windows.items() if len(rows) >= SMALLEST_SAMPLE]

    count = len(recent)
    errors = (recent["fair_price"] / recent["price"] - 1).abs()
    near = (errors <= ERROR_GROWTH * trained_median_error).sum()
    inside = recent["price"].between(recent["low"], recent["high"]).sum()
    return [
        *biases,
        Measure(NEW_LISTINGS, "mape", float(errors.mean()), count),
        Measure(NEW_LISTINGS, "median_error", float(errors.median()), count, _too_few(near, count, 0.5)),
        Measure(
            NEW_LISTINGS, "coverage", float(inside / count), count, _too_few(inside, count, COVERAGE_FLOOR)
        ),
    ]


def _bias(rows: pd.DataFrame, days: int) -> Measure:
    """Measure how far the fair prices lie above the asking prices."""
    gaps = np.log(rows["fair_price"] / rows["price"]).to_numpy()
    centre = scipy.stats.trim_mean(gaps, TRIM)
    # A trimmed mean's standard error comes from the winsorised spread.
    spread = gaps.clip(*np.quantile(gaps, [TRIM, 1 - TRIM])).std(ddof=1) / (1 - 2 * TRIM)
    by_chance = scipy.stats.t.isf(SIGNIFICANCE / 2, len(gaps) - 1) * spread / np.sqrt(len(gaps))
    # Skewed errors can move the mean alone. If the market has really moved, the median moves too.
    alarm = abs(centre) > max(BIAS_LIMIT, by_chance) and abs(np.median(gaps)) > BIAS_LIMIT
    return Measure(NEW_LISTINGS, f"bias_{days}d", float(np.expm1(centre)), len(gaps), bool(alarm))


def _too_few(hits: int, count: int, least_share: float) -> bool:
    return bool(scipy.stats.binom.cdf(hits, count, least_share) < SIGNIFICANCE)
