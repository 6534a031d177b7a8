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
from forecourt.pricing.design import Design
from forecourt.pricing.features import FeatureReader
from forecourt.pricing.observations import days_before, found_in_place, observations
from forecourt.pricing.priors import ERROR_SLOPES
from forecourt.pricing.ridge import (
    HUBER_LIMIT,
    HUBER_STEPS,
    MAD_TO_SD,
    MIN_NOISE,
    Ridge,
    in_parts,
)
from forecourt.pricing.terms import choose_terms, starts

# Of the exported index, which adds each row's make and model.
_TYPES = {name: kind for name, kind in table_named("index").types.items() if name not in ("make", "model")}
# The regression learns from no more. They would add time and no visible precision.
MAX_CARS = 60_000
FOLDS = 5
# The usual growth of the noise with age counts as this many cars.
USUAL_SPREAD_CARS = 100
LEVEL = 0.90
# A week with fewer new cars has no index.
MIN_WEEK_CARS = 5
# Every band holds the error of the first week too, so it needs this share of the early weeks' usual cars.
BASE_SHARE, EARLY_WEEKS = 0.5, 4
TOO_FEW_WEEKS = f"An index needs two weeks with {MIN_WEEK_CARS} or more new cars each."


def week_of(days: pd.Series) -> pd.Series:
    """Each day's Monday."""
    return days - pd.to_timedelta(days.dt.weekday, "D")


def adjusted_prices(listings: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """New cars' first prices, labelled as their listings are: `week`, `price`, `gap`, `weight` and `batch`.

    `gap` is the log price less what the car's facts explain, by a regression that did not see the car. Stock
    that was found in place teaches that regression, but its prices are of no known week.
    """
    cars = observations(listings)
    is_new = found_in_place(cars) <= 0
    table = pd.DataFrame({"week": week_of(cars["first_seen"]), "price": cars["price"]})
    if table["week"][is_new].nunique() < 2:
        return table[:0].assign(gap=0.0, weight=1.0, batch=0)
    gap, weight = _gaps(cars, unit)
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
    margin = stdtrit(len(cars) - len(weeks), (1 + LEVEL) / 2) * np.sqrt(variance + variance[0])
    margin[0] = 0
    logs = pd.DataFrame({"index": level, "low": level - margin, "high": level + margin}, weeks) - level[0]
    table = table[table.index >= weeks[0]].join((100 * np.exp(logs)).round(2))
    return table.reset_index()[list(_TYPES)].astype(_TYPES)


def _gaps(cars: pd.DataFrame, unit: Unit) -> tuple[np.ndarray, np.ndarray]:
    last = cars["first_seen"].max().date()
    features = FeatureReader.for_market(cars, last, unit).read(
        cars, days_before(last, cars), found_in_place(cars)
    )
    log_price, luck = np.log(cars["price"].to_numpy()), hashes(cars, "key", str)
    some, fold = np.argsort(luck)[:MAX_CARS], (luck % np.uint64(FOLDS)).astype(int)
    ridge = Ridge.learn(choose_terms(features[some]), features[some], log_price[some])
    fits = np.column_stack([ridge.without(fold[some] == number).solve() for number in range(FOLDS)])
    is_time = np.repeat([term.along == "days_ago" for term in ridge.terms], np.diff(starts(ridge.terms)))
    trends, design = fits * is_time[:, None], Design(ridge.terms)
    both = np.vstack(
        [design.matrix(features[rows]) @ np.hstack([fits, trends]) for rows in in_parts(len(cars))]
    )
    fitted, trend = both[:, :FOLDS], both[:, FOLDS:]
    own = np.arange(len(cars)), fold
    residual = log_price - fitted[own]
    return residual + (trend - trend.mean(axis=0))[own], _weights_by_age(features.numbers["age"], residual)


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
