"""What goes with a quicker exit: a Cox model whose terms a LASSO chooses."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.exceptions import ConvergenceError
from scipy.linalg import cholesky
from scipy.stats import chi2
from sklearn.linear_model import lasso_path

from forecourt.errors import ForecourtError
from forecourt.history.record import History
from forecourt.liquidity.covariates import PRICE_STEP, PRICE_TERM, Stretches, stretches
from forecourt.liquidity.curves import MIN_AT_RISK
from forecourt.liquidity.days import total_at_risk
from forecourt.liquidity.spells import spells

# A larger market is sampled. This many cars give the price effect to within about a tenth.
MAX_CARS = 10_000
MIN_EXITS = 100
FOLDS = 5
# The LASSO's penalties, per exit and on standardised terms. The largest drops even a term that doubles the
# hazard per standard deviation.
PENALTIES = np.geomspace(1, 0.001, 31)
# Keeps the fits that the path starts from finite where terms nearly coincide.
RIDGE = 0.001
# The level of the test of proportional hazards. Bonferroni's correction divides it among the terms.
SIGNIFICANCE = 0.05
PRICE_POINTS = 21


@dataclass(frozen=True)
class CoxStudy:
    # Those with a known start and a fair price, and those of them that were used.
    eligible_cars: int
    cars: int
    exits: int
    # For each `penalty`, largest first: `terms` kept, cross-validated `concordance`, its `error`, `chosen`.
    path: pd.DataFrame
    # `penalty`, `term` and its `coefficient` per standard deviation.
    path_coefficients: pd.DataFrame
    # The refit: `term`, `hazard_ratio`, its 95% `low` and `high`, `p`, the share `imputed`, and `selected`.
    # The price term comes first, and stays even where the LASSO did not select it.
    hazard_ratios: pd.DataFrame
    # Harrell's C on held-out cars, at the chosen penalty.
    concordance: float
    # `term`, its hazard ratio up to and after `split_day` (`early`, `late`), `p` and `proportional`.
    proportionality: pd.DataFrame
    split_day: int
    # `price_to_value` and `median_days`, with the other terms at their medians. Unknown beyond the history.
    median_days: pd.DataFrame


def cox_study(history: History, fair: pd.Series) -> CoxStudy:
    """Fit the Cox model. If the history is too thin, raise a ForecourtError that says why.

    Errors in the fair prices pull the price effect towards none, most of all in small markets.
    """
    cars = spells(history).cars
    eligible = cars[
        cars["start_known"] & (fair[cars.index] > 0) & (history.listings["price"][cars.index] > 0)
    ]
    cars = eligible.sample(min(MAX_CARS, len(eligible)), random_state=0).sort_index()
    if (exits := int(cars["gone"].sum())) < MIN_EXITS:
        raise ForecourtError(
            f"A Cox model needs {MIN_EXITS} exits of cars whose start was seen, and the history has {exits}."
        )
    table = stretches(history, fair, cars)
    if PRICE_TERM not in table.terms:
        raise ForecourtError("A Cox model needs asking prices that differ from the fair prices.")
    try:
        path, coefficients = _lasso(table)
        chosen = coefficients.loc[path["chosen"].idxmax()]
        terms = table.terms.loc[:, (chosen != 0) | (chosen.index == PRICE_TERM)]
        refit = _fit(table.times, terms)
        split_day = int(table.times["end"][table.times["gone"]].median())
        checks = proportionality(table.times, terms, split_day)
    except ConvergenceError as error:
        raise ForecourtError(
            "The Cox model does not converge on this history: it needs more exits."
        ) from error
    by_penalty = coefficients.set_axis(pd.Index(PENALTIES, name="penalty")).rename_axis(columns="term")
    return CoxStudy(
        eligible_cars=len(eligible),
        cars=len(cars),
        exits=exits,
        path=path,
        path_coefficients=by_penalty.stack().reset_index(name="coefficient"),
        hazard_ratios=_ratios(refit)
        .assign(imputed=table.imputed, selected=chosen != 0)
        .reset_index(names="term"),
        concordance=float(path["concordance"][path["chosen"]].iloc[0]),
        proportionality=checks,
        split_day=split_day,
        median_days=_median_days(table.times, terms, refit.params_),
    )


def concordance(times: pd.DataFrame, risks: np.ndarray) -> np.ndarray:
    """Harrell's C for each column of risks. An exit is compared only with cars that were watched that day."""
    entry, end, gone = (times[name].to_numpy() for name in ("entry", "end", "gone"))
    ranked_right, pairs = np.zeros(risks.shape[1]), 0
    for day in np.unique(end[gone]):
        went = gone & (end == day)
        stayed = np.sort(risks[(entry < day) & (day <= end) & ~went], axis=0)
        pairs += went.sum() * len(stayed)
        for column, (others, own) in enumerate(zip(stayed.T, risks[went].T, strict=True)):
            ranked_right[column] += (others.searchsorted(own) + others.searchsorted(own, "right")).sum() / 2
    return ranked_right / pairs if pairs else np.full(risks.shape[1], 0.5)


