import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from forecourt.liquidity.curves import median_days, survival_curves
from forecourt.liquidity.spells import spells


def median_of(curves):
    medians = median_days(curves)
    return medians[medians["start_known"]].set_index("group")["median"]


def test_curves_and_bands_agree_with_lifelines_under_delayed_entry(patchy):
    found = spells(patchy.history)
    cars = found.cars[found.cars["start_known"]]
    assert (cars["entry"] > 0).any()
    oracle = KaplanMeierFitter().fit(cars["duration"], cars["gone"], entry=cars["entry"])
    curve = survival_curves(found).query("start_known").set_index("day").loc[1:40]
    np.testing.assert_allclose(curve["survival"], oracle.survival_function_.loc[1:40].iloc[:, 0])
    np.testing.assert_allclose(curve[["low", "high"]], oracle.confidence_interval_.loc[1:40], atol=1e-4)


@pytest.mark.parametrize("name", ["patchy", "expiring"])
def test_the_true_median_is_recovered(name, request):
    watched = request.getfixturevalue(name)
    median = median_of(survival_curves(spells(watched.history))).item()
    assert median == pytest.approx(watched.market.truth.median_days, rel=0.1)


def test_groups_get_their_own_curves_and_stock_found_in_place_stays_apart(patchy):
    curves = survival_curves(spells(patchy.history), patchy.history.listings["model"])
    assert set(curves["start_known"][curves["group"] == "Pebble"]) == {True, False}
    assert median_of(curves)["Pebble"] < median_of(curves)["Griffin"]


def test_a_short_history_gives_no_median_and_no_error(young, newborn):
    assert median_days(survival_curves(spells(young.history)))["median"].isna().all()
    assert median_days(survival_curves(spells(newborn.history))).empty
