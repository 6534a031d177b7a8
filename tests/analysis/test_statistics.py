"""Small tables whose answers can be worked out by hand, or by another library."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association

from forecourt.analysis import dependence, misses, models, quality, structure
from forecourt.analysis.report.parts import data
from forecourt.analysis.study import Study
from forecourt.errors import ForecourtError
from forecourt.listings.record import with_all_columns
from forecourt.pricing.baselines import TIERS
from tests.made_up import car, cars, resolve, shown


def test_the_funnel_accounts_for_every_sighting(study_of):
    rows = [*cars(range(10)), car(10, price=None), car(11, flags="test")]
    study = study_of([shown(0, rows), shown(1, rows)])
    table = quality.funnel(study.sightings, study.history.listings, len(study.all_cars))
    assert table["left"].iloc[[0, 1, -1]].tolist() == [24, 12, 10]
    assert table["removed"][table["step"].str.startswith("excluded")].sum() == 2


def test_cuts_and_rises_are_counted_by_change_and_by_advert(study_of):
    days = [(10_000, 10_000), (9_000, 10_500), (8_100, 10_500)]
    study = study_of(
        shown(day, [car(0, price=cut), car(1, price=raised), *cars([2, 3])])
        for day, (cut, raised) in enumerate(days)
    )
    table = quality.price_changes(study.history).set_index("direction")
    assert table.loc["cut"].tolist() == pytest.approx([2, 1, 25, -10])
    assert table.loc["rise"].tolist() == pytest.approx([1, 1, 25, 5])


def test_duplicates_are_counted_with_and_without_the_price(study_of):
    twins = [car(0), car(0, id="again"), car(0, id="cheaper", price=9_500)]
    table = quality.duplicates(study_of([shown(0, [*twins, car(1)])]).history.listings)
    assert table["excess_rows"].tolist() == [1, 2]


def test_fields_that_go_missing_together_form_a_block():
    rows = cars(range(20), engine_cc=1600, power_hp=120, colour="red")
    rows += cars(range(20, 30), colour="red") + cars(range(30, 35), engine_cc=1600, power_hp=120)
    listings = with_all_columns(pd.DataFrame(rows))
    assert quality.missing_blocks(listings).to_numpy().tolist() == [["engine_cc, power_hp", 10, 100]]
    assert quality.missingness(listings).set_index("field").loc["colour", "missing_pct"] == pytest.approx(
        100 / 7
    )


@pytest.mark.parametrize(("exact", "closest"), [(1598, "upper bound"), (1490, "midpoint")])
def test_the_engine_range_rule_is_checked_against_exact_values(exact, closest):
    ranges = cars(range(12), engine_cc=1600, engine_cc_low=1401, engine_cc_high=1600)
    table = quality.engine_ranges(
        resolve(with_all_columns(pd.DataFrame([*ranges, car(12, engine_cc=exact)])))
    )
    assert table["reading"][table["closest"]].tolist() == [closest]
    assert table["reading"][table["in_use"]].tolist() == ["upper bound"]


def test_associations_have_a_direction_and_agree_with_scipy(study):
    table = dependence.associations(study.cars).set_index(["given", "field"])
    assert table.loc[("model", "make"), "theils_u"] == pytest.approx(1)
    assert table.loc[("make", "model"), "theils_u"] < 0.7
    assert table.loc[("body", "make"), "cramers_v"] == pytest.approx(
        association(pd.crosstab(study.cars["body"], study.cars["make"]))
    )


def test_a_field_of_noise_with_many_values_stays_at_its_floor(study):
    noise = np.random.default_rng(1).integers(0, 800, len(study.cars)).astype(str)
    row = dependence.associations(study.cars.assign(trim=noise)).query("given == 'trim' and field == 'fuel'")
    assert row["theils_u"].item() > 0.25
    assert row["theils_u"].item() == pytest.approx(row["u_floor"].item(), abs=0.03)


def test_age_and_mileage_are_correlated_and_share_the_same_component(study):
    table = dependence.correlations(study.cars).set_index(["first", "second"])
    assert table.loc[("age", "mileage"), "pearson"] == pytest.approx(
        study.cars["age"].corr(study.cars["mileage"])
    )
    weights = structure.loadings(structure.standard_scores(study.cars))
    assert (weights["age"] * weights["mileage"]).max() > 0.4


def test_silhouettes_find_three_groups_and_none_in_one_long_cloud():
    rng = np.random.default_rng(0)
    groups = pd.DataFrame(np.repeat([[0, 0], [0, 9], [9, 0]], 100, axis=0) + rng.normal(size=(300, 2)))
    best = structure.silhouettes(groups).sort_values("silhouette").iloc[-1]
    assert best["clusters"] == 3
    assert best["silhouette"] - best["floor"] > structure.MIN_LEAD
    cloud = structure.silhouettes(pd.DataFrame(rng.normal(size=(300, 2)) * [9, 1]))
    assert cloud["silhouette"].max() > structure.CLEAR_SILHOUETTE
    assert (cloud["silhouette"] - cloud["floor"]).max() < structure.MIN_LEAD


def test_the_comparable_median_steps_down_as_the_other_folds_lack_the_year_the_trim_or_the_model():
    rows = [car(0, price=100), car(1, price=100), car(2, price=50, year=2010), car(3, price=80, trim="GR")]
    table = pd.DataFrame([*rows, car(4, price=200, model="Supra")])
    tiers = models.errors_by_tier(table.assign(fold=[1, 0, 0, 0, 0], fair_price=100.0, name=table["model"]))
    assert tiers["tier"].tolist() == [*TIERS, "all cars"]
    assert tiers["cars"].tolist() == [2, 1, 1, 1, 5]
    assert tiers["comparable_median_mape_pct"].tolist()[:-1] == [0, 25, 100, 50]


def test_no_rival_learns_from_the_fold_that_it_prices(study):
    cars = study.sample.head(150).assign(fold=np.arange(150) % 2)
    cars["price"] = np.where(cars["fold"] == 0, 1_000, 9_000) + np.arange(150)
    table = models.compare(cars, study.inputs.loc[cars.index]).set_index("model")
    assert len(table) >= 9
    assert (table["mape_pct"].drop(models.FORECOURT) > 300).all()


def test_the_odds_ratio_of_modified_cars_is_recovered(study):
    rng, cars = np.random.default_rng(0), study.held_out
    flagged = rng.random(len(cars)) < 0.2
    large = rng.random(len(cars)) < np.where(flagged, 0.25, 0.1)
    flags = pd.Series("modified", cars.index).where(flagged)
    table = misses.modification_odds(cars.assign(flags=flags, price=cars["fair_price"] * (1 + large)))
    assert ((table["low"] < 3) & (table["high"] > 3) & (table["low"] > 1)).all()
    with pytest.raises(ForecourtError, match="No advert"):
        misses.modification_odds(cars)


def test_a_large_error_is_as_large_on_either_side(study):
    cars = study.held_out.head(4).assign(fair_price=100.0, price=[82, 85, 119, 121])
    assert misses.is_large(cars).tolist() == [True, False, False, True]
    assert misses.worst_cases(cars, in_money=False)["price"].tolist() == [82, 121, 119, 85]
    assert misses.worst_cases(cars, in_money=True)["price"].tolist() == [121, 119, 82, 85]
    assert misses.large_errors(cars).groupby("by")["cars"].sum().tolist() == [4, 4, 4]


def test_a_large_market_is_sampled_by_whole_cars_and_says_so(study, monkeypatch):
    monkeypatch.setattr("forecourt.analysis.study.MAX_CARS", 500)
    large = Study(study.whole, name="large", currency="EUR", unit="km", sightings=study.sightings)
    whole, part = large.whole, large.history
    assert part.listings["car"].nunique() == 500 < len(part.listings)
    assert len(part.listings) == whole.listings["car"].isin(part.listings["car"]).sum()
    assert len(part.prices) == whole.prices["key"].isin(part.listings["key"]).sum()
    funnel, unsampled = (data.TOPICS["From sightings to modelled cars"](each) for each in (large, study))
    assert funnel.tables["Funnel"].equals(unsampled.tables["Funnel"])
    assert "random sample" in funnel.finding
    assert "random sample" not in unsampled.finding
