"""Which listings to keep out of the models, and why.

Prices are judged against the market, so the rules hold in any currency. Everything rests on medians,
which neither the odd rows themselves nor the order of the rows can move.
"""

import datetime as dt

import numpy as np
import pandas as pd

from forecourt.listings.arrays import Cars, numbers, objects
from forecourt.listings.names import name_key
from forecourt.listings.record import SEPARATOR, Flag

FLAG_REASONS = {
    Flag.TEST: "test advert",
    Flag.WANTED: "wanted advert",
    Flag.OTHER_CURRENCY: "price in another currency",
    Flag.INSTALMENT: "price is an instalment",
    Flag.WITHOUT_VAT: "price without VAT",
    Flag.SOLD: "advertised as already sold",
    Flag.FOR_PARTS: "sold for parts",
    Flag.DAMAGED: "sold as damaged",
    Flag.FOREIGN_PLATE: "foreign plates",
}
NO_PRICE = "no price"

# Files use 1900 and the like for "unknown".
OLDEST_YEAR = 1911
# One limit serves both miles and km. It excludes a few real taxis, and many typing errors.
MOST_MILEAGE = 900_000
MOST_MILEAGE_A_YEAR = 120_000
# When this share of a market's mileages is impossible, merely high ones are not believed either.
FAULTY_MILEAGE_SHARE = 0.05
MOST_MILEAGE_A_YEAR_IF_FAULTY = 50_000
# A car of this age with under 1% of its contemporaries' mileage shows thousands, or a placeholder.
WELL_USED_AGE = 5
LEAST_MILEAGE_SHARE = 0.01
# From this age a price tells of condition and rarity more than of the model, and odometers have gone round.
CLASSIC_AGE = 25
# A listing whose highest price is over this many times its lowest has had a wrong price.
LARGEST_JUMP = 5

# The fewest cars whose median still stands if two of them are wrong.
LEAST_COMPARABLES = 5
# Cars in one band of ages are priced alike to within the tolerances below.
_AGE_BANDS = np.array([2, 4, 6, 8, 10, 12, 14, 17, 20, CLASSIC_AGE, 35])
# A price is absurd if it is this many robust standard deviations from those of similar cars. But a price
# within 4 times of theirs is always accepted, and one beyond 15 times never is.
TOLERATED_DEVIATIONS = 6
TOLERATED_RATIOS = (4, 15)
# A version with this many times the usual engine, such as an AMG, is allowed the larger ratio.
SPORTS_ENGINE_RATIO = 1.6
# A car with no comparables may be a supercar or a wreck. So these limits, which hold for every car, are wide:
# a hundredth of the market's median price, and 300 times it.
MARKET_RATIO_BELOW = 100
MARKET_RATIO_ABOVE = 300
# A car with no comparables is also excluded under a twentieth of the median price for its age.
AGE_RATIO_BELOW = 20
# 11111 or 123456 can be a real price, unless it is also this far from the comparables.
PLACEHOLDER_RATIO = 3
_KEYBOARD_RUNS = [int(str(digit) * length) for digit in range(1, 10) for length in range(4, 12)] + [
    int("1234567890"[:length]) for length in range(3, 11)
]
# The columns that `exclusions` reads.
JUDGED_COLUMNS = (
    *("make", "model", "year", "mileage", "engine_cc", "power_hp", "flags"),
    *("price", "first_price", "lowest_price", "highest_price"),
)


def exclusions(listings: Cars, today: dt.date) -> np.ndarray:
    """The reason to exclude each listing of a market's stock, or None.

    With `lowest_price` and `highest_price`, or `first_price`, a price that has jumped is a reason too.
    """
    price, year = numbers(listings, "price"), numbers(listings, "year")
    age = np.clip(today.year - year, 0, None)
    rules = _flag_rules(listings["flags"]) | {
        NO_PRICE: ~(price > 0),
        "no year": np.isnan(year),
        "impossible year": (year < OLDEST_YEAR) | (year > today.year + 1),
    }
    sound = ~np.logical_or.reduce(list(rules.values()))
    rules |= _mileage_rules(numbers(listings, "mileage"), age)
    if sound.any():
        codes = _model_codes(listings)[:, sound]
        engines = np.array([numbers(listings, name)[sound] for name in ("engine_cc", "power_hp")])
        for reason, broken in _price_rules(price[sound], age[sound], codes, engines).items():
            rules[reason] = np.zeros(len(listings), dtype=bool)
            rules[reason][sound] = broken
    rules["price jumped more than fivefold"] = _jumped(listings, price)
    first_broken = np.select(list(rules.values()), range(len(rules)), default=len(rules))
    return objects([*rules, None])[first_broken]


def impossible_mileage(mileage: np.ndarray, age: np.ndarray) -> np.ndarray:
    """Whether no car of that age in years can have gone so far. Unknowns are possible."""
    return (mileage < 0) | (mileage > MOST_MILEAGE) | (mileage > MOST_MILEAGE_A_YEAR * (age + 1))


def _flag_rules(flags: np.ndarray | pd.Series) -> dict[str, np.ndarray]:
    codes, distinct = pd.factorize(flags)
    raised: list[list[str]] = [*(text.split(SEPARATOR) for text in distinct), []]
    return {reason: np.array([flag in row for row in raised])[codes] for flag, reason in FLAG_REASONS.items()}


