import datetime as dt

import numpy as np
import pandas as pd
import pytest

from forecourt.listings.plausibility import exclusions as reasons
from forecourt.listings.record import with_all_columns

TODAY = dt.date(2026, 6, 1)
GOLF = {
    "make": "Volkswagen",
    "model": "Golf",
    "year": 2021,
    "mileage": 70_000,
    "price": 18_000,
    "engine_cc": 1500,
}


def exclusions(cars, today):
    return pd.Series(reasons(cars, today), cars.index)


def market(size=400, **odd_car):
    """Made-up Golfs of all ages, and then one more car."""
    random = np.random.default_rng(0)
    age = random.integers(0, 20, size)
    price = (30_000 * 0.88**age * random.lognormal(0, 0.15, size)).round(-1)
    cars = pd.DataFrame(GOLF | {"year": 2026 - age, "mileage": 14_000 * age + 500, "price": price})
    return with_all_columns(pd.concat([cars, pd.DataFrame([GOLF | odd_car])], ignore_index=True))


@pytest.mark.parametrize(
    ("car", "reason"),
    [
        ({"price": np.nan}, "no price"),
        ({"price": 1}, "placeholder price"),
        ({"price": 123_456}, "placeholder price"),
        ({"price": 299}, "price far below similar cars"),
        ({"price": 180_000}, "price far above similar cars"),
        ({"year": 2060}, "impossible year"),
        ({"year": np.nan}, "no year"),
        ({"mileage": 9_876_543}, "impossible mileage"),
        ({"mileage": 150, "year": 2012, "price": 5000}, "mileage too low for its age"),
        ({"flags": "modified|without_vat"}, "price without VAT"),
        ({"lowest_price": 1800, "highest_price": 18_000}, "price jumped more than fivefold"),
    ],
)
def test_an_odd_listing_gets_its_reason_and_no_other_does(car, reason):
    assert exclusions(market(**car), TODAY).dropna().to_dict() == {400: reason}


@pytest.mark.parametrize(
    "car",
    [
        {"make": "Ferrari", "model": "Roma", "price": 240_000},
        {"price": 90_000, "engine_cc": 4000},
        {"year": 1976, "price": 45_000, "mileage": 400},
        {"year": 2007, "price": 999, "mileage": 380_000},
        {"mileage": np.nan},
        {"flags": "modified", "heavy_damage": True},
    ],
)
def test_supercars_classics_and_bangers_stay(car):
    assert exclusions(market(**car), TODAY).isna().all()


def test_neither_the_currency_nor_the_row_order_matters():
    cars = market(price=299)
    in_forints = cars.assign(price=cars["price"] * 400).sample(frac=1, random_state=1)
    pd.testing.assert_series_equal(exclusions(in_forints, TODAY).sort_index(), exclusions(cars, TODAY))


def test_a_tiny_market_loses_only_the_absurd():
    assert exclusions(market(4, price=20), TODAY).notna().tolist() == [False] * 4 + [True]
    assert exclusions(market(0).iloc[:0], TODAY).empty


def test_mileages_times_ten_are_caught_even_when_they_are_most():
    cars = market()
    wrong = (cars.index % 4 > 0) & (cars["year"] < 2026)
    cars.loc[wrong, "mileage"] *= 10
    assert exclusions(cars, TODAY).notna().tolist() == wrong.tolist()
