import numpy as np
import pandas as pd
import pytest

from forecourt.drift.distributions import emd, garbled, holm, ks, psi, unknown_shares, with_shift_alarms
from forecourt.drift.report import evidently_report


def stock(first, count=3_000, level=1.0):
    """A made-up profile. Listings with the same number are the same car."""
    rng, rows = np.random.default_rng(0), 10_000
    cars = pd.DataFrame(
        {
            "price": level * rng.lognormal(9.5, 0.5, rows),
            "mileage": rng.uniform(0, 200_000, rows),
            "year": rng.integers(2010, 2025, rows).astype(float),
            "engine_cc": np.nan,
            "power_hp": np.nan,
            "model": pd.array(rng.choice(["a/one", "a/two", "b/three"], rows), dtype="str"),
            "fuel": pd.array(rng.choice(["petrol", "diesel"], rows), dtype="str"),
            "gearbox": pd.array([None] * rows, dtype="str"),
            "usable": True,
        }
    )
    return cars.iloc[first : first + count]


def measured(then, now):
    measures = with_shift_alarms(psi(then, now) + ks(then, now) + emd(then, now) + unknown_shares(then, now))
    return {(measure.feature, measure.metric): measure for measure in measures}


def alarms(then, now):
    return {name for name, measure in measured(then, now).items() if measure.alarm}


def test_new_cars_from_the_same_market_raise_no_alarm():
    assert alarms(stock(0), stock(3_000)) == set()


@pytest.mark.slow
def test_a_small_market_raises_no_alarm_by_chance():
    assert not any(alarms(stock(start, 40), stock(start + 40, 40)) for start in range(0, 1_600, 80))


def test_a_price_rise_shows_in_all_three_measures():
    then, now = stock(0), stock(3_000, level=1.28)
    assert alarms(then, now) == {("price", "psi"), ("price", "emd_relative")}
    measures = measured(then, now)
    assert measures["price", "emd_relative"].value == pytest.approx(0.28, abs=0.04)
    assert measures["price", "emd"].value == pytest.approx(0.28 * then["price"].mean(), rel=0.15)


def test_psi_is_taken_over_the_references_deciles():
    then = stock(0, 1_000).assign(price=np.arange(1_000.0))
    now = stock(0, 1_000).assign(price=np.r_[np.arange(500.0), np.arange(0, 1_000.0, 2)])
    assert measured(then, now)["price", "psi"].value == pytest.approx(0.25 * np.log(3), rel=0.02)


def test_one_absurd_price_neither_hides_nor_makes_drift():
    then = stock(0).copy()
    then.iloc[0, 0] = 9_999_999_999
    assert alarms(then, stock(3_000)) == set()
    assert ("price", "psi") in alarms(then, stock(3_000, level=1.28))


def test_ks_leaves_out_the_listings_that_both_samples_hold():
    assert measured(stock(0), stock(100))["price", "ks"].listings == 100


def test_holm_corrects_each_p_value_in_its_own_place():
    p_values = np.array([0.04, 0.001, 0.3, 0.012, 0.012])
    assert holm(p_values) == pytest.approx([0.08, 0.005, 0.3, 0.048, 0.048])
    assert holm(np.array([])).size == 0


def test_a_field_going_empty_is_measured():
    assert measured(stock(0), stock(0).assign(mileage=np.nan))["mileage", "unknown_change"].value == 1


def test_the_same_cars_at_a_hundred_times_the_price_mean_a_broken_source():
    assert "price of 2900 listings" in garbled(stock(0), stock(100, level=100))[0]
    assert garbled(stock(0), stock(100, level=1.4)) == []


def test_evidently_reports_despite_empty_columns_and_markup_in_values():
    now = stock(3_000, level=1.3).replace({"fuel": {"petrol": "</script><b>gas"}})
    html = evidently_report(stock(0), now)
    assert "log_price" in html
    assert "</script><b>" not in html
