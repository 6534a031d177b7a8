"""Forecourt's price model against the usual alternatives, on the same cars and the same folds."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import LinearSVR
from sklearn.tree import DecisionTreeRegressor

from forecourt.analysis.support import mean_with_interval, percent_errors
from forecourt.pricing.baselines import comparable_median, comparable_tiers, recipe
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import rate

FORECOURT, MEDIAN, RECIPE = "Forecourt", "comparable median", "LightGBM recipe"

# A pricer takes the cars to learn from and the cars to price, and returns the prices of the latter.
Pricer = Callable[[pd.DataFrame, pd.DataFrame], pd.Series]


def out_of_fold(model: PriceModel, cars: pd.DataFrame) -> pd.DataFrame:
    """For the cars that trained the model: `fold`, `comparables`, and `fair_price` from `low` to `high`.

    Prices are those of the day on which the car was first seen, by the fold that never saw it.
    """
    estimates, folds = model.estimate(cars), model.held_out_by(cars)
    features = model.reader.read(cars, cars["days_ago"].to_numpy(), cars["found_in_place"].to_numpy())
    log_price = np.empty(len(cars))
    for fold in np.unique(folds):
        log_price[folds == fold] = model.log_prices(features[folds == fold], fold)
    today = rate(model, model.calibration, cars, estimates)[["fair_price", "low", "high"]]
    then = today.mul(np.exp(log_price) / today["fair_price"], axis=0)
    return then.assign(fold=folds, comparables=estimates["comparables"])


def cross_validate(pricer: Pricer, cars: pd.DataFrame) -> pd.Series:
    parts = [pricer(cars[cars["fold"] != fold], held) for fold, held in cars.groupby("fold")]
    return pd.concat(parts).loc[cars.index]


def errors_by_tier(cars: pd.DataFrame) -> pd.DataFrame:
    """The comparable median's error on each tier that it had to use, beside Forecourt's on the same cars."""
    medians = cross_validate(comparable_tiers, cars)
    estimates = {"comparable_median": medians["fair_price"], "forecourt": cars["fair_price"]}
    errors = pd.DataFrame(
        {f"{by}_mape_pct": percent_errors(cars["price"], fair) for by, fair in estimates.items()}
    )
    tiers = dict(iter(errors.groupby(medians["tier"], observed=True)))
    groups = (tiers | {"all cars": errors}).items()
    return pd.DataFrame([{"tier": name, "cars": len(these), **these.mean()} for name, these in groups])


def alternatives(inputs: pd.DataFrame) -> Iterator[tuple[str, Pricer]]:
    """Yield each rival method's name and pricer. Their settings are fixed, and not tuned to the market."""
    one_hot = OneHotEncoder(handle_unknown="ignore", min_frequency=3, max_categories=250, sparse_output=False)
    by_price = TargetEncoder(target_type="continuous", cv=KFold(5, shuffle=True, random_state=0))
    scaled = make_pipeline(by_price, StandardScaler())
    forest = RandomForestRegressor(60, min_samples_leaf=2, max_features=0.4, random_state=0)
    network = MLPRegressor(hidden_layer_sizes=32, alpha=0.1, learning_rate_init=0.005, random_state=0)
    learners = {
        "OLS": (one_hot, LinearRegression()),
        "regression tree": (by_price, DecisionTreeRegressor(min_samples_leaf=8, random_state=0)),
        "random forest": (by_price, forest),
        "KNN": (scaled, KNeighborsRegressor(7, weights="distance")),
        "linear SVM": (one_hot, LinearSVR(C=0.5, random_state=0)),
        "neural network": (scaled, network),
    }
    yield MEDIAN, comparable_median
    for name, (encoder, learner) in learners.items():
        yield name, partial(_learn, encoder, learner, inputs)
    yield RECIPE, lambda known, cars: recipe(known, cars)["fair_price"]
    if find_spec("catboost"):
        yield "CatBoost", partial(_catboost, inputs)


def compare(cars: pd.DataFrame, inputs: pd.DataFrame) -> pd.DataFrame:
    """Each model's errors, the best first, and the points of MAPE by which it is behind Forecourt's."""
    estimates = {name: cross_validate(pricer, cars) for name, pricer in alternatives(inputs)}
    price, own = cars["price"], percent_errors(cars["price"], cars["fair_price"])
    rows = [
        {
            "model": name,
            "mape_pct": (errors := percent_errors(price, estimate)).mean(),
            "median_error_pct": errors.median(),
            "mean_error": (estimate - price).abs().mean(),
            "r2_of_log_price": r2_score(np.log(price), np.log(estimate)),
        }
        | mean_with_interval(errors - own, "behind_points")
        for name, estimate in ({FORECOURT: cars["fair_price"]} | estimates).items()
    ]
    return pd.DataFrame(rows).sort_values("mape_pct", ignore_index=True)


def _learn(
    encoder: BaseEstimator,
    learner: BaseEstimator,
    inputs: pd.DataFrame,
    known: pd.DataFrame,
    cars: pd.DataFrame,
) -> pd.Series:
    figures = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    columns = make_column_transformer(
        (figures, make_column_selector(dtype_include="number")),
        (encoder, make_column_selector(dtype_include="category")),
    )
    model = TransformedTargetRegressor(clone(make_pipeline(columns, learner)), transformer=StandardScaler())
    log_price = np.log(known["price"])
    with warnings.catch_warnings():
        # Each gets a fixed number of rounds.
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimate = model.fit(inputs.loc[known.index], log_price).predict(inputs.loc[cars.index])
    # One wild extrapolation would otherwise decide a linear model's mean error.
    return pd.Series(np.exp(estimate.clip(log_price.min(), log_price.max())), cars.index)


def _catboost(inputs: pd.DataFrame, known: pd.DataFrame, cars: pd.DataFrame) -> pd.Series:
    from catboost import CatBoostRegressor

    labels = list(inputs.select_dtypes("category"))
    table = inputs.assign(**{name: inputs[name].cat.codes for name in labels})
    model = CatBoostRegressor(
        400, learning_rate=0.12, max_ctr_complexity=1, thread_count=1, allow_writing_files=False, silent=True
    )
    model.fit(table.loc[known.index], np.log(known["price"]), cat_features=labels)
    return pd.Series(np.exp(model.predict(table.loc[cars.index], thread_count=1)), cars.index)
