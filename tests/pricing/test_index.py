import numpy as np
import pandas as pd
import pytest

from benchmarks.index_band import weeks_judged
from forecourt.pricing.index import adjusted_prices, price_index, week_of
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train
from forecourt.simulation.market import Scenario, simulate
from tests.history.in_memory import derive_history


def index_of(cars):
    return price_index(adjusted_prices(cars, "km"))


@pytest.fixture(scope="module")
def inflation():
    """A year of 40% inflation, looked at every two weeks."""
    market = simulate(Scenario(seed=2, stock=200, days=365, yearly_inflation=0.4))
    return market, derive_history(market.snapshot(day) for day in market.days[::14])


@pytest.mark.slow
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
    index = index_of(cars[~late | (cars["year"] < 2021)]).set_index("week")
    looks = market.truth.level[pd.DatetimeIndex(market.days[::14])]
    truth = looks.set_axis(week_of(looks.index.to_series()))[index.index]
    truth = 100 * truth / truth.iloc[0]
    assert np.abs(index["index"] / truth - 1).mean() < 0.02
    assert (index["median_price"].iloc[-5:] < index["median_price"].iloc[0] * truth.iloc[-5:] / 100).all()


@pytest.mark.slow
def test_the_band_holds_nine_weeks_in_ten_even_through_a_shock():
    scenarios = [Scenario(seed, stock=150, days=42, shock_day=20 if seed % 2 else None) for seed in range(10)]
    assert 80 < pd.concat(map(weeks_judged, scenarios))["holds"].mean() < 98


def test_price_cuts_leave_the_index_alone(trained):
    cars = trained.listings
    pd.testing.assert_frame_equal(
        index_of(cars.assign(price=cars["first_price"] * 0.9)),
        index_of(cars.assign(price=cars["first_price"])),
    )


def test_the_standing_stock_in_a_table_of_last_sightings_is_no_jump_in_the_market(trained):
    cars = trained.listings
    stock = cars["last_seen"] == cars["last_seen"].max()
    price = cars["first_price"] * np.where(stock, 1.06, 1.0)
    table = cars.assign(first_seen=cars["last_seen"], watched=False, price=price, first_price=price)
    assert index_of(table)["index"].iloc[-1] == pytest.approx(100, abs=3)


def test_one_day_and_no_cars_give_no_index(trained):
    first = trained.listings[trained.listings["first_seen"] == trained.listings["first_seen"].min()]
    assert index_of(first).empty
    assert index_of(first[:0]).empty
