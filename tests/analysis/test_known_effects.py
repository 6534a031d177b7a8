"""The statistics recover what the made-up market was built with."""

import numpy as np
import pandas as pd
import pytest

from forecourt.analysis import hedonic, importance, misses, periods
from forecourt.analysis.depreciation import depreciation
from forecourt.analysis.report.parts import liquidity, trends
from forecourt.analysis.support import percent_change
from forecourt.simulation.catalogue import EQUIPMENT, effects_of


def holds(table, log_effects):
    rows = table.set_index("term").loc[list(log_effects)]
    truth = percent_change(list(log_effects.values()))
    return (rows["low"] <= truth) & (truth <= rows["high"])


def test_true_price_effects_lie_inside_their_intervals(market, study):
    truth, effects = market.truth, study.regression.effects
    inside = holds(
        effects,
        {
            "age, +1 year": truth.per_year_of_age,
            "mileage, +10,000 km": truth.per_100_000_km / 10,
            "heavy damage": truth.heavy_damage,
            "equipment, +1 item": truth.per_equipment_item,
            "local paint, +1 panel": truth.panel["local_paint"],
            "painted, +1 panel": truth.panel["painted"],
            "changed, +1 panel": truth.panel["changed"],
            "fuel: hybrid, against petrol": effects_of("fuel")["hybrid"],
        }
        | {f"{town}, against Midtown": effect for town, effect in truth.region.items() if town != "Midtown"},
    )
    assert inside.all(), inside
    age = effects.set_index("term").loc["age, +1 year"]
    assert age["high"] - age["low"] < 2


def test_colours_which_have_no_effect_are_not_called_clear(study):
    effects = study.regression.effects
    colours = effects[effects["term"].str.startswith("colour")]
    assert len(colours) == 4
    assert not colours["clear"].any()


def test_each_item_of_equipment_gets_its_own_effect(market, study):
    effects = hedonic.hedonic_regression(study.cars, study.unit, by_item=True).effects
    assert (
        holds(effects, dict.fromkeys(EQUIPMENT, market.truth.per_equipment_item)).sum() >= len(EQUIPMENT) - 1
    )


def test_a_single_model_is_resampled_by_model_year(market, study):
    fit = hedonic.hedonic_regression(study.cars[study.cars["model"] == "Pebble"], study.unit)
    assert fit.clustered_by == "model years"
    assert holds(fit.effects, {"age, +1 year": market.truth.per_year_of_age}).all()


def test_intervals_widen_when_models_disagree(study):
    cars = study.cars
    slopes = pd.factorize(cars["name"])[0] % 2 * 0.1
    apart = cars.assign(price=cars["price"] * np.exp(slopes * cars["age"]))
    alike, unlike = (hedonic.hedonic_regression(these, "km").effects.iloc[0] for these in (cars, apart))
    assert unlike["high"] - unlike["low"] > 3 * (alike["high"] - alike["low"])


def test_the_assumption_tests_see_noise_that_grows_with_age(study):
    noise = np.random.default_rng(0).normal(0, 0.04 * study.cars["age"].clip(lower=0))
    fit = hedonic.hedonic_regression(study.cars.assign(price=study.cars["price"] * np.exp(noise)), "km")
    assert (fit.assumptions["p"] < 0.01).all()
    vif = fit.effects.set_index("term")["vif"]
    assert vif["age, +1 year"] > 3
    assert 1 <= vif["heavy damage"] < 1.1


def test_depreciation_parts_age_from_mileage(market, study):
    table = depreciation(study.cars, study.cars["name"])
    assert table["age_alone_pct"].median() == pytest.approx(
        percent_change(market.truth.per_year_of_age), abs=0.7
    )
    assert (table["per_year_pct"] < table["age_alone_pct"]).mean() > 0.7


