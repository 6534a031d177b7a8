import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from forecourt.pricing.rating import BAND_COLUMNS, Doubt, Rating, rate


def test_each_rating_begins_at_its_band_edge(trained, typed):
    edges = trained.value(typed()).loc[0, list(BAND_COLUMNS)].tolist()
    at, under = (trained.value(typed(price=[edge - gap for edge in edges])) for gap in (0, 1))
    assert at["rating"].tolist() == list(Rating)[1:]
    assert under["rating"].tolist() == list(Rating)[:-1]
    assert at["score"].is_monotonic_decreasing


def test_new_listings_fall_into_the_bands_in_the_promised_shares(trained):
    shares = trained.value(trained.unseen)["rating"].value_counts(normalize=True)
    promised = dict(zip(Rating, (0.01, 0.09, 0.2, 0.4, 0.2, 0.1), strict=True))
    assert {rating: shares.get(rating, 0) for rating in Rating} == pytest.approx(promised, abs=0.06)


@pytest.mark.parametrize(
    ("fields", "doubt"),
    [
        ({"model": "Nonesuch"}, Doubt.UNKNOWN_MODEL),
        ({"make": None, "model": None}, Doubt.UNKNOWN_MODEL),
        ({"mileage": 85}, Doubt.ODD_MILEAGE),
        ({"mileage": -5}, Doubt.ODD_MILEAGE),
        ({"mileage": 9e9}, Doubt.ODD_MILEAGE),
        ({"year": 2060}, Doubt.ODD_YEAR),
        ({"year": 1975}, Doubt.OUTSIDE),
        ({"power_hp": 400, "engine_cc": 5_000}, Doubt.OUTSIDE),
    ],
)
def test_a_strange_car_gets_a_reason_and_a_wider_range(trained, typed, fields, doubt):
    usual, strange = (trained.value(cars).iloc[0] for cars in (typed(), typed(price=9000, **fields)))
    assert strange["doubt"] == doubt
    assert np.log(strange["high"] / strange["low"]) > 1.5 * np.log(usual["high"] / usual["low"])


@pytest.mark.parametrize(
    ("fields", "doubt"),
    [
        ({"year": None}, Doubt.NO_YEAR),
        ({"mileage": None}, Doubt.NO_MILEAGE),
        ({"fuel": "electric"}, Doubt.OUTSIDE),
        ({"price_cap": 10_000}, Doubt.PRICE_LIMIT),
        ({"flags": "instalment"}, "price is an instalment"),
        ({"excluded": "placeholder price"}, "placeholder price"),
    ],
)
def test_without_a_price_there_is_no_rating_but_the_doubt_is_told(trained, typed, fields, doubt):
    valued = trained.value(typed(**fields))
    assert valued["doubt"][0] == doubt
    assert valued["rating"].isna().all()


def test_a_car_loses_value_between_trainings(trained, typed):
    model, car = trained.model, typed()
    later = replace(model.calibration, day=trained.today + dt.timedelta(days=365))
    aged = rate(model, later, car, model.estimate(car))["fair_price"][0]
    change = np.log(aged / trained.value(car)["fair_price"][0])
    assert change == pytest.approx(trained.market.truth.per_year_of_age, abs=0.02)


def test_no_cars_give_an_empty_table(trained):
    assert trained.value(trained.listings[:0]).columns.equals(trained.value(trained.listings[:1]).columns)
