"""Trains a market's price model on all of its listings."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.history.same_car import twin_keys
from forecourt.listings.arrays import hashes
from forecourt.listings.catalogue import spellings
from forecourt.listings.record import Unit
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.calibration import RECENT_DAYS, Errors, calibrate
from forecourt.pricing.evidence import Evidence
from forecourt.pricing.features import DAYS_PER_YEAR, FeatureReader, Features
from forecourt.pricing.fold import Fold, Regression
from forecourt.pricing.hedonic import Hedonic, Placed
from forecourt.pricing.masking import OmissionBias, with_masked_copies
from forecourt.pricing.model import Lookup, PriceModel
from forecourt.pricing.observations import days_before, found_in_place, observations
from forecourt.pricing.ridge import HUBER_LIMIT, Ridge
from forecourt.pricing.terms import Term, choose_terms
from forecourt.pricing.trees import Columns, TreeInputs, Trees, falling_with_wear, rounds, take, trust
from forecourt.pricing.uncertainty import Uncertainty, description_predictors, evidence_classes, widenings

FOLDS = 5
# In a large market the trees start from this share of the regression's fall with wear.
WEAR_KEPT = 0.8
# The second opinion gains only where cars are few for their variety, so it need not see many.
MAX_SECOND_OPINION_ROWS = 12_000
SECOND_SHARES = np.arange(0, 0.51, 0.05)
# Beyond this log error a listing is wrong rather than a model.
ERROR_CAP = 0.7
# A price filter shapes what is known of a model when it applied to this share of its cars.
FILTERED_SHARE = 0.8
# Enough to measure the typical cost of a year.
AGEING_CARS = 5000
# The regression learns from every car. Past these numbers the trees and the level gain next to nothing.
MAX_TREE_ROWS = 250_000
MAX_LEVEL_CARS = 50_000
# Where the trees get only a sample, it holds at least this many rows of each model that has them.
TREE_ROWS_OF_A_MODEL = 50
# Enough to measure the bias of leaving details out to within about half a percent.
FEWEST_OMISSION_CARS, MOST_OMISSION_CARS = 500, 4000


@dataclass(frozen=True)
class _Regressions:
    """What is kept of the ridge once it is solved. Its design matrix is the largest thing in training."""

    terms: list[Term]
    # For each fold, fitted without its cars.
    coefficients: list[np.ndarray]
    weights: np.ndarray
    noise: float

    @classmethod
    def fit(cls, cars: Features, log_price: np.ndarray, fold_of: np.ndarray) -> "_Regressions":
        ridge = Ridge.learn(choose_terms(cars), cars, log_price)
        coefficients = [ridge.without(fold_of == number).solve() for number in range(fold_of.max() + 1)]
        return cls(ridge.terms, coefficients, ridge.weights, ridge.noise)


@dataclass(frozen=True)
class _TrainingRows:
    """The training cars, followed by copies of some with details left out."""

    cars: Features
    # For each row, the real car behind it.
    source: np.ndarray
    log_price: np.ndarray
    fold: np.ndarray

    @property
    def real(self) -> np.ndarray:
        return self.source == np.arange(len(self.source))


def train(listings: pd.DataFrame, today: dt.date, unit: Unit) -> PriceModel:
    """`listings` is a history's. The result does not depend on the order of its rows."""
    cars = observations(listings)
    contents = twin_keys(cars)
    if len(np.unique(contents)) < 2:
        raise ForecourtError(
            "Prices need two or more different cars with a price, a year and a mileage: add some listings."
        )
    reader = FeatureReader.for_market(cars, today, unit)
    real = reader.read(cars, days_before(today, cars), found_in_place(cars))
    log_price, fold_of = np.log(cars["price"].to_numpy()), _assign_folds(real, contents)
    regressions = _Regressions.fit(real, log_price, fold_of)

    terms, inputs = regressions.terms, TreeInputs.for_market(real)
    features, source = with_masked_copies(real)
    training = _TrainingRows(features, source, log_price[source], fold_of[source])
    folds = _fit_folds(regressions, inputs, training)
    predictors = _out_of_fold(folds, terms, inputs, features, training.fold)
    folds, predictors = _with_second_share(folds, predictors, training)
    errors = training.log_price - predictors["log_price"]
    uncertainties, scale = _fit_uncertainties(predictors, errors, training)

    yearly_ageing = _yearly_ageing(folds[0].hedonic, terms, real)
    # The newest cars against what the model would say of them today, just as `recalibrate` will see them.
    newest = _at_most(MAX_LEVEL_CARS, real.numbers["days_ago"] <= RECENT_DAYS)
    days_ago, expected = real.numbers["days_ago"][newest], predictors["log_price"][newest]
    if days_ago.any():
        as_if_new = real[newest].on_reference_day()
        expected = _out_of_fold(folds, terms, inputs, as_if_new, fold_of[newest])["log_price"]
        expected -= yearly_ageing * days_ago / DAYS_PER_YEAR
    recent = Errors(days_ago, log_price[newest] - expected, scale[newest], np.ones(len(newest)))
    calibration = calibrate((errors / scale)[training.real], recent, today)
    fair = np.exp(predictors["log_price"])
    low, high = (fair * np.exp(scale * calibration.quantiles[edge]) for edge in ("low", "high"))
    model = PriceModel(
        method="model",
        reader=reader,
        terms=terms,
        inputs=inputs,
        folds=folds,
        uncertainties=uncertainties,
        fold_by_key=_folds_by_key(listings, cars, fold_of),
        fold_by_content=Lookup.of(contents, fold_of),
        price_floors=_price_limits(cars["price_floor"], real, "min"),
        price_caps=_price_limits(cars["price_cap"], real, "max"),
        yearly_ageing=yearly_ageing,
        cars=len(cars),
        names=spellings(cars),
        calibration=calibration,
        errors=accuracy(cars["price"], *(values[training.real] for values in (fair, low, high))),
    )
    if (named := cars[cars["family"].notna()]).empty:
        return model
    # On the cars that people will ask about: today's stock, or the latest where that is small.
    since = named["last_seen"].nlargest(FEWEST_OMISSION_CARS).min()
    stock = named.iloc[_at_most(MOST_OMISSION_CARS, named["last_seen"] >= since)]
    return replace(model, omission_bias=OmissionBias.measure(stock, reader, model.estimate))