def _mileage_rules(mileage: np.ndarray, age: np.ndarray) -> dict[str, np.ndarray]:
    impossible = impossible_mileage(mileage, age)
    if impossible.sum() >= max(LEAST_COMPARABLES, FAULTY_MILEAGE_SHARE * len(mileage)):
        impossible |= mileage > MOST_MILEAGE_A_YEAR_IF_FAULTY * (age + 1)
    # An old file imported without its date looks older than it was, so age counts from the youngest cars.
    youngest = np.nanquantile(age, 0.02) if np.isfinite(age).any() else 0
    well_used = (age - youngest >= WELL_USED_AGE) & (age < CLASSIC_AGE) & ~np.isnan(mileage) & ~impossible
    usual = np.median(mileage[well_used]) if well_used.any() else 0
    return {
        "impossible mileage": impossible,
        "mileage too low for its age": well_used & (mileage < LEAST_MILEAGE_SHARE * usual),
    }


def _jumped(listings: Cars, price: np.ndarray) -> np.ndarray:
    names = [name for name in ("first_price", "lowest_price", "highest_price") if name in listings]
    prices = [price, *(numbers(listings, name) for name in names)]
    return np.fmax.reduce(prices) > LARGEST_JUMP * np.fmin.reduce(prices)


def _model_codes(listings: Cars) -> np.ndarray:
    """A row of numbers for the makes and one for the models, which is 0 where the model is unknown."""
    rows = []
    for name in ("make", "model"):
        codes, distinct = pd.factorize(listings[name])
        keys = ["", *(name_key(text) for text in distinct.tolist())]
        rows.append(np.unique(keys, return_inverse=True)[1][codes + 1])
    makes, models = rows
    return np.array(
        [makes, np.where(models > 0, pd.factorize(makes * (models.max() + 1) + models)[0] + 1, 0)]
    )


def _medians(values: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, its group's median and whether the group is large enough. A small group's median is 0.

    Log prices are packed with their group into one integer, as one plain sort is far faster than a groupby.
    """
    scale, offset = 2**20, 2**11
    packed = np.sort((groups.astype(np.int64) << 32) + np.rint((values + offset) * scale).astype(np.int64))
    sizes = np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    start, size = starts[groups], sizes[groups]
    middle = (packed[start + (size - 1) // 2] % 2**32 + packed[start + size // 2] % 2**32) / (
        2 * scale
    ) - offset
    enough = size >= LEAST_COMPARABLES
    return np.where(enough, middle, 0), enough


def _is_sports_version(engines: np.ndarray, models: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Whether each of these rows has a far larger or stronger engine than is usual in its model."""
    found = np.zeros(len(rows), dtype=bool)
    for engine in engines:
        known = np.isin(models, models[rows]) & (engine > 0)
        if known.any():
            usual, enough = _medians(np.log(engine[known]), models[known])
            found[known] |= enough & (engine[known] > SPORTS_ENGINE_RATIO * np.exp(usual))
    return found & rows


def _price_rules(
    price: np.ndarray, age: np.ndarray, codes: np.ndarray, engines: np.ndarray
) -> dict[str, np.ndarray]:
    """Mark the placeholder prices, and those far below or far above similar cars.

    The work is in log prices. The medians of the market, the age band, the make, the model, and the model
    within its age band are subtracted in turn. What is left, `gap`, is how far a car is from similar ones.
    """
    makes, models = codes
    bands = np.searchsorted(_AGE_BANDS, age, side="right")
    from_market = np.log(price) - np.median(np.log(price))
    age_level, age_known = _medians(from_market, bands)
    from_age = gap = from_market - age_level
    for groups in (makes, models):
        level, model_known = _medians(gap, groups)
        gap = gap - level
    level, comparable = _medians(gap, models * (len(_AGE_BANDS) + 1) + bands)
    gap = gap - level
    comparable &= models > 0

    deviation = np.zeros(len(price))
    if comparable.any():
        # 1.4826 turns a median absolute deviation into a standard deviation.
        deviation[comparable] = 1.4826 * _medians(np.abs(gap[comparable]), bands[comparable])[0]
    least, most = np.log(TOLERATED_RATIOS)
    # The model's cars of other ages are a rougher guide, and no guide to a classic.
    tolerance = np.where(comparable, np.clip(TOLERATED_DEVIATIONS * deviation, least, most), most)
    judged = comparable | (model_known & (models > 0) & (age < CLASSIC_AGE))
    low = (judged & (gap < -tolerance)) | (from_market < -np.log(MARKET_RATIO_BELOW))
    low |= ~comparable & (age_known | (age < WELL_USED_AGE)) & (from_age < -np.log(AGE_RATIO_BELOW))
    high = judged & (gap > tolerance) & (age < CLASSIC_AGE)
    high &= ~_is_sports_version(engines, models, high & (gap <= most))
    high |= from_market > np.log(MARKET_RATIO_ABOVE)
    # 9999 is how bangers are priced, so nines are a placeholder only when they are too high.
    far = np.where(price % 10 == 9, gap, np.abs(gap)) > np.log(PLACEHOLDER_RATIO)
    return {
        "placeholder price": (price <= 1)
        | (np.isin(price, _KEYBOARD_RUNS) & (low | high | (comparable & far))),
        "price far below similar cars": low,
        "price far above similar cars": high,
    }
