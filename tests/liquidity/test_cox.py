from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index

from forecourt.errors import ForecourtError
from forecourt.liquidity.covariates import PRICE_TERM, stretches
from forecourt.liquidity.cox import PENALTIES, concordance, cox_study, lasso_coefficients, proportionality
from forecourt.liquidity.spells import spells


@pytest.fixture(scope="module")
def study(patchy):
    return cox_study(patchy.history, patchy.fair)


def drawn(cars=600, fades=False):
    """Only `a` and `b` matter. If it `fades`, `a` does so for the first ten days alone."""
    random = np.random.default_rng(0)
    terms = pd.DataFrame(random.normal(size=(cars, 4)), columns=list("abcd"))
    end = random.exponential(20 / np.exp(0.6 * terms["a"] - 0.3 * terms["b"]))
    if fades:
        end = np.where(end > 10, 10 + random.exponential(20 / np.exp(-0.3 * terms["b"])), end)
    return pd.DataFrame(
        {"entry": 0, "end": np.ceil(np.minimum(end, 40)).astype(int), "gone": end < 40}
    ), terms


def test_the_true_price_effect_lies_in_its_interval(study, patchy):
    price = study.hazard_ratios.iloc[0]
    assert price["term"] == PRICE_TERM
    assert price["low"] < 1.1**patchy.market.truth.price_effect < price["high"]
    assert study.proportionality["proportional"].iloc[0]


def test_the_rule_chooses_the_sparsest_model_within_one_error_of_the_best(study):
    path = study.path
    best = path.loc[path["concordance"].idxmax()]
    assert path["chosen"].idxmax() == (path["concordance"] >= best["concordance"] - best["error"]).idxmax()
    assert 0.55 < study.concordance < 0.7
    assert not study.hazard_ratios["term"].str.startswith("colour").any()


def test_median_days_rise_with_the_price(study):
    curve = study.median_days.dropna()
    assert curve["median_days"].is_monotonic_increasing
    assert np.interp(1, curve["price_to_value"], curve["median_days"]) == pytest.approx(17, rel=0.2)


def test_the_lasso_agrees_with_the_exact_one():
    times, terms = drawn()
    ours = lasso_coefficients(times, terms)[10]
    exact = CoxPHFitter(penalizer=PENALTIES[10] * times["gone"].mean(), l1_ratio=1)
    exact.fit(terms.join(times[["end", "gone"]]), "end", "gone")
    np.testing.assert_allclose(ours, exact.params_, atol=0.02)
    assert (ours != 0).tolist() == [True, True, False, False]


def test_concordance_agrees_with_lifelines():
    times, terms = drawn()
    oracle = concordance_index(times["end"], -terms["a"], times["gone"])
    assert concordance(times, terms[["a"]].to_numpy()).item() == pytest.approx(oracle)


def test_an_effect_that_fades_is_not_proportional():
    times, terms = drawn(fades=True)
    assert proportionality(times, terms, 10)["proportional"].tolist() == [False, True, True, True]


def test_a_missing_figure_is_taken_from_similar_cars(young):
    listings = young.history.listings
    patchy = replace(
        young.history, listings=listings.assign(mileage=listings["mileage"].mask(listings.index % 4 == 0))
    )
    cars = spells(patchy).cars
    table = stretches(patchy, young.fair, cars)
    true = listings["mileage"][cars.index].iloc[table.times["car"]]
    guessed = true.index % 4 == 0
    assert table.imputed["mileage, +10,000"] == pytest.approx(0.25, abs=0.05)
    assert np.corrcoef(table.terms["mileage, +10,000"][guessed], true[guessed])[0, 1] > 0.5


def test_too_few_exits_get_one_sentence(young, newborn):
    for watched in (young, newborn):
        with pytest.raises(ForecourtError, match="needs 100 exits"):
            cox_study(watched.history, watched.fair)
