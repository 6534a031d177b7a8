from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forecourt.listings.arrays import known_values
from forecourt.listings.car import Car
from forecourt.pricing.rating import Doubt, rate
from forecourt.pricing.training import train
from forecourt.valuation.wider_search import small_market_notes, wider_search_notes
from tests.history.in_memory import derive_history
from tests.made_up import FIRST_DAY, car, shown


def market_of(**columns):
    rows = pd.DataFrame(columns).to_dict("records")
    listings = derive_history([shown(0, [car(number, **row) for number, row in enumerate(rows)])]).listings
    return listings, train(listings, FIRST_DAY, "km")


def rated(model, cars):
    return rate(model, model.calibration, cars, model.estimate(cars))


def test_like_cars_are_valued_within_their_prices_even_if_the_most_driven_ask_most():
    steps = np.arange(40)
    listings, model = market_of(price=12_000 + 50 * steps, mileage=40_123 + 997 * steps)
    assert rated(model, listings)["fair_price"].between(12_000, 13_950).all()


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    size=st.sampled_from([20, 40, 150]),
    per_year=st.floats(-0.2, 0.1),
    per_km=st.floats(-5e-6, 5e-6),
    automatic=st.floats(-0.3, 0.3),
    skew=st.sampled_from([-1, 0, 1]),
    models=st.integers(1, 4),
)
def test_in_any_market_about_half_of_the_cars_ask_more_than_their_fair_price(
    size, per_year, per_km, automatic, skew, models
):
    random = np.random.default_rng(size)
    age, km, kind = (
        random.integers(1, 9, size),
        random.integers(20_000, 160_000, size),
        np.arange(size) % models,
    )
    is_automatic, noise = random.random(size) < 0.5, random.normal(0, 0.08, size)
    log_price = (
        per_year * age + per_km * km + automatic * is_automatic + 0.3 * kind + noise + 3 * skew * noise**2
    )
    listings, model = market_of(
        price=(20_000 * np.exp(log_price)).round(),
        year=FIRST_DAY.year - age,
        mileage=km,
        model=np.array(["Corolla", "Yaris", "Auris", "Camry"])[kind],
        gearbox=np.where(is_automatic, "automatic", "manual"),
    )
    above = (listings["price"] > rated(model, listings)["fair_price"]).mean()
    assert abs(above - 0.5) <= 0.05 + 0.6 / size**0.5


@pytest.fixture(scope="module")
def pebbles(trained):
    return trained.listings.query("model == 'Pebble' and excluded.isna()").drop_duplicates("car")


@pytest.mark.parametrize(("cars", "is_rare"), [(8, True), (60, False)])
def test_a_small_market_gives_a_verdict_and_says_if_it_is_too_small(trained, typed, pebbles, cars, is_rare):
    model, asked = train(pebbles.head(cars), trained.today, "km"), typed(mileage=[85_000, 135_000])
    valued = rated(model, asked)
    assert valued["low"][0] < trained.value(asked)["fair_price"][0] < valued["high"][0]
    assert valued["fair_price"][1] < valued["fair_price"][0]
    assert valued["is_rare"][0] == is_rare
    assert f"only {cars} cars" in small_market_notes(model)[0]
    answers = [
        SimpleNamespace(car=Car(facts), is_rare=facts["is_rare"], doubt=facts.get("doubt"))
        for facts in known_values(pd.concat([asked, valued], axis=1))
    ]
    searches = wider_search_notes(answers)
    assert ("Fabula Pebble from 2018 to 2022" in "".join(searches)) == is_rare


def test_one_more_car_never_changes_the_method(trained, pebbles):
    cars = trained.unseen.query("model == 'Pebble'")
    fewer, more = (rated(train(pebbles.head(size), trained.today, "km"), cars) for size in (99, 101))
    for name in ("fair_price", "high"):
        assert np.log(more[name] / fewer[name]).abs().median() < 0.025


def test_two_cars_give_an_estimate_that_ages_at_the_usual_pace(typed):
    _, model = market_of(price=[10_000, 10_400])
    newer, older = rated(model, typed(make="Toyota", model="Corolla", year=[2018, 2017]))["fair_price"]
    assert older / newer == pytest.approx(np.exp(-0.065), abs=0.01)


@pytest.mark.parametrize(
    ("fields", "doubt"),
    [
        ({"power_hp": 140}, None),
        ({"power_hp": 900}, Doubt.OUTSIDE),
        ({"trim": "900 hp"}, Doubt.OUTSIDE),
        ({"model": "Corolla GR"}, Doubt.ODD_VERSION),
        ({"model": "Corolla GR Sport"}, None),
        ({"model": "Corolla Cross"}, Doubt.UNKNOWN_MODEL),
        ({"mileage": 0}, Doubt.ODD_MILEAGE),
    ],
)
def test_what_cannot_be_is_refused_though_no_advert_states_power_or_trim(corollas, typed, fields, doubt):
    asked = typed(**{"make": "Toyota", "model": "Corolla", "year": 2023} | fields)
    assert rated(corollas, asked)["doubt"].fillna("")[0] == (doubt or "")


@pytest.fixture(scope="module")
def corollas():
    years = 2018 + np.arange(40) % 7
    return market_of(year=years, price=1_000 * (years - 2005) + 37 * np.arange(40), engine_cc=1_800)[1]


def test_a_few_cars_that_agree_by_chance_leave_the_range_wide():
    listings, model = market_of(price=[10_000, 10_010])
    assert (rated(model, listings).eval("high / low") > 1.3).all()


def test_one_wild_price_among_few_does_not_set_the_range():
    listings, model = market_of(price=[*(10_000 + 150 * (np.arange(11) % 4)), 28_000])
    assert rated(model, listings)["high"].max() < 16_000


def test_a_size_that_no_advert_of_the_family_states_does_not_move_its_price(typed):
    is_truck = np.arange(60) < 30
    _, model = market_of(
        model=np.where(is_truck, "Tundra", "Corolla"),
        price=np.where(is_truck, 30_000, 12_000) - 40 * np.arange(60),
        trim=np.where(np.arange(60) > 52, np.where(np.arange(60) % 2, "1.6", "1.8"), None),
    )
    bare, sized = rated(model, typed(make="Toyota", model=["Tundra", "Tundra 5.7"], year=2018))["fair_price"]
    assert sized == pytest.approx(bare, rel=0.04)


def test_the_only_car_of_its_model_is_not_called_unknown():
    listings, model = market_of(model=["Corolla"] * 9 + ["Yaris"])
    assert rated(model, listings)["doubt"].dropna().tolist() == [Doubt.ONLY_CAR]
