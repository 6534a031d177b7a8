import pandas as pd

from forecourt.listings.arrays import known_values
from forecourt.listings.record import with_all_columns
from forecourt.listings.resolver import resolve
from forecourt.pricing.comparables import comparables
from tests.made_up import read_car

GOLF = {"make": "VW", "model": "Golf", "year": 2018, "mileage": 80_123, "fuel": "petrol", "price": 9000}


def listings(**changes):
    rows = [
        GOLF | {"key": key, "car": key, "status": "live", "mileage": 81_000} | row
        for key, row in changes.items()
    ]
    return resolve(with_all_columns(pd.DataFrame(rows)))


def nearest(candidates):
    return [other["key"] for other in comparables(read_car(GOLF), known_values(candidates), 5)]


def test_the_nearest_live_cars_come_first():
    candidates = listings(
        polo={"model": "Polo"},
        old={"year": 2010},
        gone={"status": "gone"},
        diesel={"fuel": "diesel"},
        same={},
    )
    assert nearest(candidates) == ["same", "diesel", "gone", "old", "polo"]


def test_a_car_with_several_adverts_is_offered_once():
    assert nearest(listings(first={"status": "gone"}, repost={"car": "first"})) == ["repost"]


def test_no_candidates_give_no_comparables():
    assert nearest(listings(same={})[:0]) == []


def test_a_sporting_version_is_no_near_match_for_an_ordinary_car():
    assert nearest(listings(gti={"trim": "GTI"}, older={"year": 2017})) == ["older", "gti"]
