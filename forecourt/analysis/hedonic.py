"""What each fact adds to the asking price, between cars of the same model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import het_breuschpagan

from forecourt.analysis.support import ALPHA, MIN_CARS, percent_change, require
from forecourt.analysis.terms import AGE, hedonic_terms
from forecourt.drift.distributions import holm
from forecourt.listings.plausibility import CLASSIC_AGE
from forecourt.listings.record import Unit

# The bootstrap resamples whole models this many times. An interval is the draws' standard deviation, times
# Student's t for the number of models.
DRAWS = 400
# A bootstrap needs this many clusters. With fewer models it resamples model years, and then cars.
MIN_CLUSTERS = 6
# Further models are bundled into this many clusters. That keeps every model whole, and the bootstrap quick.
MAX_CLUSTERS = 200
# A term is left out if the model and the terms before it explain all but this share of its spread.
MIN_OWN_SPREAD = 0.02
# With fewer cars for each term the regression would describe its sample, not the market.
CARS_PER_TERM = 4


@dataclass(frozen=True)
class Regression:
    # `kind`, `term`, `effect_pct` from `low` to `high`, `p`, `vif`, and whether the effect is `clear` of
    # zero after Holm's correction for the terms of its kind.
    effects: pd.DataFrame
    # `test`, `statistic` and `p`.
    assumptions: pd.DataFrame
    cars: int
    median_age: float
    median_mileage: float
    # Of log prices, with the models' own levels.
    r_squared: float
    # What the bootstrap resampled, and how many there were.
    clustered_by: str
    clusters: int


def hedonic_regression(cars: pd.DataFrame, unit: Unit, by_item: bool = False) -> Regression:
    """OLS on log prices, centred on the median car, with a level for each model.

    Common models also age at their own rates. With one rate for all, whatever the young cars of a
    slow-ageing model share, such as a hybrid engine, would look like a discount. Only the effect of age
    itself comes from a fit with one rate.
    """
    # Classics are left out, since their prices rise with age.
    cars = cars[cars["age"] < CLASSIC_AGE]
    cars = cars[cars.duplicated("name", keep=False)]
    require(
        len(cars) >= MIN_CARS,
        f"This needs {MIN_CARS} cars under {CLASSIC_AGE} years old that share their model with another, "
        f"and there are {len(cars)}.",
    )
    terms = hedonic_terms(cars, unit, by_item)
    is_common = cars.groupby("name")["age"].transform("size") >= MIN_CARS
    pooled = _fit(cars, terms, own_rate=pd.Series(False, cars.index))
    own = _fit(cars, terms, own_rate=is_common)
    effects = pd.concat(
        [pooled.effects[pooled.effects["term"] == AGE], own.effects[own.effects["term"] != AGE]],
        ignore_index=True,
    )
    effects["clear"] = effects.groupby("kind")["p"].transform(lambda p: holm(p.to_numpy())) < ALPHA
    return replace(own, effects=effects[effects["kind"] != "control"].reset_index(drop=True))


def _fit(cars: pd.DataFrame, terms: pd.DataFrame, own_rate: pd.Series) -> Regression:
    log_price = np.log(cars["price"])
    prices, design = _within(log_price.to_frame(), cars, own_rate)["price"], _within(terms, cars, own_rate)
    freedom = len(cars) - cars["name"].nunique() - cars["name"][own_rate].nunique()
    design = _independent(design.loc[:, design.std() > 1e-9].iloc[:, : freedom // CARS_PER_TERM])
    require(design.shape[1] and prices.std() > 1e-9, "Cars of the same model do not differ enough here.")

    spread = design.std().to_numpy()
    scaled = design.to_numpy() / spread
    fit = OLS(prices.to_numpy(), scaled).fit(cov_type="HC3")
    clustered_by, clusters = _clusters(cars)
    count = clusters.max() + 1
    # A bootstrap over a few clusters can come out narrow by luck, so it never undercuts the robust error.
    robust = fit.bse * np.sqrt(len(cars) / freedom)
    error = np.fmax(_bootstrap_errors(scaled, prices.to_numpy(), clusters), robust) / spread
    effects = _effects(fit.params / spread, error, count - 1).set_axis(design.columns).reset_index()
    return Regression(
        effects=effects.assign(vif=np.diag(fit.normalized_cov_params) * (len(cars) - 1)),
        # The tests use the raw terms, since removing the models' own rates took most of the age out of the
        # design.
        assumptions=_assumptions(fit.resid, terms[design.columns].to_numpy(float)),
        cars=len(cars),
        median_age=cars["age"].median(),
        median_mileage=cars["mileage"].median(),
        r_squared=1 - fit.ssr / (len(cars) * log_price.var(ddof=0)),
        clustered_by=clustered_by,
        clusters=count,
    )


def _within(table: pd.DataFrame, cars: pd.DataFrame, own_rate: pd.Series) -> pd.DataFrame:
    """What is left of each column after its model's mean and, where `own_rate`, its model's trend in age."""
    models = cars["name"]
    varies = cars["age"].groupby(models).transform("nunique") > 1
    age = (cars["age"] - cars["age"].groupby(models).transform("mean")).where(own_rate & varies, 0)
    direction = (age / np.sqrt((age**2).groupby(models).transform("sum"))).fillna(0)
    trend = table.mul(direction, axis=0).groupby(models).transform("sum").mul(direction, axis=0)
    return table - table.groupby(models).transform("mean") - trend


def _independent(design: pd.DataFrame) -> pd.DataFrame:
    own = np.abs(np.diag(np.linalg.qr(design.to_numpy(), mode="r")))
    return design.loc[:, own > MIN_OWN_SPREAD * np.linalg.norm(design, axis=0)]


def _clusters(cars: pd.DataFrame) -> tuple[str, np.ndarray]:
    choices = {"models": ["name"], "model years": ["name", "year"], "cars": ["key"]}
    numbered = {name: cars.groupby(fields).ngroup().to_numpy() for name, fields in choices.items()}
    name = next(name for name, numbers in numbered.items() if numbers.max() + 1 >= MIN_CLUSTERS)
    bundled = numbered[name].max() >= MAX_CLUSTERS
    return f"bundles of {name}" if bundled else name, numbered[name] % MAX_CLUSTERS


def _bootstrap_errors(design: np.ndarray, prices: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Return standard errors from a cluster bootstrap. Each draw refits from the clusters' cross-products."""
    count, both = clusters.max() + 1, np.column_stack([design, prices])
    sums = np.array([(rows := both[clusters == number]).T @ rows for number in range(count)])
    draws = []
    for times in np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), DRAWS):
        total = np.tensordot(times, sums, 1)
        inverse = np.linalg.pinv(total[:-1, :-1], rcond=1e-10, hermitian=True)
        # A draw without the only models that have some trait says nothing of its effect.
        measured = np.isclose((inverse * total[:-1, :-1]).sum(axis=0), 1, atol=1e-4)
        draws.append(np.where(measured, inverse @ total[:-1, -1], np.nan))
    return pd.DataFrame(draws).std().to_numpy()


def _effects(slopes: np.ndarray, errors: np.ndarray, freedom: int) -> pd.DataFrame:
    margin = stats.t.isf(ALPHA / 2, freedom) * errors
    edges = {"effect_pct": slopes, "low": slopes - margin, "high": slopes + margin}
    table = pd.DataFrame({name: percent_change(values) for name, values in edges.items()})
    return table.assign(p=2 * stats.t.sf(np.abs(slopes / errors), freedom))


def _assumptions(residuals: np.ndarray, design: np.ndarray) -> pd.DataFrame:
    with_level = np.column_stack([np.ones(len(design)), design])
    rows = [
        ("Breusch-Pagan: equal variance", *het_breuschpagan(residuals, with_level)[:2]),
        ("Jarque-Bera: normal errors", *stats.jarque_bera(residuals)),
    ]
    return pd.DataFrame(rows, columns=["test", "statistic", "p"])
