"""What a car will lose as it ages and is driven, read from the regression's curves of wear.

Those curves compare today's cars of different ages, so they have a step wherever a new generation began.
No car suffers that step as it grows older, so it is smoothed away.
"""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from forecourt.listings.arrays import Columns
from forecourt.listings.plausibility import CLASSIC_AGE
from forecourt.pricing.features import USUAL_KM_A_YEAR, PriceFeatures, use_in_years
from forecourt.pricing.terms import GRIDS, between

# Yearly losses are smoothed twice: by a running median, which removes a generation's step, and then by a
# running mean. These are the two windows.
MEDIAN_YEARS, MEAN_YEARS = 5, 3
# A later value needs this many of the model's cars that are already as old as the car will be. They are
# counted over this many model years, from that age up.
FEWEST_OLDER_CARS, OLDER_YEARS = 3, 3
# How far a year's loss may be out, as a mean absolute error in log price. The years' errors are independent.
YEARLY_ERROR = 0.07
# The usual yearly distance is measured on cars of these ages. Newer cars have hardly been driven, and older
# ones are driven less.
TYPICAL_AGES = (2, 12)
FEWEST_TYPICAL_CARS = 10
_AGES = np.arange(CLASSIC_AGE + 1.0)


def usual_km_a_year(cars: PriceFeatures) -> float:
    age, km = cars.numbers["age"], cars.numbers["mileage"]
    is_typical = np.digitize(age, TYPICAL_AGES) == 1
    if is_typical.sum() < FEWEST_TYPICAL_CARS:
        return USUAL_KM_A_YEAR
    return float(np.median(km[is_typical] / age[is_typical]))


def log_change(curves: Columns, cars: PriceFeatures, years: np.ndarray, km_a_year: float) -> np.ndarray:
    """Return the change in log price for each car (a row) after each number of years (a column).

    The price never rises with the years.
    """
    age, km = (cars.numbers[name][:, None] for name in ("age", "mileage"))
    later = age + years

    def wear(at_age: np.ndarray, at_km: np.ndarray) -> np.ndarray:
        at_age, at_km = np.broadcast_arrays(at_age, at_km)
        places = {"age": at_age, "mileage": at_km, "use": use_in_years(at_age, at_km)}
        return np.sum(
            [_interpolate(curves[name], GRIDS[name], places[name]) for name in places if name in curves], 0
        )

    by_age = _smoothed(wear(_AGES, km))
    of_ageing = _interpolate(by_age, _AGES, later) - _interpolate(by_age, _AGES, age)
    of_driving = wear(later, km + years * km_a_year) - wear(later, km)
    change = np.minimum.accumulate(np.minimum(of_ageing + of_driving, 0), axis=1)
    # A classic's price follows its condition and fashion, and not its age.
    return np.where(later <= CLASSIC_AGE, change, np.nan)


def range_stretch(error_scale: np.ndarray, years: np.ndarray | float) -> np.ndarray:
    """How many times as wide, in log price, the range of a later value is as today's."""
    return np.hypot(1, YEARLY_ERROR * np.sqrt(years) / error_scale)


def _smoothed(by_age: np.ndarray) -> np.ndarray:
    losses = median_filter(np.diff(by_age), MEDIAN_YEARS, mode="nearest", axes=1)
    losses = uniform_filter1d(losses, MEAN_YEARS, axis=1, mode="nearest")
    return np.cumsum(np.insert(losses, 0, 0, axis=1), axis=1)


def _interpolate(curves: np.ndarray, grid: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Interpolate each car's curve at that car's row of `places`."""
    left, share = between(grid, places)
    before, after = (np.take_along_axis(curves, points, axis=1) for points in (left, left + 1))
    return before + share * (after - before)
