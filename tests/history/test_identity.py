import pandas as pd
import pytest

from forecourt.history.identity import MOST_NAMESAKES
from forecourt.listings.snapshot import Kind
from tests.history.in_memory import derive_history, run_ledger
from tests.made_up import car, cars, day, shown


def others(numbers, **fields):
    """Another dealer's cars, under the same stock numbers."""
    return [car(n, mileage=20_007 + 3_001 * n, price=15_000 + 7 * n, **fields) for n in numbers]


@pytest.mark.parametrize("theirs", [{}, {"year": 2020}, {"make": "Ford", "model": "Focus"}])
def test_two_dealers_with_the_same_stock_numbers_keep_their_cars_apart(theirs):
    ours = cars(range(30))
    days = [
        shown(n, rows, Kind.FILE, name)
        for n in range(3)
        for name, rows in (("a", ours), ("b", others(range(30), **theirs)))
    ]
    history = derive_history(days)
    assert history.listings["key"].nunique() == len(history.listings) == 60
    assert set(history.listings["price_changes"]) == {0}
    assert history.listings["id"].value_counts().eq(2).all()


def test_a_price_change_under_a_shared_number_goes_to_the_right_car():
    days = [shown(0, [car(0), *others([0])]), shown(1, [car(0, price=9_500, colour="red"), *others([0])])]
    listings = derive_history(days).listings.set_index("mileage")
    assert listings["price_changes"].to_dict() == {20_007: 0, 50_001: 1}


def test_a_dealer_who_comes_a_day_later_does_not_take_over_cars_that_merely_look_alike():
    alike = [car(n, mileage=60_001 + 2_503 * n) for n in range(5)]
    days = [
        shown(0, cars(range(20)), Kind.FILE),
        shown(1, alike + others(range(5, 20), year=2021), Kind.FILE),
    ]
    assert len(derive_history(days).listings) == 40


def test_a_reused_number_is_a_new_listing_and_the_old_car_is_gone():
    stock = cars(range(1, 20))
    days = [shown(0, [car(0), *stock]), *(shown(n, [*others([0], year=2021), *stock]) for n in range(1, 5))]
    listings = derive_history(days).listings.query("id == 'ad0'")
    assert listings[["key", "year", "status", "price_changes"]].to_numpy().tolist() == [
        ["cars.example:ad0", 2018, "gone", 0],
        ["cars.example:ad0~2", 2021, "live", 0],
    ]


@pytest.mark.parametrize(
    "correction",
    [
        {"year": 2017},
        {"mileage": 500_010},
        {"model": "Auris"},
        {"price": 6_000},
        {"mileage": 57_000, "price": 7_000},
    ],
)
def test_a_corrected_advert_is_still_the_same_listing(correction):
    assert len(derive_history([shown(0, [car(0)]), shown(1, [car(0, **correction)])]).listings) == 1


def test_an_id_shared_by_many_cars_keeps_each_of_them_from_day_to_day():
    rows = [car(n, id="n/a", year=2000 + n % 20) for n in range(2 * MOST_NAMESAKES)]
    listings = derive_history([shown(0, rows), shown(1, [row | {"colour": "red"} for row in rows])]).listings
    assert (len(listings), set(listings["colour"])) == (len(rows), {"red"})


@pytest.mark.parametrize("kind", [Kind.SEARCH, Kind.FILE])
@pytest.mark.parametrize("new_id", [lambda n: f"new{n}", lambda n: f"ad{(n + 7) % 30}"])
def test_a_renumbered_site_carries_its_cars_across(kind, new_id):
    before = [car(n, year=2000 + n % 20) for n in range(30)]
    after = [row | {"id": new_id(n)} for n, row in enumerate(before)][1:]
    after[0]["price"] -= 300
    days = [shown(n, before if n < 2 else after, kind) for n in range(6)]
    listings = derive_history(days).listings.set_index("key")
    assert listings["status"].value_counts().to_dict() == {"live": 29, "gone": 1}
    assert set(listings["first_seen"].dt.date) == {day(0)}
    assert listings.loc["cars.example:ad1", ["id", "price_changes"]].tolist() == [new_id(1), 1]
    assert [found for found in run_ledger(days)[1] if "new ids" in found] == [
        "Known cars under new ids, carried across with their history: 29."
    ]


