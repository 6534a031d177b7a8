import pandas as pd

from forecourt.listings.record import with_all_columns
from forecourt.pricing.comparables import comparables

GOLF = {"make": "VW", "model": "Golf", "year": 2018, "mileage": 80_123, "fuel": "petrol", "price": 9000}


def listings(**changes):
    rows = [
        GOLF | {"key": key, "car": key, "status": "live", "mileage": 81_000} | row
        for key, row in changes.items()
    ]
    return with_all_columns(pd.DataFrame(rows))


def test_the_nearest_live_cars_come_first():
    candidates = listings(
        polo={"model": "Polo"},
        old={"year": 2010},
        gone={"status": "gone"},
        diesel={"fuel": "diesel"},
        same={},
    )
    assert comparables(pd.Series(GOLF), candidates)["key"].tolist() == [
        "same",
        "diesel",
        "gone",
        "old",
        "polo",
    ]


def test_the_car_itself_its_reposts_and_excluded_adverts_are_never_offered():
    candidates = listings(
        own={"mileage": 80_123},
        repost={"car": "own"},
        unlinked={"mileage": 80_123},
        odd={"excluded": "test advert"},
        other={},
        other_again={"car": "other", "status": "gone"},
    )
    assert comparables(candidates.head(1), candidates)["key"].tolist() == ["other"]


def test_a_typed_round_mileage_does_not_hide_the_cars_that_share_it():
    assert len(comparables(pd.Series(GOLF | {"mileage": 81_000}), listings(same={}))) == 1


def test_no_candidates_give_no_comparables():
    assert comparables(pd.Series(GOLF), listings(same={})[:0]).empty
