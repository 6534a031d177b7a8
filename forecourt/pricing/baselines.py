"""Two plain ways to price a car, against which the model is measured."""

import lightgbm as lgb
import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import KFold

from forecourt.listings.arrays import numbers
from forecourt.listings.names import label_keys, name_keys
from forecourt.listings.record import PANEL_STATES, PANELS, extra_columns
from forecourt.pricing.accuracy import COVERAGE
from forecourt.pricing.features import CATEGORIES, NUMERIC_SHARE, PANEL_GROUPS

TIERS = {
    "same version and year": ["model", "trim", "year"],
    "same model and year": ["model", "year"],
    "same model": ["model"],
    "whole market": ["market"],
}
NAME_COMPONENTS = 16
RECIPE_FOLDS = 5
MAX_TREES = 2000
PATIENCE = 50
_SETTINGS = {
    "learning_rate": 0.05,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def comparable_tiers(known: pd.DataFrame, cars: pd.DataFrame) -> pd.DataFrame:
    """Return each car's median price on the first of TIERS that has a known car, and that tier's name."""
    theirs, ours = (
        frame[["year"]].assign(model=label_keys(frame), trim=name_keys(frame["trim"]), market=0)
        for frame in (known, cars)
    )
    theirs["price"] = known["price"]
    medians = pd.DataFrame(
        {tier: ours.join(theirs.groupby(by)["price"].median(), on=by)["price"] for tier, by in TIERS.items()}
    )
    tiers = pd.Categorical(medians.notna().idxmax(axis=1), list(TIERS), ordered=True)
    return pd.DataFrame({"fair_price": medians.bfill(axis=1).iloc[:, 0], "tier": tiers})


def comparable_median(known: pd.DataFrame, cars: pd.DataFrame) -> pd.Series:
    return comparable_tiers(known, cars)["fair_price"]


def recipe(known: pd.DataFrame, cars: pd.DataFrame) -> pd.DataFrame:
    """Price the cars with plain LightGBM on log prices, giving `fair_price`, `low` and `high`.

    All cars get the same conformal margin.
    """
    table = _recipe_table(pd.concat([known, cars], ignore_index=True), len(known))
    learnt, asked = table.iloc[: len(known)], table.iloc[len(known) :]
    target = np.log1p(known["price"].to_numpy())
    errors, tree_counts = np.empty(len(known)), []
    for inside, outside in KFold(RECIPE_FOLDS, shuffle=True, random_state=0).split(learnt):
        data = lgb.Dataset(learnt.iloc[inside], target[inside])
        check = data.create_valid(learnt.iloc[outside], target[outside])
        booster = lgb.train(
            _SETTINGS, data, MAX_TREES, [check], callbacks=[lgb.early_stopping(PATIENCE, verbose=False)]
        )
        errors[outside] = target[outside] - booster.predict(learnt.iloc[outside], num_threads=1)
        tree_counts.append(booster.best_iteration)
    booster = lgb.train(_SETTINGS, lgb.Dataset(learnt, target), int(np.mean(tree_counts)))
    estimate, margin = (
        np.asarray(booster.predict(asked, num_threads=1)),
        np.quantile(np.abs(errors), COVERAGE),
    )
    offsets = {"fair_price": 0, "low": -margin, "high": margin}
    return pd.DataFrame({name: np.expm1(estimate + offset) for name, offset in offsets.items()}, cars.index)


def _recipe_table(cars: pd.DataFrame, known: int) -> pd.DataFrame:
    columns = {name: numbers(cars, name) for name in ("year", "mileage", "engine_cc", "power_hp")}
    columns["heavy_damage"] = np.nan_to_num(numbers(cars, "heavy_damage"))
    for part, places in PANEL_GROUPS.items():
        states = cars[[PANELS[place] for place in places]]
        columns |= {f"{part}_{state}": (states == state).sum(axis=1).to_numpy() for state in PANEL_STATES[1:]}
    labels = {name: cars[name] for name in ("make", "model", *CATEGORIES)}
    for place, name in enumerate(extra_columns(cars)):
        if np.isfinite(values := numbers(cars, name)).sum() >= NUMERIC_SHARE * cars[name].count():
            columns[f"extra_{place}"] = values
        else:
            labels[f"extra_{place}"] = cars[name]
    names = cars["model"].fillna("") + " " + cars["trim"].fillna("") + " car"
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4)).fit(names[:known])
    fragments = vectoriser.transform(names)
    svd = TruncatedSVD(min(NAME_COMPONENTS, fragments.shape[1] - 1), random_state=0).fit(fragments[:known])
    columns |= {f"name_{axis}": scores for axis, scores in enumerate(svd.transform(fragments).T)}
    return pd.DataFrame(columns).join(pd.DataFrame(labels).astype("category"))
