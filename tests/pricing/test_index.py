import numpy as np
import pandas as pd
import pytest

from forecourt.pricing.index import price_index
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train
from forecourt.simulation.market import Scenario, simulate
from tests.history.in_memory import derive_history


@pytest.fixture(scope="module")
def inflation():
    """A year of 40% inflation, looked at every two weeks."""
    market = simulate(Scenario(seed=2, stock=200, days=365, yearly_inflation=0.4))
    return market, derive_history(market.snapshot(day) for day in market.days[::14])


def test_a_year_of_inflation_does_not_bias_the_fair_price(inflation):
    market, history = inflation
    model = train(history.listings, history.today, "km")
    cars = history.listings
    fair = rate(model, model.calibration, cars, model.estimate(cars))["fair_price"]
    error = np.log(fair / market.truth.fair_price(cars, history.today))
    # Stock seen every two weeks has stood for a week, so its prices lag by about 1%.
    assert abs(error.median()) < 0.025
    assert error.abs().median() < 0.04


def test_the_index_follows_the_true_level_and_not_the_mix(inflation):
    market, history = inflation
    cars = history.listings
    late = cars["first_seen"] > cars["first_seen"].median()
    index = price_index(cars[~late | (cars["year"] < 2021)]).set_index("date")
    truth = 100 * market.truth.level[index.index]
    assert np.abs(index["index"] / truth - 1).max() < 0.04
    assert truth.between(index["low"], index["high"]).mean() > 0.7


def test_price_cuts_leave_the_index_alone(trained):
    cars = trained.listings
    pd.testing.assert_frame_equal(
        price_index(cars.assign(price=cars["first_price"] * 0.9)),
        price_index(cars.assign(price=cars["first_price"])),
    )


def test_the_standing_stock_in_a_table_of_last_sightings_is_no_jump_in_the_market(trained):
    cars = trained.listings
    stock = cars["last_seen"] == cars["last_seen"].max()
    price = cars["first_price"] * np.where(stock, 1.06, 1.0)
    table = cars.assign(first_seen=cars["last_seen"], watched=False, price=price, first_price=price)
    assert price_index(table)["index"].iloc[-1] == pytest.approx(100, abs=3)


def test_one_day_is_one_point_and_no_cars_are_none(trained):
    first = trained.listings[trained.listings["first_seen"] == trained.listings["first_seen"].min()]
    assert price_index(first)["index"].tolist() == [100]
    assert price_index(first[:0]).empty
