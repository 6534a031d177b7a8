"""Notices prices and mileages that are counted in tens, thousands or more with no word to say so.

They are converted where only one scale makes sense of them. Otherwise the file is refused.
"""

import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.listings.currencies import customary_scale, per_euro
from forecourt.listings.plausibility import CLASSIC_AGE, LEAST_COMPARABLES, OLDEST_YEAR, WELL_USED_AGE
from forecourt.listings.units import KM_PER_SWEDISH_MILE, SCALES
from forecourt.sources.files.options import ImportOptions

# A file's median price in euros: what is possible, what a scale must give to be believed, and the least at
# which thousands are as good a guess.
_POSSIBLE_PRICES = (100, 2_000_000)
_LIKELY_PRICES = (800, 150_000)
_LEAST_RIVAL_PRICE = 3_000
# Such cars are driven so little that their mileage proves nothing.
_COLLECTORS_PRICE = 60_000
# A file's median distance a year, in km or miles. Real markets have 5,000 to 25,000.
_LEAST_A_YEAR = 2_500
_LIKELY_A_YEAR = (4_000, 45_000)
# A car may stand at a dealer's for a year or two.
_DRIVEN_AGE = 3
_LONGEST_DELIVERY = 50
# Fewer cars may all have been driven little, and among fewer the older need not have gone further.
_ENOUGH_CARS, _MANY_CARS = 10, 30


def can_be_prices(median: float, currency: str) -> bool:
    """Whether a file's cars are likely to cost about that."""
    return _LIKELY_PRICES[0] <= median / (per_euro(currency) or 1) <= _LIKELY_PRICES[1]


def price_scale(figures: pd.DataFrame, column: str, options: ImportOptions) -> float:
    """What the column's sums are counted in. `figures` has them as `price`, and any `currency`."""
    figures = figures.reindex(columns=["price", "currency"])
    prices = figures["price"][figures["currency"].isna() | (figures["currency"] == options.currency)]
    # Placeholders of 1 may be most of a small file.
    prices = prices[prices > 1]
    if prices.nunique() <= 2:
        return 1
    rate, median = per_euro(options.currency), prices.median()
    in_euros = median / (rate or 1)
    if rate and in_euros > _POSSIBLE_PRICES[1]:
        raise ForecourtError(
            f"the prices in '{column}' are about {median:,.0f}, too large for cars in {options.currency}; "
            "check the currency, or give --scale price=0.01 for cents, or --scale price=1 if they are right."
        )
    if in_euros >= _POSSIBLE_PRICES[0]:
        return 1
    usual = customary_scale(options.currency)
    has_rival = in_euros * SCALES["thousand"] >= _LEAST_RIVAL_PRICE
    if usual and can_be_prices(median * usual, options.currency) and not has_rival:
        return usual
    fitting = [scale for scale in SCALES.values() if can_be_prices(median * scale, options.currency)]
    scales = [scale for scale in fitting if scale in (usual, SCALES["thousand"])] or fitting[:1] or [1000]
    raise ForecourtError(
        f"the prices in '{column}' are about {median:g}, too small for cars in {options.currency}; "
        f"check the currency, or give {_choices('price', scales)} to multiply them, "
        "or --scale price=1 if they are right."
    )


