"""A calibrated chance of an exit: boosted trees for the car, and a falling curve for its price."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecourt.listings.arrays import Columns, take
from forecourt.pricing.trees import FOLDS_AT_ONCE, Trees

# With fewer exits, even the market's average rate is uncertain by more than a third.
MIN_EXITS = 10
# Quantiles of the price gap at which its slope may change. The curve is flat beyond the outer two.
KNOT_QUANTILES = (0.02, 0.25, 0.75, 0.98)
# The odds hold for the price gaps between these quantiles, and this much further in logs. Beyond that, too
# few prices were seen to say how fast such cars go.
SPAN_QUANTILES, SPAN_MARGIN = (0.001, 0.999), 0.15
# The prior standard deviation of the change in slope at a knot. With few exits, the curve is a straight line.
SLOPE_SPREAD = 1.5
# A new advert goes much sooner than the rest. The trees underrate that, since few rows are of an advert's
# first days. So freshness gets a term of its own, which fades over about this many days.
FRESH_DAYS = 5
TREES: dict[str, Any] = {
    "objective": "cross_entropy",
    "num_iterations": 80,
    "learning_rate": 0.1,
    "num_leaves": 24,
    # Exits are noisy, and thresholds drawn at random follow the noise less than the best ones do.
    "extra_trees": True,
    # About this many exits in a leaf.
    "min_sum_hessian_in_leaf": 10,
    "lambda_l2": 50,
    "feature_fraction": 0.6,
    "max_bin": 31,
    "cat_smooth": 50,
    "cat_l2": 50,
}
# The folds' trees serve only for calibration. The final trees learn from all cars, which is no leak, since
# what they predict lies in every car's future. Their smaller steps even out the random thresholds.
FINAL_TREES: dict[str, Any] = {"num_iterations": 200, "learning_rate": 0.04}


@dataclass(frozen=True)
class Trials:
    """Runs of days, on each of which a car could have gone."""

    columns: Columns
    gap: np.ndarray
    # The hash of the car.
    car: np.ndarray
    days: np.ndarray
    # Whether the run ended with its exit.
    gone: np.ndarray
    weight: float


@dataclass(frozen=True)
class Chance:
    """The log odds are `intercept + trust * trees + novelty * freshness + curve(gap)`."""

    trees: Trees
    intercept: float
    trust: float
    novelty: float
    knots: np.ndarray
    # At each knot. It never rises, so a higher price never gives a higher chance.
    curve: np.ndarray
    # The lowest and highest price gap for which it gives odds.
    span: np.ndarray

    @classmethod
    def fit(cls, trials: Trials, folds: int) -> "Chance | None":
        """Fit and calibrate the trees. Returns None if too few cars went."""
        if len(np.unique(trials.car[trials.gone])) < MIN_EXITS:
            return None
        share, weight = trials.gone / trials.days, trials.days * trials.weight
        usual = np.average(share, weights=weight)
        scores = _held_out_scores(trials, share, weight, folds) - _log_odds(usual)
        trees = Trees.fit(trials.columns, share, TREES | FINAL_TREES, weight)
        knots = np.unique(np.quantile(trials.gap, KNOT_QUANTILES))
        span = np.quantile(trials.gap, SPAN_QUANTILES) + np.array([-SPAN_MARGIN, SPAN_MARGIN])
        intercept, trust, novelty, curve = _calibrate(
            scores, _freshness(trials.columns), trials.gap, knots, share, weight
        )
        return cls(trees, float(intercept - trust * _log_odds(usual)), trust, novelty, knots, curve, span)

    def scores(self, columns: Columns) -> np.ndarray:
        """The log odds apart from the price."""
        of_trees = self.trust * _log_odds(self.trees.predict(columns))
        return self.intercept + of_trees + self.novelty * _freshness(columns)

    def hazard(self, scores: np.ndarray, gap: np.ndarray) -> np.ndarray:
        """Return the hazard, which is minus the log of the chance of staying."""
        return np.logaddexp(0, scores + np.interp(gap, self.knots, self.curve))


def _held_out_scores(trials: Trials, share: np.ndarray, weight: np.ndarray, folds: int) -> np.ndarray:
    """Each trial's log odds, from trees that never saw its car."""
    fold, scores = trials.car % np.uint64(folds), np.zeros(len(share))

    def score(number: int) -> None:
        held = fold == number
        # With a handful of cars, one fold may hold every exit.
        in_training = ~held if share[~held].any() else np.ones_like(held)
        trees = Trees.fit(trials.columns, share, TREES, weight, in_training)
        scores[held] = _log_odds(trees.predict(take(trials.columns, held)))

    with ThreadPoolExecutor(FOLDS_AT_ONCE) as threads:
        list(threads.map(score, range(folds)))
    return scores


def _freshness(columns: Columns) -> np.ndarray:
    """Return 1 for an advert that is new at the start of a trial, falling towards 0 with its age."""
    return np.exp(-np.maximum(columns["age_then"], 0) / FRESH_DAYS)


def _log_odds(chance: np.ndarray) -> np.ndarray:
    chance = np.clip(chance, 1e-6, 1 - 1e-6)
    return np.log(chance / (1 - chance))


def _calibrate(
    scores: np.ndarray,
    freshness: np.ndarray,
    gap: np.ndarray,
    knots: np.ndarray,
    share: np.ndarray,
    weight: np.ndarray,
) -> tuple[float, float, float, np.ndarray]:
    """Fit a logistic regression on the out-of-fold scores, the freshness and the price gap.

    Bounds keep the weights of the first two positive, and the price curve falling.
    """
    # Only training needs it, and it is slow to import.
    from scipy.optimize import minimize

    # How far along each stretch between two knots the gap lies.
    widths = np.diff(knots)
    along = np.clip((gap[:, None] - knots[:-1]) / widths, 0, 1)
    design = np.column_stack([np.ones(len(gap)), scores, freshness, along])
    bends = np.diff(np.eye(design.shape[1])[3:] / widths[:, None], axis=0) / SLOPE_SPREAD

    def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, bent = design @ terms, bends @ terms
        hazard = np.logaddexp(0, log_odds)
        value = weight @ (hazard - share * log_odds) + bent @ bent / 2
        return value, design.T @ (weight * (-np.expm1(-hazard) - share)) + bends.T @ bent

    start = np.array([_log_odds(np.average(share, weights=weight)), 1, 0, *np.zeros(len(widths))])
    bounds = [(None, None), (0, None), (0, None), *[(None, 0)] * len(widths)]
    terms = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return terms[0], float(terms[1]), float(terms[2]), np.append(0, np.cumsum(terms[3:]))
