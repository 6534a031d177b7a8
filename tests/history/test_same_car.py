import pandas as pd
import pytest

from forecourt.history.same_car import Match, detail_codes, match_adverts
from forecourt.listings.record import with_all_columns
from forecourt.listings.resolver import resolve
from tests import made_up
from tests.history.in_memory import derive_history

CAR = {"make": "Ford", "model": "Focus", "year": 2018, "mileage": 84_312, "price": 9_990, "fuel": "petrol"}
ROUND = {"mileage": 84_000}
DETAILED = {"location": "Leeds", "colour": "red"}
URL = "https://cars.example/focus-7"


def matches(car, *adverts):
    stored = [
        CAR | {"id": f"a{n}", "car": f"s:a{n}", "site": "s", "status": "live"} | advert
        for n, advert in enumerate(adverts)
    ]
    stored = with_all_columns(pd.DataFrame(stored)).assign(last_seen=pd.Timestamp("2026-05-04"))
    return match_adverts(resolve(with_all_columns(pd.DataFrame([CAR | car]))), resolve(stored))


@pytest.mark.parametrize(
    ("car", "advert", "match"),
    [
        ({}, {}, Match.SAME),
        ({}, {"price": 10_490}, Match.SAME),
        ({"fuel": None, "model": "FOCUS"}, {}, Match.SAME),
        ({"model": "Focus Turnier"}, {}, Match.SAME),
        ({"trim": "1.2"}, {"trim": "1.2", "engine_cc": 1149}, Match.SAME),
        (ROUND | {"make": "BMW", "model": "318"}, ROUND | {"make": "BMW", "model": "340"}, Match.NONE),
        ({"id": "a0", "mileage": 90_000, "price": 5_000}, {}, Match.SAME),
        ({"url": f"{URL}/?utm_source=x", "mileage": None}, {"url": URL}, Match.SAME),
        (ROUND, ROUND, Match.SAME),
        (DETAILED, ROUND | DETAILED, Match.SAME),
        ({"title": "Focus, one owner", "price": 9_500}, {"title": "Ford Focus 1.0"}, Match.SAME),
        ({"url": URL, "year": 2019}, {"url": URL}, Match.SAME),
        # A rival's like car.
        ({"id": "a0", "year": 2019}, {}, Match.POSSIBLE),
        (ROUND | {"price": 9_500, "location": "Leeds, UK"}, DETAILED, Match.POSSIBLE),
        ({"price": 9_500}, ROUND, Match.POSSIBLE),
        ({}, ROUND, Match.POSSIBLE),
        ({}, {"price": 14_990}, Match.POSSIBLE),
        ({}, {"fuel": "diesel"}, Match.POSSIBLE),
        (ROUND | {"location": "York"}, ROUND | DETAILED, Match.POSSIBLE),
        (ROUND, ROUND | {"price": 10_490}, Match.POSSIBLE),
        ({"mileage": 84_300}, {"mileage": 84_300, "price": 10_490}, Match.POSSIBLE),
        ({}, {"mileage": 86_000}, Match.NONE),
        ({}, {"year": 2019}, Match.NONE),
        ({"url": f"{URL}?ref=1", "mileage": None}, {"url": f"{URL}?ref=2"}, Match.NONE),
        ({"mileage": None}, {"mileage": None}, Match.NONE),
        # A stock number that happens to be another car's id.
        ({"id": "a0", "model": "Fiesta"}, {}, Match.NONE),
    ],
)
def test_an_advert_is_a_cars_own_only_on_evidence_that_another_car_would_not_share(car, advert, match):
    found = matches(car, advert)
    assert found["match"].to_numpy().max(initial=Match.NONE) == match
    assert found["is_own"].any() == (match == Match.SAME)


def test_of_twins_neither_is_the_cars_own_unless_it_is_named():
    assert not matches({}, {}, {})["is_own"].any()
    assert list(matches({"id": "a1"}, {}, {}).query("is_own")["advert"]) == [1]


def test_an_advert_that_has_left_is_the_cars_own_only_by_name():
    assert not matches({}, {"status": "gone"})["is_own"].any()
    assert matches({"id": "a0"}, {"status": "gone"})["is_own"].all()
    assert list(matches({}, {"status": "gone"}, {}).query("is_own")["advert"]) == [1]


def test_a_fleet_of_twins_makes_no_more_pairs_than_a_fixed_crowd():
    assert len(matches({}, *[{}] * 2_000)) == len(matches({}, *[{}] * 200))


def test_an_inferred_fact_is_no_evidence_against_a_repost():
    first, again = made_up.car(1, engine_cc=1149), made_up.car(1, id="again", trim="1.2")
    others = made_up.cars(range(2, 30))
    days = [made_up.shown(number, [*others, first if number < 2 else again]) for number in range(6)]
    listings = derive_history(days).listings.set_index("id")
    assert listings.loc["again", ["engine_cc", "car"]].tolist() == [1200, listings.loc["ad1", "car"]]


@pytest.mark.parametrize("spellings", [["İzmir", "İZMİR", "izmir"], ["Βόλος", "ΒΌΛΟΣ"]])
def test_a_place_is_the_same_in_any_case(spellings):
    codes = detail_codes(pd.DataFrame({"location": [*spellings, "Bursa"]}))["location"]
    assert (codes == codes[0]).tolist() == [True] * len(spellings) + [False]
