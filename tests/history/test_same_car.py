import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecourt.history.advert import Advert
from forecourt.history.entry import ListedCar
from forecourt.history.matching import Likeness, Matcher
from forecourt.history.same_car import FIXED_DETAILS, Comparison, comparable, detail_sketches, surely_differ
from forecourt.listings.arrays import known_values
from forecourt.listings.features import Features
from forecourt.listings.record import with_all_columns
from tests import made_up
from tests.history.in_memory import derive_history
from tests.made_up import resolve

CAR = {"make": "Ford", "model": "Focus", "year": 2018, "mileage": 84_312, "price": 9_990, "fuel": "petrol"}
ROUND = {"mileage": 84_000}
DETAILED = {"location": "Leeds", "colour": "red"}
DETAILS = {
    "month": st.sampled_from([3.0, 4.0]),
    "colour": st.sampled_from(["red", "RED", "blue"]),
    "engine_cc": st.sampled_from([1968.0, 2000.0, 1598.0]),
}
URL = "https://cars.example/focus-7"


def matches(car, *adverts):
    stored = [
        CAR | {"id": f"a{n}", "key": f"s:a{n}", "car": f"s:a{n}", "site": "s", "status": "live"} | advert
        for n, advert in enumerate(adverts)
    ]
    stored = with_all_columns(pd.DataFrame(stored)).assign(last_seen=pd.Timestamp("2026-05-04"))
    matcher = Matcher(Advert(number, row) for number, row in enumerate(known_values(resolve(stored))))
    return matcher.match(made_up.read_car(CAR | car))


@pytest.mark.parametrize(
    ("car", "advert", "match"),
    [
        ({}, {}, Likeness.SAME),
        ({}, {"price": 10_490}, Likeness.SAME),
        ({"fuel": None, "model": "FOCUS"}, {}, Likeness.SAME),
        ({"model": "Focus Turnier"}, {}, Likeness.SAME),
        ({"trim": "1.2"}, {"trim": "1.2", "engine_cc": 1149}, Likeness.SAME),
        (ROUND | {"make": "BMW", "model": "318"}, ROUND | {"make": "BMW", "model": "340"}, None),
        ({"id": "a0", "mileage": 90_000, "price": 5_000}, {}, Likeness.SAME),
        ({"url": f"{URL}/?utm_source=x", "mileage": None}, {"url": URL}, Likeness.SAME),
        (ROUND, ROUND, Likeness.SAME),
        (DETAILED, ROUND | DETAILED, Likeness.SAME),
        ({"title": "Focus, one owner", "price": 9_500}, {"title": "Ford Focus 1.0"}, Likeness.SAME),
        ({"url": URL, "year": 2019}, {"url": URL}, Likeness.SAME),
        # A rival's like car.
        ({"id": "a0", "year": 2019}, {}, Likeness.POSSIBLE),
        (ROUND | {"price": 9_500, "location": "Leeds, UK"}, DETAILED, Likeness.POSSIBLE),
        ({"price": 9_500}, ROUND, Likeness.POSSIBLE),
        ({}, ROUND, Likeness.POSSIBLE),
        ({}, {"price": 14_990}, Likeness.POSSIBLE),
        ({}, {"fuel": "diesel"}, Likeness.POSSIBLE),
        (ROUND | {"location": "York"}, ROUND | DETAILED, Likeness.POSSIBLE),
        (ROUND, ROUND | {"price": 10_490}, Likeness.POSSIBLE),
        ({"mileage": 84_300}, {"mileage": 84_300, "price": 10_490}, Likeness.POSSIBLE),
        ({}, {"mileage": 86_000}, None),
        ({}, {"year": 2019}, None),
        ({"url": f"{URL}?ref=1", "mileage": None}, {"url": f"{URL}?ref=2"}, None),
        ({"mileage": None}, {"mileage": None}, None),
        # A stock number that happens to be another car's id.
        ({"id": "a0", "model": "Fiesta"}, {}, None),
    ],
)
def test_an_advert_is_a_cars_own_only_on_evidence_that_another_car_would_not_share(car, advert, match):
    found = matches(car, advert)
    assert max((each.likeness for each in found.possible), default=None) == match
    assert (found.own is not None) == (match == Likeness.SAME)


def test_of_twins_neither_is_the_cars_own_unless_it_is_named():
    assert matches({}, {}, {}).own is None
    assert matches({"id": "a1"}, {}, {}).own.number == 1


def test_an_advert_that_has_left_is_the_cars_own_only_by_name():
    assert matches({}, {"status": "gone"}).own is None
    assert matches({"id": "a0"}, {"status": "gone"}).own.number == 0
    assert matches({}, {"status": "gone"}, {}).own.number == 1


def test_a_fleet_of_twins_makes_no_more_pairs_than_a_fixed_crowd():
    assert len(matches({}, *[{}] * 2_000).possible) == len(matches({}, *[{}] * 200).possible)


def test_an_inferred_fact_is_no_evidence_against_a_repost():
    first, again = made_up.car(1, engine_cc=1149), made_up.car(1, id="again", trim="1.2")
    others = made_up.cars(range(2, 30))
    days = [made_up.shown(number, [*others, first if number < 2 else again]) for number in range(6)]
    listings = derive_history(days).listings.set_index("id")
    assert listings.loc["again", ["engine_cc", "car"]].tolist() == [1200, listings.loc["ad1", "car"]]


@pytest.mark.parametrize("spellings", [["İzmir", "İZMİR", "izmir"], ["Βόλος", "ΒΌΛΟΣ"]])
def test_a_place_is_the_same_in_any_case(spellings):
    assert len({comparable("location", spelling) for spelling in [*spellings, "Bursa"]}) == 2


@given(*[st.fixed_dictionaries({}, optional=DETAILS)] * 2)
def test_the_quick_sieve_never_parts_cars_that_the_comparison_would_not(one, other):
    sketches = detail_sketches(Features([one | {"inferred": None}, other]))
    offers = (ListedCar(None, facts) for facts in (one, other))
    assert Comparison(*offers).differs(FIXED_DETAILS) or not surely_differ(sketches[:1], sketches[1:])[0]
