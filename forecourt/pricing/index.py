"""The constant-quality price index: what the same kind of car, at the same age, was first offered for.

Each week stands on its own new cars. Smoothing would hide a shock, and no band could allow for that.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from forecourt.dictionary import table_named
from forecourt.listings.arrays import hashes
from forecourt.listings.names import model_keys
from forecourt.listings.record import Unit
from forecourt.pricing.crowds import CROWD_COLUMNS
from forecourt.pricing.design import Design
from forecourt.pricing.features import FeatureReader, PriceFeatures
from forecourt.pricing.observations import days_before, found_in_place, observations
from forecourt.pricing.priors import ERROR_SLOPES
from forecourt.pricing.ridge import (
    HUBER_LIMIT,
    HUBER_STEPS,
    MAD_TO_SD,
    MIN_NOISE,
    Ridge,
)
from forecourt.pricing.terms import Term, choose_terms, starts

# The columns of the exported index, less the make and model that the export adds.
_TYPES = {name: kind for name, kind in table_named("index").types.items() if name not in ("make", "model")}
_OBSERVED = (
    *("key", "car", "excluded", "watched", "first_seen", "absent_before", "first_price", "location"),
    *CROWD_COLUMNS,
)
# The regression learns from at most this many cars. More would add time and no visible precision.
MAX_CARS = 20_000
FOLDS = 5
# A car's features take about a kilobyte, so they are read for this many at a time.
CARS_AT_ONCE = 20_000
# The prior for how the noise grows with age weighs as much as this many cars.
USUAL_SPREAD_CARS = 100
CONFIDENCE = 0.90
# A week with fewer new cars has no index.
MIN_WEEK_CARS = 5
# The first week's error enters every later week's interval. So the index starts with the first week that has
# at least this share of the median number of cars in this many early weeks.
BASE_SHARE, EARLY_WEEKS = 0.5, 4
TOO_FEW_WEEKS = f"An index needs two weeks with {MIN_WEEK_CARS} or more new cars each."


def week_of(days: pd.Series) -> pd.Series:
    """Each day's Monday."""
    return days - pd.to_timedelta(days.dt.weekday, "D")