def _at_most(limit: int, chosen: np.ndarray) -> np.ndarray:
    """The places of the chosen rows, thinned evenly."""
    rows = np.flatnonzero(chosen)
    return rows[np.linspace(0, len(rows) - 1, min(limit, len(rows))).round().astype(int)]


def _assign_folds(cars: Features, contents: np.ndarray) -> np.ndarray:
    """Twins share a fold. Each model and year is dealt out evenly, so that a rare one is in most folds."""
    _, first, group = np.unique(contents, return_index=True, return_inverse=True)
    order = np.lexsort((cars.numbers["years_old"][first], cars.labels["model"][first]))
    return (np.argsort(order) % FOLDS).astype(np.int8)[group]


def _fit_folds(regressions: _Regressions, inputs: TreeInputs, training: _TrainingRows) -> list[Fold]:
    sample = _sample_for_trees(training.cars.labels["model"])
    placed = Placed(regressions.terms, training.cars[sample])
    described, weights = inputs.columns(placed.cars), regressions.weights[training.source[sample]]
    # The regression has priced what a real advert leaves out. Were that imputed too, the trees would learn
    # the price of silence, and charge it to every car that is typed in without the detail.
    silent = Placed(regressions.terms, training.cars[training.source[sample]]).imputed
    placed.imputed = {name: rows & ~silent[name] for name, rows in placed.imputed.items()}
    folds = []
    for number, coefficients in enumerate(regressions.coefficients):
        seen, in_training = (training.fold != number) & training.real, training.fold[sample] != number
        hedonic, cars = Hedonic.from_fit(coefficients, placed, seen[sample]), int(seen.sum())
        regression, wear_kept = Regression.of(hedonic, placed), 1 - trust(cars) * (1 - WEAR_KEPT)
        columns, log_price = take(described | regression.columns, in_training), training.log_price[sample]
        settings = _tree_settings(cars, regressions.noise, columns)
        left = log_price - regression.start(wear_kept)
        trees = Trees.fit(columns, left[in_training], settings, weights[in_training])
        some = _at_most(MAX_SECOND_OPINION_ROWS, in_training)
        columns = take(described, some)
        second = Trees.fit(columns, (log_price - regression.level)[some], _second_settings(cars, columns))
        folds.append(Fold(hedonic, Evidence.of(training.cars[seen]), trees, wear_kept, second))
    return folds


def _with_second_share(
    folds: list[Fold], predictors: Columns, training: _TrainingRows
) -> tuple[list[Fold], Columns]:
    """The folds and their predictions, with the share for the second opinion that errs least out of fold."""
    errors, dissent = (training.log_price - predictors["log_price"])[training.real], predictors["dissent"]
    losses = [
        np.abs(errors - share * dissent[training.real]).clip(max=ERROR_CAP).mean() for share in SECOND_SHARES
    ]
    best = SECOND_SHARES[np.argmin(losses)]
    if not (share := float(best * trust(len(errors)))):
        return [replace(fold, second_opinion=None) for fold in folds], predictors | {"dissent": 0 * dissent}
    blended = predictors | {"log_price": predictors["log_price"] + share * dissent}
    return [replace(fold, second_share=share) for fold in folds], blended


