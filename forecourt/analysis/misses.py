"""Where the price model goes wrong. `cars` have the columns of `models.out_of_fold`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

from forecourt.analysis.support import ALPHA, mean_with_interval, percent_errors, require, shares_by, varying
from forecourt.listings.record import Flag, has_flag
from forecourt.pricing.segment import SEGMENTS

# An error is large if the price or the estimate is over this many times the other. Unlike a percentage of the
# price, a ratio treats both sides alike.
LARGE_RATIO = 1.2
COMPARABLE_BANDS = {"none": 0, "1 to 4": 4, "5 to 19": 19, "20 to 99": 99, "100 or more": np.inf}
AGE_BANDS = {"up to 3": 3, "3 to 6": 6, "6 to 10": 10, "10 to 15": 15, "15 to 20": 20, "over 20": np.inf}
PRICE_BANDS = 4
WORST_CASES = 10
# An odds ratio needs this many flagged and unflagged cars, both with a large error and without.
MIN_CELL_CARS = 5


def residuals(cars: pd.DataFrame) -> pd.Series:
    """How far the asking price is above the estimate, in percent."""
    return 100 * (cars["price"] / cars["fair_price"] - 1)


def is_large(cars: pd.DataFrame) -> pd.Series:
    return ~(cars["price"] / cars["fair_price"]).between(1 / LARGE_RATIO, LARGE_RATIO)


def residual_summary(cars: pd.DataFrame) -> pd.DataFrame:
    gaps = residuals(cars)
    figures = {f"p{share * 100:.0f}_pct": gaps.quantile(share) for share in (0.05, 0.25, 0.5, 0.75, 0.95)}
    shares = {"within_10_pct": 100 * (gaps.abs() <= 10).mean(), "large_pct": 100 * is_large(cars).mean()}
    return pd.DataFrame([{"cars": len(cars)} | figures | shares])


def large_errors(cars: pd.DataFrame) -> pd.DataFrame:
    groupings = {
        "comparables": _bands(cars["comparables"], COMPARABLE_BANDS),
        "age": _bands(cars["age"], AGE_BANDS),
        "segment": cars["segment"].fillna("unknown").astype(pd.CategoricalDtype([*SEGMENTS, "unknown"])),
    }
    tables = {by: shares_by(groups, is_large(cars), "large_pct") for by, groups in groupings.items()}
    return pd.concat(tables, names=["by"]).reset_index(level="by").reset_index(drop=True)


def worst_cases(cars: pd.DataFrame, in_money: bool) -> pd.DataFrame:
    gap = cars["price"] - cars["fair_price"] if in_money else np.log(cars["price"] / cars["fair_price"])
    worst = cars.loc[gap.abs().nlargest(WORST_CASES).index]
    table = worst[["name", "trim", "year", "mileage", "comparables", "price", "fair_price"]]
    return (
        table.assign(residual_pct=residuals(worst), id=worst["id"])
        .dropna(axis=1, how="all")
        .reset_index(drop=True)
    )


def coverage(cars: pd.DataFrame) -> pd.DataFrame:
    """Return the range's coverage in each quarter of the estimates.

    The bands go by the estimate, since the asking price is not known when a range is given.
    """
    band = np.ceil(PRICE_BANDS * cars["fair_price"].rank(pct=True)).astype(int)
    table = shares_by(band, cars["price"].between(cars["low"], cars["high"]), "covered_pct")
    edges = cars["fair_price"].groupby(band).agg(estimates_from="min", to="max")
    errors = percent_errors(cars["price"], cars["fair_price"]).groupby(band).median()
    table = table.join(edges, on="group").join(errors.rename("median_error_pct"), on="group")
    return table.rename(columns={"group": "band"})


def modification_odds(cars: pd.DataFrame) -> pd.DataFrame:
    """Return the odds ratio of a large error for adverts that mention a modification, raw and adjusted."""
    flagged, large = has_flag(cars, Flag.MODIFIED), is_large(cars)
    require(flagged.any(), "No advert is known to mention a modification.")
    require(
        np.bincount(2 * flagged + large, minlength=4).min() >= MIN_CELL_CARS,
        f"Adverts that mention a modification number {flagged.sum():,}, with a large error in "
        f"{(flagged & large).sum():,}: too few for an odds ratio.",
    )
    controls = varying(
        cars[["age", "mileage"]].assign(price=np.log(cars["fair_price"]), known=np.log1p(cars["comparables"]))
    )
    raw = pd.DataFrame({"level": 1.0, "flagged": flagged.astype(float)})
    designs = {"raw": raw, "adjusted": raw.join((controls - controls.mean()) / controls.std())}
    rows = []
    for name, design in designs.items():
        fit = GLM(large.astype(float), design, Binomial()).fit()
        rows.append(
            [name, flagged.sum(), *np.exp([fit.params["flagged"], *fit.conf_int(ALPHA).loc["flagged"]])]
        )
    return pd.DataFrame(rows, columns=["estimate", "flagged_cars", "odds_ratio", "low", "high"])


def title_gain(cars: pd.DataFrame, denied: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Return how much each kind of word lowers the error.

    `denied` maps a kind of word, such as "titles", to the estimates of a model trained without it.
    """
    read, rows = percent_errors(cars["price"], cars["fair_price"]), []
    for words, estimates in denied.items():
        errors = percent_errors(cars["price"], estimates)
        means = {"words": words, "mape_with_pct": read.mean(), "mape_without_pct": errors.mean()}
        rows.append(means | mean_with_interval(errors - read, "gain_points"))
    return pd.DataFrame(rows)


def _bands(values: pd.Series, tops: dict[str, float]) -> pd.Series:
    return pd.cut(values, [-np.inf, *tops.values()], labels=list(tops))