def adjusted_prices(listings: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """Return `week`, `price`, `gap`, `weight` and `batch` for each new car, indexed like the listings.

    `gap` is the log of the first price, less what the car's facts explain, by a regression that did not see
    the car. Stock found in place helps to fit that regression. It gets no row, since its prices belong to no
    known week.
    """
    # A copy of a large market's whole rows would take hundreds of megabytes.
    cars = observations(listings.filter(_OBSERVED))
    is_new = found_in_place(cars) <= 0
    table = pd.DataFrame({"week": week_of(cars["first_seen"]), "price": cars["price"]})
    if table["week"][is_new].nunique() < 2:
        return table[:0].assign(gap=0.0, weight=1.0, batch=0)
    gap, weight = _gaps(cars, listings, unit)
    # A dealer's cars of one day share that dealer's way of pricing.
    batch = cars.groupby(["first_seen", model_keys(cars), "location"], dropna=False).ngroup()
    return table.assign(gap=gap, weight=weight, batch=batch)[is_new]


def price_index(adjusted: pd.DataFrame) -> pd.DataFrame:
    """The weekly index for any rows of `adjusted_prices`: 100 in the first week, with a 90% interval."""
    table = adjusted.groupby("week")["price"].agg(median_price="median", cars="size")
    enough = table["cars"][table["cars"] >= MIN_WEEK_CARS]
    weeks = enough.index[(enough >= BASE_SHARE * enough[:EARLY_WEEKS].median()).cummax()]
    if len(weeks) < 2:
        return pd.DataFrame(columns=list(_TYPES)).astype(_TYPES)
    cars = adjusted[adjusted["week"].isin(weeks)]
    level, variance = _levels(cars, weeks.get_indexer(pd.Index(cars["week"])))
    margin = stdtrit(len(cars) - len(weeks), (1 + CONFIDENCE) / 2) * np.sqrt(variance + variance[0])
    margin[0] = 0
    logs = pd.DataFrame({"index": level, "low": level - margin, "high": level + margin}, weeks) - level[0]
    table = table[table.index >= weeks[0]].join((100 * np.exp(logs)).round(2))
    return table.reset_index()[list(_TYPES)].astype(_TYPES)


def _gaps(cars: pd.DataFrame, listings: pd.DataFrame, unit: Unit) -> tuple[np.ndarray, np.ndarray]:
    last, in_place = cars["first_seen"].max().date(), found_in_place(cars)
    log_price, luck = np.log(cars["price"].to_numpy()), hashes(cars, "key", str)
    some, fold = np.argsort(luck)[:MAX_CARS], (luck % np.uint64(FOLDS)).astype(int)
    reader = FeatureReader.for_market(listings.loc[cars.index[some]], last, unit)

    def features_of(rows: np.ndarray | slice) -> PriceFeatures:
        return reader.read(part := listings.loc[cars.index[rows]], days_before(last, part), in_place[rows])

    terms, fits = _fit_folds(features_of(some), log_price[some], fold[some])
    is_time = np.repeat([term.along == "days_ago" for term in terms], np.diff(starts(terms)))
    design, coefficients = Design(terms), np.hstack([fits, fits * is_time[:, None]])
    both, age = np.empty((len(cars), 2 * FOLDS)), np.empty(len(cars))
    for start in range(0, len(cars), CARS_AT_ONCE):
        features = features_of(rows := slice(start, start + CARS_AT_ONCE))
        both[rows], age[rows] = design.matrix(features) @ coefficients, features.numbers["age"]
    fitted, trend = both[:, :FOLDS], both[:, FOLDS:]
    own = np.arange(len(cars)), fold
    residual = log_price - fitted[own]
    return residual + trend[own] - trend.mean(axis=0)[fold], _weights_by_age(age, residual)


def _fit_folds(
    features: PriceFeatures, log_price: np.ndarray, fold: np.ndarray
) -> tuple[list[Term], np.ndarray]:
    """The regression's terms, and a column of coefficients for each fold, learnt without it."""
    ridge = Ridge.learn(choose_terms(features), features, log_price)
    return ridge.terms, np.column_stack([ridge.without(fold == number).solve() for number in range(FOLDS)])


def _levels(cars: pd.DataFrame, week: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each week's Huber mean of the gaps, and its variance."""
    gap, weight = cars["gap"].to_numpy(), cars["weight"].to_numpy()
    root, total, count = np.sqrt(weight), np.bincount(week, weight), np.bincount(week)
    level = pd.Series(gap).groupby(week).median().to_numpy()
    about_mean = (gap - (np.bincount(week, weight * gap) / total)[week]) * root
    limit = HUBER_LIMIT * max(MAD_TO_SD * float(np.median(np.abs(about_mean))), MIN_NOISE)
    for _ in range(HUBER_STEPS):
        errors = (gap - level[week]) * root
        pull = root * errors.clip(-limit, limit)
        level = level + np.bincount(week, pull) / total
    # A sandwich estimate, pooled over the weeks: one week's few cars would give it badly.
    pull *= np.sqrt(count / (count - 1))[week]
    squares = max((pull**2).sum(), (pd.Series(pull).groupby(cars["batch"].to_numpy()).sum() ** 2).sum())
    return level, squares / weight.sum() / np.average(np.abs(errors) < limit, weights=weight) ** 2 / total


def _weights_by_age(age: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Old cars' prices scatter more, so each says less."""
    errors = np.minimum(np.abs(residuals), np.quantile(np.abs(residuals), 0.98)) + MIN_NOISE
    basis, usual = np.vander(age - age.mean(), 3), np.exp(ERROR_SLOPES["decades"].mean * age / 10)
    trust = len(age) / (len(age) + USUAL_SPREAD_CARS)
    spread = (
        trust * basis @ np.linalg.lstsq(basis, errors / errors.mean())[0] + (1 - trust) * usual / usual.mean()
    )
    return np.clip(spread, 0.5, 3.0) ** -2
