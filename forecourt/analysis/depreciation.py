"""How much less a model's older cars ask."""

import numpy as np
import pandas as pd

from forecourt.listings.plausibility import CLASSIC_AGE
from forecourt.pricing.features import DAYS_PER_YEAR, age_in_years
from forecourt.pricing.observations import days_before

# With fewer cars, or over less than a few years, a slope in age is mostly noise.
MIN_MODEL_CARS, MIN_AGE_SPREAD = 30, 0.75
# Fewer cars make a median that jumps from one age to the next.
LEAST_OF_AN_AGE = 5
# The second slope is for this many kilometres or miles.
MILEAGE_STEP = 10_000
COLUMNS = ("cars", "median_age", "per_year_pct", "low", "high", "age_alone_pct", "mileage_pct")


def age_when_first_seen(cars: pd.DataFrame) -> pd.Series:
    day = cars["first_seen"].max().date() if len(cars) else pd.Timestamp(0).date()
    return pd.Series(age_in_years(cars, day) - days_before(day, cars) / DAYS_PER_YEAR, cars.index)


def depreciation(cars: pd.DataFrame, models: pd.Series) -> pd.DataFrame:
    """Return COLUMNS for each model: what a year does to the price, with its mileage and without.

    `cars` come from `observations`.
    """
    # It takes a second to import, and most tables have no use for it.
    from statsmodels.regression.linear_model import OLS

    cars = cars[["price", "mileage"]].assign(age=age_when_first_seen(cars))[cars["family"].notna()]
    cars = cars[cars["age"] < CLASSIC_AGE].assign(mileage=cars["mileage"] / MILEAGE_STEP, level=1.0)
    cars = cars[cars.groupby(models)["age"].transform("size") >= MIN_MODEL_CARS]
    rows = {}
    for model, own in cars.groupby(models):
        if own["age"].std() >= MIN_AGE_SPREAD and own["mileage"].nunique() > 1:
            log_price = np.log(own["price"])
            in_all = OLS(log_price, own[["age", "level"]]).fit(cov_type="HC1", use_t=True)
            apart = OLS(log_price, own[["age", "mileage", "level"]]).fit().params
            slopes = [in_all.params["age"], *in_all.conf_int().loc["age"], apart["age"], apart["mileage"]]
            rows[model] = [len(own), own["age"].median(), *(100 * np.expm1(slopes))]
    table = pd.DataFrame(list(rows.values()), list(rows), list(COLUMNS), dtype=float)
    return table.astype({"cars": int})


def prices_by_age(cars: pd.DataFrame, models: pd.Series) -> pd.DataFrame:
    """Return the `median_price` and the number of `cars` for each model and whole year of `age`."""
    age = (cars["first_seen"].dt.year - cars["year"]).clip(lower=0).rename("age")
    prices = cars["price"][(age < CLASSIC_AGE) & cars["family"].notna()]
    medians = prices.groupby([models, age]).agg(median_price="median", cars="size")
    return medians[medians["cars"] >= LEAST_OF_AN_AGE].reset_index("age")
