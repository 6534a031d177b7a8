"""Notices prices and mileages that are counted in tens, thousands or more with no word to say so.

They are converted where only one scale makes sense of them. Otherwise the file is refused.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.listings.arrays import Cars, each, is_known, numbers
from forecourt.listings.currencies import customary_scale, per_euro
from forecourt.listings.plausibility import (
    CLASSIC_AGE,
    LEAST_COMPARABLES,
    MOST_MILEAGE,
    OLDEST_YEAR,
    WELL_USED_AGE,
)
from forecourt.listings.units import KM_PER_SWEDISH_MILE, SCALES
from forecourt.sources.files.options import ImportOptions

# These three are a file's median price in euros. Outside this range, the file is rescaled or refused.
_POSSIBLE_PRICES = (100, 2_000_000)
# A scale is believed only if it brings the median into this range.
_LIKELY_PRICES = (800, 150_000)
# If thousands would give at least this, they fit as well as the country's usual scale, and we cannot choose.
_LEAST_PRICE_IN_THOUSANDS = 3_000
# Above this median price in euros, cars are collected and hardly driven, so a low mileage proves nothing.
_COLLECTORS_PRICE = 60_000
# A file's median distance a year, in km or miles. Real markets have 5,000 to 25,000.
_LEAST_A_YEAR = 2_500
_LIKELY_A_YEAR = (4_000, 45_000)
# A car may stand at a dealer's for a year or two.
_DRIVEN_AGE = 3
# A new car may show this many km or miles from its delivery.
_LONGEST_DELIVERY = 50
# It takes 10 cars to conclude that mileages are in Swedish mil, since fewer may all have been driven little.
# It takes 30 to expect that the older cars have gone further.
_ENOUGH_CARS, _MANY_CARS = 10, 30


class _Odometers(NamedTuple):
    """The odometers of the cars that have a year and have been driven."""

    mileage: np.ndarray
    age: np.ndarray
    # An undated file may be years old, but it is no older than its newest car.
    least_age: np.ndarray
    has_unit: np.ndarray
    price: np.ndarray

    def where(self, rows: np.ndarray) -> "_Odometers":
        return _Odometers(*(values[rows] for values in self))

    @property
    def size(self) -> int:
        return len(self.mileage)

    @property
    def distinct(self) -> int:
        return len(np.unique(self.mileage))

    def a_year(self) -> tuple[float, float]:
        """The least and the most that the typical car can have gone in a year."""
        least, most = (np.median(self.mileage / age) for age in (self.age, np.maximum(self.least_age, 1)))
        return float(least), float(most)


def can_be_prices(median: float, currency: str) -> bool:
    """Whether a file of cars is likely to have this median price."""
    return _LIKELY_PRICES[0] <= median / (per_euro(currency) or 1) <= _LIKELY_PRICES[1]


def own_prices(figures: Cars, currency: str) -> np.ndarray:
    """Each `price`, unless its `currency` is another."""
    is_own = each(figures, "currency", currency.__eq__, True).astype(bool)
    return np.where(is_own, numbers(figures, "price"), np.nan)


def price_scale(figures: Cars, column: str, options: ImportOptions) -> float:
    """Return the multiplier for a column of prices, such as 10,000 for yen, or refuse the file.

    `figures` has the column as `price`, and perhaps a `currency`. Fewer than three different prices are taken
    as they are.
    """
    prices = own_prices(figures, options.currency)
    # Placeholders of 1 may be most of a small file.
    prices = prices[prices > 1]
    if len(np.unique(prices)) <= 2:
        return 1
    rate, median = per_euro(options.currency), float(np.median(prices))
    in_euros = median / (rate or 1)
    if rate and in_euros > _POSSIBLE_PRICES[1]:
        raise ForecourtError(
            f"the prices in '{column}' are about {median:,.0f}, too large for cars in {options.currency}; "
            "check the currency, or give --scale price=0.01 for cents, or --scale price=1 if they are right."
        )
    if in_euros >= _POSSIBLE_PRICES[0]:
        return 1
    usual = customary_scale(options.currency)
    may_be_thousands = in_euros * SCALES["thousand"] >= _LEAST_PRICE_IN_THOUSANDS
    if usual and can_be_prices(median * usual, options.currency) and not may_be_thousands:
        return usual
    fitting = [scale for scale in SCALES.values() if can_be_prices(median * scale, options.currency)]
    scales = [scale for scale in fitting if scale in (usual, SCALES["thousand"])] or fitting[:1] or [1000]
    raise ForecourtError(
        f"the prices in '{column}' are about {median:g}, too small for cars in {options.currency}; "
        f"check the currency, or give {_choices('price', scales)} to multiply them, "
        "or --scale price=1 if they are right."
    )


def require_remembered_scales_to_fit(
    cars: pd.DataFrame, fields: Collection[str], options: ImportOptions
) -> None:
    """Refuse a file whose figures become impossibly large under the scale of an earlier import."""
    in_euros = cars["price"].median() / (per_euro(options.currency) or np.nan)
    is_too_large = {
        "price": in_euros > _POSSIBLE_PRICES[1],
        "mileage": cars["mileage"].median() > MOST_MILEAGE,
    }
    for field in (field for field in fields if is_too_large[field]):
        raise ForecourtError(
            f"its {field}s, times {options.scales[field]:,.12g} as in an earlier import, are too large "
            f"for cars; give --scale {field}=1 if they are right as written."
        )


def mileage_scale(
    figures: Cars, years: np.ndarray, column: str, options: ImportOptions
) -> tuple[float, str | None]:
    """Return the multiplier for a column of mileages and any note on it, or refuse the file.

    The mileages are checked against the cars' ages. `years` is the year in which each row was seen. In
    Sweden, five-year-old cars that show 7,000 have gone 7,000 mil, which is 70,000 km.
    """
    mileage, year = numbers(figures, "mileage"), numbers(figures, "year")
    age = years - year
    if not (is_usable := (mileage > 0) & (year >= OLDEST_YEAR) & (age >= -1)).any():
        return 1, None
    least_age = np.minimum(year[is_usable].max() + 1 - year, age)
    cars = _Odometers(mileage, age, least_age, is_known(figures, "unit"), numbers(figures, "price"))
    cars = cars.where(is_usable)
    # A few sellers type the whole figure.
    if np.quantile(cars.mileage, 0.95, method="higher") < SCALES["thousand"]:
        return _scale_of_small_figures(cars, column, options)
    driven = cars.where((cars.age >= _DRIVEN_AGE) & (cars.age < CLASSIC_AGE) & ~cars.has_unit)
    if driven.distinct < 2:
        return 1, None
    least, most = driven.a_year()
    if options.currency != "SEK" or options.file_unit == "mi":
        if driven.size >= _MANY_CARS and most < _LEAST_A_YEAR / 2:
            return 1, f"The cars have gone only about {most:,.0f} a year; --scale mileage=N multiplies that."
        return 1, None
    # Stock that was new when the file was saved has hardly been driven in either unit.
    if least >= _LEAST_A_YEAR or most * KM_PER_SWEDISH_MILE < _LIKELY_A_YEAR[0]:
        return 1, None
    if driven.distinct < LEAST_COMPARABLES:
        return 1, "Mileages are read as km; if they are in Swedish mil, give --scale mileage=10."
    is_collection = pd.Series(driven.price).median() > _COLLECTORS_PRICE * (per_euro("SEK") or 1)
    if most < _LEAST_A_YEAR and driven.size >= _ENOUGH_CARS and not is_collection:
        return (
            KM_PER_SWEDISH_MILE,
            f"Mileages are read as Swedish mil, since the cars show {most:,.0f} a year.",
        )
    raise ForecourtError(
        f"the mileages in '{column}' could be km or Swedish mil; give --scale mileage=10 for mil, "
        "or --scale mileage=1 for km."
    )


def _scale_of_small_figures(
    cars: _Odometers, column: str, options: ImportOptions
) -> tuple[float, str | None]:
    """Decide whether mileages under 1,000 count thousands or, in East Asia, ten thousands.

    Exactly one scale must give a likely distance a year. The file is also refused if the figures do not grow
    with age, or if all the cars are classics or may have been new when it was saved.
    """
    used = cars.where(cars.age >= WELL_USED_AGE)
    if used.distinct < LEAST_COMPARABLES:
        return 1, None
    # They may have been new when the file was saved.
    may_be_new = np.quantile(cars.least_age, 0.9) <= 2 and np.median(cars.age) < 2 * WELL_USED_AGE
    scales = [SCALES["thousand"]]
    if customary_scale(options.currency) == SCALES["ten_thousand"]:
        scales.append(SCALES["ten_thousand"])
    elif may_be_new and np.median(used.mileage) <= _LONGEST_DELIVERY:
        return 1, None
    least, most = used.a_year()
    fitting = [s for s in scales if most * s >= _LIKELY_A_YEAR[0] and least * s <= _LIKELY_A_YEAR[1]]
    # Fuel economy is called mileage too, but does not grow with age.
    is_varied = cars.size >= _MANY_CARS and len(np.unique(cars.age)) > WELL_USED_AGE
    grows = not is_varied or pd.Series(cars.age).rank().corr(pd.Series(cars.mileage).rank()) > 0
    if len(fitting) == 1 and grows and not may_be_new and used.age.min() < CLASSIC_AGE:
        name = "thousands" if fitting[0] == SCALES["thousand"] else "ten thousands"
        return fitting[0], f"Mileages are read as {name}, since even the old cars show under 1,000."
    raise ForecourtError(
        f"the mileages in '{column}' are about {np.median(used.mileage):g}, too small for such old cars; "
        f"give {_choices('mileage', fitting or scales)} to multiply them, "
        f"--scale mileage=1 if they are right, or --map '{column}=ignore' if they are no distances."
    )


def _choices(field: str, scales: list[float]) -> str:
    return " or ".join(f"--scale {field}={scale:.0f}" for scale in scales)
