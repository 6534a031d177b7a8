"""Which facts a price model leans on. A light LightGBM stands in, since this takes dozens of fits.

`cars` have a `price` and a `fold`, and `inputs` are theirs, row for row.
"""

import lightgbm as lgb
import numpy as np
import pandas as pd

from forecourt.analysis.cars import WORD_AXES, input_groups
from forecourt.analysis.support import mean_with_interval, percent_errors, require, some

SHAP_CARS = 2_000
_SETTINGS = {
    "num_iterations": 120,
    "learning_rate": 0.12,
    "num_leaves": 20,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.6,
    # One value against the rest. Free splits of hundreds of rare models learn their noise.
    "max_cat_to_onehot": 100_000,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def light_errors(inputs: pd.DataFrame, cars: pd.DataFrame) -> pd.Series:
    """Each car's absolute error in percent, from the fit that left out its fold."""
    require(inputs.shape[1], "The cars differ in nothing else, so nothing is left to price them by.")
    log_price = pd.Series(np.nan, cars.index)
    for fold in cars["fold"].unique():
        held = cars["fold"] == fold
        booster = _fit(inputs[~held], cars["price"][~held])
        log_price[held] = booster.predict(_unnamed(inputs[held]), num_threads=1)
    return percent_errors(cars["price"], np.exp(log_price))


def leave_one_group_out(inputs: pd.DataFrame, cars: pd.DataFrame) -> pd.DataFrame:
    """How many points the MAPE rises without each group of inputs."""
    full, groups = light_errors(inputs, cars), input_groups(inputs)
    require(len(groups) > 1, "The cars differ in only one way, so there is nothing to rank.")
    rows = [
        {"group": group} | _rise(light_errors(inputs.drop(columns=names), cars), full)
        for group, names in groups.items()
    ]
    return pd.DataFrame(rows).sort_values("rise_points", ascending=False, ignore_index=True)


def brand_ablation(inputs: pd.DataFrame, cars: pd.DataFrame) -> pd.DataFrame:
    """The error with each way of naming the car. No arm reads titles, which would name it anyway."""
    require(cars["make"].nunique() > 1, "The market has one make, so the make can tell no cars apart.")
    arms = {
        "make, model and trim": [],
        "model and trim": ["make"],
        "make only": ["model", "trim"],
        "no name": ["make", "model", "trim"],
    }
    errors = {
        arm: light_errors(inputs.drop(columns=[*left_out, *WORD_AXES], errors="ignore"), cars)
        for arm, left_out in arms.items()
    }
    return pd.DataFrame(
        [{"names_given": arm} | _rise(errors[arm], errors["make, model and trim"]) for arm in arms]
    )


def shap_values(inputs: pd.DataFrame, cars: pd.DataFrame) -> pd.DataFrame:
    """LightGBM's own SHAP values on the log price, summed by group, for some of the cars."""
    shown = some(inputs, SHAP_CARS)
    values = _fit(inputs, cars["price"]).predict(_unnamed(shown), pred_contrib=True, num_threads=1)
    table = pd.DataFrame(np.asarray(values)[:, :-1], shown.index, inputs.columns)
    return pd.DataFrame({group: table[names].sum(axis=1) for group, names in input_groups(inputs).items()})


def shap_importance(values: pd.DataFrame) -> pd.DataFrame:
    size = values.abs().mean().sort_values(ascending=False)
    require(size.sum() > 0, "The model found nothing that moves prices.")
    table = pd.DataFrame({"mean_absolute_shap": size, "share_pct": 100 * size / size.sum()})
    return table.reset_index(names="group")


def _rise(errors: pd.Series, full: pd.Series) -> dict[str, float]:
    return {"mape_pct": errors.mean()} | mean_with_interval(errors - full, "rise_points")


def _fit(inputs: pd.DataFrame, price: pd.Series) -> lgb.Booster:
    return lgb.train(_SETTINGS, lgb.Dataset(_unnamed(inputs), np.log(price)))


def _unnamed(inputs: pd.DataFrame) -> pd.DataFrame:
    """Number the columns, since LightGBM refuses some characters that a file's headers may hold."""
    return inputs.set_axis(range(inputs.shape[1]), axis=1)