def test_an_old_id_given_to_another_car_after_a_renumbering_is_a_new_listing():
    after = [car(n, id=f"new{n}") for n in range(10)]
    days = [shown(0, cars(range(10))), shown(1, after), shown(2, [*after, *others([0], year=2021)])]
    listings = derive_history(days).listings
    assert (len(listings), listings["key"].nunique(), set(listings["status"])) == (11, 11, {"live"})


@pytest.mark.parametrize("flags", [None, "instalment"])
def test_a_lease_row_does_not_overwrite_the_sale_price(flags):
    lease = car(0, price=349, flags=flags)
    [listing] = derive_history([shown(0, [car(0)]), shown(1, [lease, car(0)])]).listings.itertuples()
    assert (listing.price, listing.price_changes, isinstance(listing.excluded, str)) == (10_000, 0, False)


def test_nor_does_a_lease_row_that_stands_alone_for_a_day():
    days = [shown(0, [car(0)]), shown(1, [car(0, price=349, flags="instalment")]), shown(2, [car(0)])]
    assert derive_history(days).prices["price"].tolist() == [10_000]


def test_a_car_under_a_shared_number_may_be_driven_a_little():
    theirs = others([0], make="Ford", model="Focus")
    days = [shown(0, [car(0), *theirs]), shown(1, [car(0, mileage=51_500), *theirs])]
    assert len(derive_history(days).listings) == 2


@pytest.mark.parametrize(
    ("heading", "listings"),
    [({"title": "Corolla 1.8 Active"}, 1), ({"url": "https://cars.example/ad0"}, 1), ({}, 2)],
)
def test_an_advert_that_keeps_its_title_or_address_may_correct_its_year_and_mileage(heading, listings):
    before, after = car(0, year=2017, mileage=150_000, **heading), car(0, mileage=160_000, **heading)
    history = derive_history([shown(0, [before]), shown(1, [after])])
    assert len(history.listings) == listings


@pytest.mark.parametrize("cut", [1, 20])
def test_a_newer_row_without_an_id_takes_the_place_of_the_older(cut):
    def sample(number):
        rows = [car(n, price=10_000 - 300 * number * (n < cut)) for n in range(20)]
        return shown(number, [row | {"id": f"{row['id']} {row['price']}"} for row in rows], Kind.SAMPLE)

    listings = derive_history(map(sample, range(3))).listings
    assert (len(listings), listings["price_changes"].sum()) == (20, 2 * cut)


def test_a_sample_of_other_cars_keeps_a_chance_twin_apart():
    others = [*cars(range(20, 40)), car(0, id="twin", price=9_700)]
    days = [shown(0, cars(range(20)), Kind.SAMPLE), shown(1, others, Kind.SAMPLE)]
    assert len(derive_history(days).listings) == 41


def test_a_shared_title_does_not_make_one_car_of_two_that_differ_in_much():
    old = car(0, title="Toyota Corolla", year=2012, mileage=180_000, price=6_000)
    new = car(0, title="Toyota Corolla", year=2022, mileage=20_000, price=22_000)
    assert len(derive_history([shown(0, [old]), shown(1, [new])]).listings) == 2


@pytest.mark.parametrize(("kind", "location"), [(Kind.SEARCH, "Esch"), (Kind.SAMPLE, "Wiltz")])
def test_a_sample_renews_neither_a_watched_listing_nor_one_in_another_town(kind, location):
    first = shown(0, [*cars(range(1, 11)), car(0, location="Esch")], kind)
    second = shown(1, [*cars(range(1, 11)), car(0, id="new", location=location, price=9_500)], Kind.SAMPLE)
    assert len(derive_history([first, second]).listings) == 12


def test_a_plain_new_advert_gets_the_entry_that_the_rules_would_give_it():
    rows = [*cars(range(5)), car(5, price=None)]
    # A second snapshot with the same ids sends every row through the rules.
    twice = derive_history([shown(0, rows), shown(0, rows, Kind.SAMPLE)])
    once = derive_history([shown(0, rows)])
    pd.testing.assert_frame_equal(once.listings, twice.listings)
    pd.testing.assert_frame_equal(once.prices, twice.prices)


def test_an_id_that_looks_like_a_second_cars_key_loses_no_car():
    rows = [
        car(0, id="12"),
        car(1, id="12", make="Ford", model="Focus"),
        car(2, id="12~2"),
        car(2, id="12~2", price=1),
    ]
    listings = derive_history([shown(0, rows)]).listings
    assert (len(listings), listings["key"].is_unique) == (3, True)