@pytest.mark.slow
def test_both_kinds_of_importance_put_age_far_above_colour(study):
    inputs = study.inputs[["age", "mileage", "model", "colour"]]
    rises = importance.leave_one_group_out(inputs, study.sample).set_index("group")
    shares = importance.shap_importance(importance.shap_values(inputs, study.sample)).set_index("group")
    assert rises.loc["age", "low"] > 1 > rises.loc["colour", "high"]
    assert shares.loc["age", "share_pct"] > 10 * shares.loc["colour", "share_pct"]


def test_the_make_adds_little_once_the_model_is_known(study):
    inputs = study.inputs[["age", "mileage", "make", "model"]]
    rises = importance.brand_ablation(inputs, study.sample).set_index("names_given")["rise_points"]
    assert abs(rises["model and trim"]) < 0.05 * rises["make only"]
    assert rises["no name"] > rises["make only"] > 5


def test_held_out_errors_are_no_smaller_than_the_sellers_own_scatter(market, study):
    scatter = np.log(study.held_out["price"] / study.held_out["fair_price"]).std()
    assert market.scenario.price_spread < scatter < 1.25 * market.scenario.price_spread
    assert misses.coverage(study.held_out)["covered_pct"].between(85, 95).all()


def test_the_index_finds_the_jump_in_prices(market, study):
    exhibit = trends.TOPICS["The price index"](study)
    last = exhibit.tables["Price index"].iloc[-1]
    assert last["low"] <= 100 * market.truth.level.iloc[-1] <= last["high"]
    assert "no measurable change" not in exhibit.finding


@pytest.mark.slow
def test_a_model_trained_before_the_jump_prices_later_cars_too_low(study):
    # A model is trained for each pair of periods, and half of the cars are enough to show the jump.
    cars = study.cars.iloc[::2]
    table = periods.backtests(cars, periods.periods(cars), study.unit)
    last = table[table["tested_on"] == 4].set_index(["training", "trained_through"])
    assert last["cars"].nunique() == 1
    assert last.loc[("cumulative", 1), "median_bias_pct"] == pytest.approx(-9, abs=2.5)
    assert abs(last.loc[("cumulative", 3), "median_bias_pct"]) < 3


def test_disjoint_drift_leaves_out_shared_cars_and_alone_has_a_p(study):
    table = periods.drift_between(study.history, periods.periods(study.cars))
    full, disjoint = (table[table["basis"] == basis].reset_index() for basis in ("full", "disjoint"))
    assert (disjoint["listings_then"] < full["listings_then"]).all()
    assert full["p"].isna().all()
    assert disjoint["p"].between(0, 1).all()
    from_first = full[full["earlier"] == 1].set_index("later")["price_emd"]
    assert from_first[4] > 2 * from_first[2]


def test_the_true_median_stay_and_price_effect_lie_inside_their_intervals(market, study):
    median = liquidity.TOPICS["Survival"](study).tables["Median days"].query("start_known").iloc[0]
    price = liquidity.TOPICS["Hazard ratios"](study).tables["Hazard ratios"].iloc[0]
    assert median["low"] <= market.truth.median_days <= median["high"]
    assert price["low"] <= 1.1**market.truth.price_effect <= price["high"]


def test_price_to_value_stays_near_zero_as_the_level_moves(study):
    table = liquidity.TOPICS["Price-to-value"](study).tables["Price-to-value by period"]
    assert table["median_pct"].iloc[[0, -1]].abs().max() < 4


def test_a_trait_of_a_slow_ageing_models_young_cars_is_not_taken_for_a_discount(study):
    cars = study.cars
    slow = cars["model"] == "Pebble"
    drive = pd.Series("front", cars.index).mask(slow & (cars["age"] < 5), "all")
    cars = cars.assign(drive=drive, price=cars["price"] * np.exp(0.05 * slow * cars["age"]))
    assert holds(hedonic.hedonic_regression(cars, "km").effects, {"drive: all, against front": 0}).all()