def mileage_scale(
    cars: pd.DataFrame, years: pd.Series, column: str, options: ImportOptions
) -> tuple[float, str | None]:
    """What the mileages are counted in, by the cars' ages, and a note. `years` are those of observation."""
    cars = cars.reindex(columns=["mileage", "year", "unit", "price"])
    cars = cars.assign(age=years - cars["year"])[(cars["mileage"] > 0) & (cars["year"] >= OLDEST_YEAR)]
    cars = cars[cars["age"] >= -1]
    if cars.empty:
        return 1, None
    # An undated file may be years old, but it is no older than its newest car.
    cars["least_age"] = (cars["year"].max() + 1 - cars["year"]).clip(upper=cars["age"])
    # A few sellers type the whole figure.
    if cars["mileage"].quantile(0.95, interpolation="higher") < SCALES["thousand"]:
        return _scale_of_small_figures(cars, column, options)
    driven = cars[cars["age"].between(_DRIVEN_AGE, CLASSIC_AGE - 1) & cars["unit"].isna()]
    if driven["mileage"].nunique() < 2:
        return 1, None
    least, most = _a_year(driven)
    if options.currency != "SEK" or options.file_unit == "mi":
        if len(driven) >= _MANY_CARS and most < _LEAST_A_YEAR / 2:
            return 1, f"The cars have gone only about {most:,.0f} a year; --scale mileage=N multiplies that."
        return 1, None
    # Stock that was new when the file was saved has hardly been driven in either unit.
    if least >= _LEAST_A_YEAR or most * KM_PER_SWEDISH_MILE < _LIKELY_A_YEAR[0]:
        return 1, None
    if driven["mileage"].nunique() < LEAST_COMPARABLES:
        return 1, "Mileages are read as km; if they are in Swedish mil, give --scale mileage=10."
    is_collection = driven["price"].median() > _COLLECTORS_PRICE * (per_euro("SEK") or 1)
    if most < _LEAST_A_YEAR and len(driven) >= _ENOUGH_CARS and not is_collection:
        return (
            KM_PER_SWEDISH_MILE,
            f"Mileages are read as Swedish mil, since the cars show {most:,.0f} a year.",
        )
    raise ForecourtError(
        f"the mileages in '{column}' could be km or Swedish mil; give --scale mileage=10 for mil, "
        "or --scale mileage=1 for km."
    )


def _scale_of_small_figures(
    cars: pd.DataFrame, column: str, options: ImportOptions
) -> tuple[float, str | None]:
    used = cars[cars["age"] >= WELL_USED_AGE]
    if used["mileage"].nunique() < LEAST_COMPARABLES:
        return 1, None
    # They may have been new when the file was saved.
    may_be_new = cars["least_age"].quantile(0.9) <= 2 and cars["age"].median() < 2 * WELL_USED_AGE
    scales = [SCALES["thousand"]]
    if customary_scale(options.currency) == SCALES["ten_thousand"]:
        scales.append(SCALES["ten_thousand"])
    elif may_be_new and used["mileage"].median() <= _LONGEST_DELIVERY:
        return 1, None
    least, most = _a_year(used)
    fitting = [s for s in scales if most * s >= _LIKELY_A_YEAR[0] and least * s <= _LIKELY_A_YEAR[1]]
    # Fuel economy is called mileage too, but does not grow with age.
    is_varied = len(cars) >= _MANY_CARS and cars["age"].nunique() > WELL_USED_AGE
    grows = not is_varied or cars["age"].rank().corr(cars["mileage"].rank()) > 0
    if len(fitting) == 1 and grows and not may_be_new and used["age"].min() < CLASSIC_AGE:
        name = "thousands" if fitting[0] == SCALES["thousand"] else "ten thousands"
        return fitting[0], f"Mileages are read as {name}, since even the old cars show under 1,000."
    raise ForecourtError(
        f"the mileages in '{column}' are about {used['mileage'].median():g}, too small for such old cars; "
        f"give {_choices('mileage', fitting or scales)} to multiply them, "
        f"--scale mileage=1 if they are right, or --map '{column}=ignore' if they are no distances."
    )


def _a_year(cars: pd.DataFrame) -> tuple[float, float]:
    """The least and the most that the typical car can have gone in a year."""
    return (cars["mileage"] / cars["age"]).median(), (
        cars["mileage"] / cars["least_age"].clip(lower=1)
    ).median()


def _choices(field: str, scales: list[float]) -> str:
    return " or ".join(f"--scale {field}={scale:.0f}" for scale in scales)