def lasso_coefficients(times: pd.DataFrame, terms: pd.DataFrame) -> np.ndarray:
    """Return a row of coefficients for each of PENALTIES, from a single Cox fit.

    The partial likelihood is replaced by its quadratic around the maximum (Wang and Leng, 2007).
    """
    fit = _fit(times, terms, RIDGE)
    information = np.linalg.inv(fit.variance_matrix_.to_numpy()) / times["gone"].sum()
    # scikit-learn divides the squared error by the number of rows.
    root = cholesky(information * terms.shape[1])
    return lasso_path(root, root @ fit.params_.to_numpy(), alphas=PENALTIES, max_iter=10_000)[1].T


def _lasso(table: Stretches) -> tuple[pd.DataFrame, pd.DataFrame]:
    times, terms = table.times, (table.terms - table.terms.mean()) / table.terms.std()
    scores = []
    for fold in range(FOLDS):
        held = times["car"] % FOLDS == fold
        varied = terms.loc[:, terms[~held].nunique() > 1]
        risks = varied[held].to_numpy() @ lasso_coefficients(times[~held], varied[~held]).T
        scores.append(concordance(times[held], risks))
    coefficients = pd.DataFrame(lasso_coefficients(times, terms), columns=terms.columns)
    mean, error = np.mean(scores, axis=0), np.std(scores, axis=0, ddof=1) / np.sqrt(FOLDS)
    # The one-standard-error rule: the largest penalty that does about as well as the best.
    chosen = np.argmax(mean >= (mean - error)[mean.argmax()])
    path = {
        "penalty": PENALTIES,
        "terms": (coefficients != 0).sum(axis=1),
        "concordance": mean,
        "error": error,
    }
    return pd.DataFrame(path | {"chosen": np.arange(len(PENALTIES)) == chosen}), coefficients


def _fit(times: pd.DataFrame, terms: pd.DataFrame, ridge: float = 0.0) -> CoxPHFitter:
    table = terms.join(times[["entry", "end", "gone"]])
    return CoxPHFitter(penalizer=ridge).fit(table, "end", "gone", entry_col="entry", batch_mode=True)


def _ratios(fit: CoxPHFitter) -> pd.DataFrame:
    low, high = np.exp(fit.confidence_intervals_.to_numpy()).T
    return pd.DataFrame({"hazard_ratio": fit.hazard_ratios_, "low": low, "high": high, "p": fit.summary["p"]})


def proportionality(times: pd.DataFrame, terms: pd.DataFrame, split_day: int) -> pd.DataFrame:
    """Test proportional hazards by comparing each effect before and after `split_day`.

    The usual tests on residuals do not allow for delayed entry.
    """
    early = times.assign(
        end=times["end"].clip(upper=split_day), gone=times["gone"] & (times["end"] <= split_day)
    )
    late = times.assign(entry=times["entry"].clip(lower=split_day))
    effects, variance = {}, 0
    for name, part in (("early", early), ("late", late)):
        part = part[part["entry"] < part["end"]]
        its_terms = terms.loc[part.index]
        fit = _fit(part, its_terms.loc[:, its_terms.nunique() > 1], RIDGE)
        effects[name] = fit.params_.reindex(terms.columns)
        variance = variance + fit.standard_errors_.reindex(terms.columns) ** 2
    p = chi2.sf((effects["late"] - effects["early"]) ** 2 / variance, 1)
    table = np.exp(pd.DataFrame(effects)).assign(p=p)
    table["proportional"] = table["p"].astype("Float64") >= SIGNIFICANCE / len(p)
    return table.reset_index(names="term")


def _median_days(times: pd.DataFrame, terms: pd.DataFrame, effects: pd.Series) -> pd.DataFrame:
    typical = terms.median().mask(terms.columns == PRICE_TERM, 0)
    entry, end = times["entry"].to_numpy(), times["end"].to_numpy()
    at_risk = total_at_risk(entry, end, np.exp((terms - typical) @ effects).to_numpy())
    exits = np.bincount(end[times["gone"]], minlength=len(at_risk))
    days = np.flatnonzero(total_at_risk(entry, end) >= MIN_AT_RISK)
    # Breslow's cumulative hazard for the typical car at its fair price.
    baseline = np.append(0, np.cumsum(exits[days] / at_risk[days]))
    lowest, highest = terms[PRICE_TERM].quantile([0.02, 0.98])
    steps = np.linspace(lowest, highest, PRICE_POINTS)
    medians = np.interp(np.log(2) / np.exp(effects[PRICE_TERM] * steps), baseline, [0, *days], right=np.nan)
    return pd.DataFrame({"price_to_value": np.exp(steps * PRICE_STEP), "median_days": medians})
