from dataclasses import replace
from itertools import permutations

import pytest

from forecourt.exports.segments import segment_table
from forecourt.history.record import in_stock
from forecourt.liquidity.spells import spells
from forecourt.listings.snapshot import Kind
from forecourt.pricing.observations import observations
from tests.history.in_memory import derive_history
from tests.made_up import car, cars, shown

STOCK = cars(range(10, 40))
BRANCHES = [car(0, id=f"branch{n}", location=f"Town {n}") for n in range(6)]


def elsewhere(snapshot):
    return replace(snapshot, site="other.example", origin="https://other.example/all")


def test_one_car_at_six_branches_counts_once_and_leaves_with_its_last_advert():
    days = [shown(n, STOCK + BRANCHES[n:]) for n in range(12)]
    history = derive_history(days[:5])
    assert history.listings["car"].nunique() == len(observations(history.listings)) == 31
    assert in_stock(history.listings, history.today).sum() == 31
    assert set(segment_table(history, history.listings["key"].notna(), "market", "day")["stock"]) == {31}
    assert not spells(history).cars["gone"].any()
    assert spells(derive_history(days)).cars.query("gone")["duration"].tolist() == [6]


def test_the_cheapest_advert_stands_for_its_car():
    history = derive_history([shown(0, [*BRANCHES[:3], BRANCHES[3] | {"price": 9_800}])])
    assert history.listings["id"][in_stock(history.listings, history.today)].tolist() == ["branch3"]


@pytest.mark.parametrize(
    ("ours", "theirs", "count"),
    [
        ({}, {"price": 10_200}, 1),
        ({}, {"price": 13_000}, 2),
        ({"colour": "red"}, {"colour": "blue"}, 2),
        ({"mileage": 50_000, "location": "Oulu"}, {"mileage": 50_000, "location": "Oulu"}, 1),
        ({"mileage": 50_000, "location": "Oulu"}, {"mileage": 50_000, "location": "Pori"}, 2),
        ({"mileage": 50_000}, {"mileage": 50_000}, 2),
    ],
)
def test_two_sites_show_one_car_only_if_enough_agrees(ours, theirs, count):
    days = [shown(0, [car(0, **ours)]), elsewhere(shown(0, [car(0, id="x", **theirs)]))]
    assert derive_history(days).listings["car"].nunique() == count


@pytest.mark.parametrize(
    "fleet",
    [
        [branch | {"mileage": 50_000} for branch in BRANCHES],
        [branch | {"location": "Oulu"} for branch in BRANCHES],
        [branch | {"location": None} for branch in BRANCHES],
        [*BRANCHES, BRANCHES[0] | {"id": "twin"}],
    ],
)
def test_a_fleet_stays_apart(fleet):
    assert derive_history([shown(0, fleet)]).listings["car"].is_unique


def test_a_car_that_moves_to_another_site_is_one_car():
    days = [shown(n, STOCK + [car(0)] * (n < 2)) for n in range(6)] + [elsewhere(shown(5, [car(0, id="x")]))]
    assert derive_history(days).listings["car"].nunique() == 31


def test_copies_that_come_to_contradict_each_other_are_parted():
    later = [BRANCHES[0] | {"colour": "red"}, BRANCHES[1] | {"colour": "blue"}]
    listings = derive_history([shown(0, BRANCHES[:2]), shown(1, later)]).listings
    assert (listings["car"].is_unique, listings["is_double"].any()) == (True, False)


def pasted(number, rows):
    return replace(shown(number, rows, Kind.SAMPLE, "text"), site="any-site")


PAGE = [car(n, mileage=50_000 + 10_000 * n, title=f"Corolla {n}") for n in range(12)]


@pytest.mark.parametrize("later", [0, 1])
@pytest.mark.parametrize("lost", [{}, {"mileage": None}])
def test_a_page_pasted_as_markup_and_again_as_text_has_each_car_once(later, lost):
    as_text = [row | lost | {"id": f"text{n}"} for n, row in enumerate(PAGE)]
    history = derive_history([shown(0, PAGE, Kind.SAMPLE), pasted(later, as_text)])
    stock = history.listings[in_stock(history.listings, history.today)]
    assert history.listings["car"].nunique() == len(stock) == 12
    assert later or stock["mileage"].notna().all()


def test_a_page_of_other_cars_keeps_a_chance_title_and_price_apart():
    others = [*cars(range(20, 30), title="Corolla"), PAGE[0] | {"id": "text", "mileage": None}]
    assert derive_history([shown(0, PAGE, Kind.SAMPLE), pasted(0, others)]).listings["car"].is_unique


def test_a_page_with_the_same_titles_and_prices_but_other_mileages_has_other_cars():
    others = [row | {"id": f"text{n}", "mileage": row["mileage"] + 5_000} for n, row in enumerate(PAGE)]
    assert derive_history([shown(0, PAGE, Kind.SAMPLE), pasted(0, others)]).listings["car"].is_unique


def test_another_dealers_page_with_the_same_titles_and_list_prices_has_other_cars():
    ours = [row | {"mileage": 10, "location": "Leeds"} for row in PAGE]
    theirs = [row | {"id": f"b{n}", "location": "Bristol"} for n, row in enumerate(ours)]
    assert derive_history([shown(0, ours), pasted(0, theirs)]).listings["car"].is_unique


def test_a_page_without_mileages_joins_no_two_cars_that_differ_in_them_in_any_order():
    pages = [
        pasted(0, [row | {"id": f"{name}{n}", "mileage": mileage} for n, row in enumerate(PAGE)])
        for name, mileage in {"a": None, "b": 50_000, "c": 90_000}.items()
    ]
    first, *others = (derive_history(order).listings for order in permutations(pages))
    assert first.groupby("car")["mileage"].nunique().max() == 1
    assert all(first["car"].equals(other["car"]) for other in others)
