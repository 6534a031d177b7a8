import pandas as pd
import pytest

from forecourt.listings.record import with_all_columns
from forecourt.valuation.stock import own_adverts

CAR = {"make": "Ford", "model": "Focus", "year": 2018, "mileage": 84_312, "price": 9_990, "fuel": "petrol"}


@pytest.mark.parametrize(
    ("car", "advert", "is_own"),
    [
        ({}, {"price": 10_490}, True),
        ({}, {"mileage": 84_000}, True),
        ({"fuel": None, "model": "FOCUS"}, {}, True),
        ({"mileage": 84_000}, {"mileage": 84_000, "price": 10_490}, False),
        ({}, {"mileage": 86_000}, False),
        ({}, {"fuel": "diesel"}, False),
        ({}, {"year": 2019}, False),
        ({"mileage": None}, {"mileage": None}, False),
    ],
)
def test_an_advert_is_the_dealers_own_only_on_evidence_that_another_car_would_not_share(car, advert, is_own):
    cars, adverts = (with_all_columns(pd.DataFrame([CAR | changes])) for changes in (car, advert))
    assert len(own_adverts(cars, adverts.assign(first_price=adverts["price"]))) == is_own
