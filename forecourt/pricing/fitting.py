"""Fits each fold's regression, trees and uncertainty, and predicts the cars that it did not see."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from forecourt.listings.arrays import Columns, take
from forecourt.pricing.accuracy import ERROR_CAP
from forecourt.pricing.design import parts_of
from forecourt.pricing.evidence import Evidence
from forecourt.pricing.features import PriceFeatures
from forecourt.pricing.fold import Fold, Folds
from forecourt.pricing.hedonic import Hedonic, Layout, Regressor
from forecourt.pricing.ridge import HUBER_LIMIT, Ridge
from forecourt.pricing.terms import Term, choose_terms
from forecourt.pricing.trees import FOLDS_AT_ONCE, TreeInputs, Trees, falling_with_wear, rounds, trust
from forecourt.pricing.uncertainty import Uncertainty

# In a large market the trees start from this share of the regression's fall with wear.
WEAR_KEPT = 0.8
# The second opinion helps only in markets of many rare models, so a small sample is enough for it.
MAX_SECOND_OPINION_ROWS = 12_000
# The shares of the estimate that are tried for the second opinion. The best is about a third in a market of
# many rare models, and zero in one with thousands of each.
SECOND_SHARES = np.arange(0, 0.51, 0.05)
# The trees gain next to nothing from more rows, which is about 190,000 cars and their masked copies. The
# regression still learns from every car.
MAX_TREE_ROWS = 250_000
# Where the trees get only a sample, it holds at least this many rows of each model that has them.
TREE_ROWS_OF_A_MODEL = 50


@dataclass(frozen=True)
class Regressions:
    """The solved regressions, without the design matrix, which is the largest thing in training."""

    terms: list[Term]
    # For each fold, fitted without its cars.
    coefficients: list[np.ndarray]
    noise: float

    @classmethod
    def fit(cls, cars: PriceFeatures, log_price: np.ndarray, fold_of: np.ndarray) -> "Regressions":
        ridge = Ridge.learn(choose_terms(cars), cars, log_price)
        coefficients = [ridge.without(fold_of == number).solve() for number in range(fold_of.max() + 1)]
        return cls(ridge.terms, coefficients, ridge.noise)


@dataclass(frozen=True)
class TrainingRows:
    """The training cars, followed by copies of some with details left out."""

    cars: PriceFeatures
    # For each row, the real car behind it.
    source: np.ndarray
    log_price: np.ndarray
    fold: np.ndarray

    @property
    def real(self) -> np.ndarray:
        return self.source == np.arange(len(self.source))


def at_most(limit: int, chosen: np.ndarray) -> np.ndarray:
    """Return the positions of up to `limit` of the chosen rows, evenly spaced."""
    rows = np.flatnonzero(chosen)
    return rows[np.linspace(0, len(rows) - 1, min(limit, len(rows))).round().astype(int)]


def fit_folds(
    regressions: Regressions, layout: Layout, inputs: TreeInputs, training: TrainingRows
) -> list[Fold]:
    sample = _sample_for_trees(training.cars.labels["model"])
    sampled = training.cars[sample]
    placed, described = layout.place(sampled), inputs.columns(sampled)
    # The regression has priced what a real advert leaves out. Were that imputed too, the trees would learn
    # the price of silence, and charge it to every car that is typed in without the detail.
    silent = layout.unstated(training.cars[training.source[sample]])
    for part, rows in zip(placed, parts_of(sampled), strict=True):
        part.imputed = part.unstated & ~silent[rows]
    seen_by = [(training.fold != number) & training.real for number in range(len(regressions.coefficients))]
    hedonics = [
        Hedonic.from_fit(layout, coefficients, placed, seen[sample])
        for coefficients, seen in zip(regressions.coefficients, seen_by, strict=True)
    ]

    def fit(number: int) -> Fold:
        seen, in_training = seen_by[number], training.fold[sample] != number
        hedonic, cars = hedonics[number], int(seen.sum())
        regression = Regressor(layout, hedonic).predict(placed)
        wear_kept = 1 - trust(cars) * (1 - WEAR_KEPT)
        columns, log_price = described | regression.columns, training.log_price[sample]
        settings = _tree_settings(cars, regressions.noise, columns)
        trees = Trees.fit(columns, log_price - regression.start(wear_kept), settings, rows=in_training)
        some = at_most(MAX_SECOND_OPINION_ROWS, in_training)
        settings = _second_settings(cars, described)
        second = Trees.fit(described, log_price - regression.level, settings, rows=some)
        return Fold(hedonic, Evidence.of(training.cars[seen]), trees, wear_kept, second)

    with ThreadPoolExecutor(FOLDS_AT_ONCE) as threads:
        return list(threads.map(fit, range(len(hedonics))))


def with_second_share(
    folds: list[Fold], predictors: Columns, training: TrainingRows
) -> tuple[list[Fold], Columns]:
    """Choose the second opinion's share by its out-of-fold error, and apply it to folds and predictions."""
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
    """Choose up to MAX_TREE_ROWS rows. Rare models are kept whole, and the rest are thinned alike."""
    shuffled = np.random.default_rng(0).permutation(len(models))
    of_model = pd.Series(shuffled).groupby(models[shuffled])
    turn = (of_model.cumcount() - TREE_ROWS_OF_A_MODEL) / of_model.transform("size")
    return np.sort(shuffled[np.argsort(turn.to_numpy(), kind="stable")[:MAX_TREE_ROWS]])


def _tree_settings(cars: int, noise: float, columns: Columns) -> dict[str, Any]:
    """Size the trees by the market. Early stopping would let held-out prices shape them."""
    return {
        "objective": "huber",
        "alpha": HUBER_LIMIT * noise,
        "num_iterations": rounds(cars, np.clip(1.8 * cars**0.5, 40, 420)),
        "learning_rate": 0.12,
        "max_bin": 127,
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


def out_of_fold(folds: Folds, cars: PriceFeatures, fold_of: np.ndarray) -> Columns:
    numbers = np.unique(fold_of)
    held_out = [np.flatnonzero(fold_of == number) for number in numbers]
    parts = [folds.predict(cars[rows], [number])[0] for number, rows in zip(numbers, held_out, strict=True)]
    order = np.argsort(np.concatenate(held_out))
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


def fit_uncertainties(
    predictors: Columns, errors: np.ndarray, training: TrainingRows
) -> tuple[list[Uncertainty], np.ndarray]:
    uncertainties, scale = [], np.empty(len(errors))
    for number in range(training.fold.max() + 1):
        held_out = training.fold == number
        cars = int((training.real & ~held_out).sum())
        uncertainties.append(Uncertainty.fit(take(predictors, ~held_out), errors[~held_out], cars))
        scale[held_out] = uncertainties[-1].scale(take(predictors, held_out))
    return uncertainties, scale