def _sample_for_trees(models: np.ndarray) -> np.ndarray:
    """The places of up to MAX_TREE_ROWS. Rare models stay whole, and the rest are thinned alike."""
    shuffled = np.random.default_rng(0).permutation(len(models))
    of_model = pd.Series(shuffled).groupby(models[shuffled])
    turn = (of_model.cumcount() - TREE_ROWS_OF_A_MODEL) / of_model.transform("size")
    return np.sort(shuffled[np.argsort(turn.to_numpy(), kind="stable")[:MAX_TREE_ROWS]])


def _tree_settings(cars: int, noise: float, columns: Columns) -> dict[str, Any]:
    """Sized by the market rather than stopped early, so that no held-out price shapes the trees."""
    return {
        "objective": "huber",
        "alpha": HUBER_LIMIT * noise,
        "num_iterations": rounds(cars, np.clip(3 * cars**0.5, 60, 700)),
        "learning_rate": 0.08,
        "num_leaves": int(np.clip(cars**0.5 / 3, 8, 63)),
        "min_data_in_leaf": 10,
        "feature_fraction": 0.6,
        "lambda_l2": 5,
        "monotone_constraints": falling_with_wear(columns),
    }


def _second_settings(cars: int, columns: Columns) -> dict[str, Any]:
    """Small trees with random splits, which give a smooth surface."""
    return {
        "objective": "huber",
        "alpha": 0.3,
        "num_iterations": rounds(cars, 500),
        "learning_rate": 0.1,
        "num_leaves": 16,
        "min_data_in_leaf": 8,
        "feature_fraction": 0.4,
        "extra_trees": True,
        "min_data_per_group": 5,
        "cat_smooth": 3,
        "monotone_constraints": falling_with_wear(columns),
    }


def _out_of_fold(
    folds: list[Fold], terms: list[Term], inputs: TreeInputs, cars: Features, fold_of: np.ndarray
) -> Columns:
    numbers = np.unique(fold_of)
    held_out = [np.flatnonzero(fold_of == number) for number in numbers]
    parts = [
        folds[number].error_predictors(Placed(terms, cars[rows]), inputs.columns(cars[rows]))
        for number, rows in zip(numbers, held_out, strict=True)
    ]
    order = np.argsort(np.concatenate(held_out))
    return {
        name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]
    } | description_predictors(cars)


def _fit_uncertainties(
    predictors: Columns, errors: np.ndarray, training: _TrainingRows
) -> tuple[list[Uncertainty], np.ndarray]:
    uncertainties, scale = [], np.empty(len(errors))
    for number in range(training.fold.max() + 1):
        held_out = training.fold == number
        cars = int((training.real & ~held_out).sum())
        uncertainties.append(Uncertainty.fit(take(predictors, ~held_out), errors[~held_out], cars))
        scale[held_out] = uncertainties[-1].scale(take(predictors, held_out))
    classes = evidence_classes(predictors)
    factors = widenings((errors / scale)[training.real], classes[training.real])
    return [replace(each, widenings=factors) for each in uncertainties], scale * np.take(factors, classes)


def _yearly_ageing(hedonic: Hedonic, terms: list[Term], cars: Features) -> float:
    cars = cars[_at_most(AGEING_CARS, np.ones(len(cars)))]
    older = cars.with_numbers(age=cars.numbers["age"] + 1)
    now, later = (Regression.of(hedonic, Placed(terms, these)).wear for these in (cars, older))
    return float(np.mean(later - now))


def _folds_by_key(listings: pd.DataFrame, cars: pd.DataFrame, fold_of: np.ndarray) -> Lookup:
    by_car = Lookup.of(hashes(cars, "car", str), fold_of)
    folds = by_car.get(hashes(listings, "car", str), -1)
    keys = hashes(listings, "key", str)[folds >= 0]
    return Lookup.of(np.append(keys, by_car.keys), np.append(folds[folds >= 0], by_car.values))


def _price_limits(limits: pd.Series, cars: Features, loosest: str) -> Lookup:
    by_model = limits.groupby(cars.labels["model"])
    limit = by_model.agg(loosest).where(by_model.count() >= FILTERED_SHARE * by_model.size())
    return Lookup(limit.index.to_numpy(), limit.to_numpy())
