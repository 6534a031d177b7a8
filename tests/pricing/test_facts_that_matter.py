"""The fair price is the car's: no seller's habits, sales talk or slip moves it."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from forecourt.pricing.rating import Doubt, price_doubts, rate
from forecourt.pricing.training import train
from tests.history.in_memory import derive_history
from tests.made_up import shown

CARS, ODD_SELLERS_CARS = 700, 25
PLAIN = {"make": "Skoda", "model": "Octavia", "year": 2019, "mileage": 100_000, "fuel": "diesel"}


@pytest.fixture(scope="module")
def model():
    """Octavias. Cheap sellers talk of warranties, one town's seller asks 40% more, and two are an RS."""
    random = np.random.default_rng(0)
    cars = pd.DataFrame(PLAIN | {"id": np.arange(CARS).astype(str)}).assign(
        year=random.integers(2015, 2024, CARS),
        mileage=random.integers(20_000, 200_000, CARS),
        engine_cc=random.choice([1598, 1600, 1968, 2000], CARS),
        trim=random.choice(["TDI Active", "TDI Style", "TDI Sportline"], CARS),
        location=random.choice(["Northtown", "Southtown"], CARS),
        extra_tow_hitch=random.choice([0, 1, np.nan], CARS),
    )
    cars.loc[: ODD_SELLERS_CARS - 1, "location"] = "Smallville"
    cars.loc[CARS - 2 :, ["trim", "year", "mileage"]] = [("RS", 2019, 90_123), ("RS", 2020, 80_456)]
    talks = random.random(CARS) < 0.2
    log_price = 0.09 * (cars["year"] - 2019) - 2e-6 * cars["mileage"] + random.normal(0, 0.04, CARS)
    log_price += 0.1 * (cars["engine_cc"] > 1_900) + 0.03 * (cars["extra_tow_hitch"] == 1) - 0.1 * talks
    log_price += cars["trim"].map({"TDI Style": 0.06, "TDI Sportline": 0.12, "RS": 0.5}).fillna(0)
    log_price += np.log(1.4) * (cars["location"] == "Smallville")
    cars["trim"] += np.where(talks, " Garantie 12 mois", "")
    history = derive_history([shown(0, cars.assign(price=(18_000 * np.exp(log_price)).round(-1)))])
    return train(history.listings, dt.date(2026, 1, 1), "km")


@pytest.fixture
def valued(model, typed):
    def value(**facts):
        cars = typed(**PLAIN | facts)
        estimates = model.estimate(cars)
        rated = rate(model, model.calibration, cars, estimates).join(estimates)
        return rated.assign(price_doubt=price_doubts(cars, {name: rated[name].to_numpy() for name in rated}))

    return value


def test_one_sellers_prices_do_not_become_fair_in_his_town(valued):
    elsewhere, there = valued(location=["Northtown", "Smallville"])["fair_price"]
    assert there == pytest.approx(elsewhere, rel=0.03)


@pytest.mark.parametrize(
    "facts",
    [
        {"engine_cc": [1968, 2000]},
        {"trim": [None, "Garantie 12 mois", "12 months warranty", "lovely example"]},
        {"trim": ["TDI Style", "TDI Style, Garantie 12 mois", "Style TDI, finance available"]},
        {"extra_tow_hitch": [None, 0]},
    ],
)
def test_another_way_to_say_the_same_car_gives_the_same_price(valued, facts):
    assert valued(**facts)["fair_price"].nunique() == 1


def test_a_tow_hitch_adds_and_a_version_that_names_no_trim_is_of_the_usual_one(valued):
    without, with_one = valued(extra_tow_hitch=[0, 1])["fair_price"]
    assert with_one > without
    active, short, sportline = valued(trim=["TDI Active", "TDI", "TDI Sportline"])["fair_price"]
    assert 1.03 * active < short < 0.97 * sportline


def test_an_engine_that_such_cars_never_have_is_passed_over_unless_the_price_suggests_it(valued):
    cars = valued(engine_cc=[None, 4_900, 4_900], price=[16_000, 16_000, 30_000])
    assert cars["fair_price"].nunique() == 1
    assert cars["odd_engine_cc"].tolist() == [0, 1, 1]
    assert cars["price_doubt"].fillna("").tolist() == ["", "", Doubt.OUTSIDE]


def test_a_rare_dear_version_is_worth_more_and_is_never_called_dear(valued):
    cars = valued(trim=[None, "RS"], price=32_000)
    assert cars["fair_price"][1] > 1.25 * cars["fair_price"][0]
    assert cars["price_doubt"].fillna("").tolist() == ["", Doubt.RARE_VERSION]


def test_an_extra_zero_is_questioned(valued):
    assert valued(price=[24_000, 160_000])["price_doubt"].fillna("").tolist() == ["", Doubt.ODD_PRICE]
