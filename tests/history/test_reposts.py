import pytest

from benchmarks.reposts import link_quality
from forecourt.history.record import days_on_market
from forecourt.listings.snapshot import Completeness
from forecourt.simulation.market import Scenario, simulate
from tests.history.in_memory import derive_history
from tests.made_up import car, cars, shown

STOCK = cars(range(10, 30))
OLD = car(0, location="Oulu", colour="red")


def history_with(*adverts_by_day):
    days = [shown(n, [*STOCK, *adverts]) for n, adverts in enumerate(adverts_by_day)]
    return derive_history(days).listings.set_index("id")


def linked(listings):
    return listings.loc["new", "car"] == listings.loc["ad0", "car"]


def test_the_same_car_under_a_new_id_is_two_listings_and_one_car():
    listings = history_with([OLD], [OLD], [], [], [], [], [OLD | {"id": "new", "price": 9_700}])
    assert linked(listings)
    assert listings.loc[["ad0", "new"], "status"].tolist() == ["gone", "live"]
    assert days_on_market(listings.loc[["new"]]).item() == 7


def test_a_car_driven_a_little_between_adverts_is_linked_by_its_details():
    assert linked(history_with([OLD], [], [OLD | {"id": "new", "mileage": OLD["mileage"] + 120}]))


def test_twins_that_are_live_together_stay_two_cars():
    twin = OLD | {"id": "new"}
    assert not linked(history_with([OLD], [OLD, twin], [twin], [twin], [twin]))


def test_a_link_is_undone_when_the_old_advert_comes_back():
    twin = OLD | {"id": "new"}
    assert linked(history_with([OLD], [twin]))
    assert not linked(history_with([OLD], [twin], [OLD, twin]))


def test_a_link_is_undone_when_a_third_advert_shows_that_there_is_a_fleet():
    twin = OLD | {"id": "new"}
    assert not linked(history_with([OLD], [twin], [twin, OLD | {"id": "third"}]))


def test_of_twins_the_one_that_comes_back_at_its_own_price_is_linked():
    dearer = OLD | {"id": "dearer", "price": 10_400}
    assert linked(history_with([OLD, dearer], [dearer], [dearer, OLD | {"id": "new"}]))
    assert not linked(history_with([OLD, dearer], [dearer], [dearer, OLD | {"id": "new", "price": 9_800}]))
    twin = OLD | {"id": "twin"}
    assert not linked(history_with([OLD, twin], [twin], [twin, OLD | {"id": "new"}]))


def test_a_twin_at_another_price_leaves_a_link_at_the_same_price_alone():
    again, third = OLD | {"id": "new"}, OLD | {"id": "third", "price": 10_400}
    assert linked(history_with([OLD], [again], [again, third]))


def test_a_price_that_returns_to_an_earlier_adverts_does_not_break_the_chain():
    second = OLD | {"id": "second"}
    assert linked(history_with([OLD], [second], [second | {"price": 10_500}], [OLD | {"id": "new"}]))


def test_a_chain_goes_on_through_partial_snapshots_and_is_undone_if_the_old_advert_was_only_missed():
    def partial(number, *adverts):
        return shown(number, [*STOCK, *adverts], status=Completeness.PARTIAL)

    second, third = OLD | {"id": "second"}, OLD | {"id": "new"}
    days = [shown(0, [*STOCK, OLD]), partial(1, second), partial(2, third)]
    assert linked(derive_history(days).listings.set_index("id"))
    assert not linked(derive_history([*days, shown(3, [*STOCK, OLD, third])]).listings.set_index("id"))


def test_the_same_title_mileage_and_price_outweigh_a_reworded_detail():
    old = car(0, title="Corolla 1.8 Active", fuel="petrol")
    again = old | {"id": "new", "fuel": "hybrid"}
    assert linked(history_with([old], [again]))
    assert not linked(history_with([old], [again | {"price": 9_800}]))


def test_a_chain_of_ever_cheaper_adverts_with_a_round_mileage_is_one_car():
    first = car(0, mileage=39_000, title="Corolla 1.8 first owner", month=10)
    second, third = first | {"id": "second", "price": 9_800}, first | {"id": "new", "price": 9_500}
    listings = history_with([first], *[[]] * 15, [second], [third])
    assert linked(listings)
    assert days_on_market(listings.loc[["new"]]).item() == 18
    assert not linked(history_with([first], [], [third | {"price": 10_300}]))


def test_another_reading_is_linked_only_if_it_follows_promptly():
    driven = OLD | {"id": "new", "mileage": OLD["mileage"] + 800}
    assert linked(history_with([OLD], [], [driven]))
    assert not linked(history_with([OLD], *[[]] * 12, [driven]))


def test_a_round_mileage_alone_links_nothing():
    old = car(0, mileage=200_000)
    assert not linked(history_with([old], [], [old | {"id": "new"}]))


@pytest.mark.parametrize(
    "change", [{"colour": "blue"}, {"price": 15_000}, {"mileage": 49_990}, {"year": 2019}]
)
def test_a_car_that_differs_is_not_linked(change):
    assert not linked(history_with([OLD], [], [OLD | {"id": "new"} | change]))


@pytest.mark.slow
def test_links_are_precise_in_a_market_with_fleets():
    market = simulate(
        Scenario(seed=1, stock=1_000, days=50, repost_share=0.2, fleet_share=0.2, missed_share=0.02)
    )
    quality = link_quality(market)
    assert quality["precision"] >= 0.95
    assert quality["recall"] >= 0.9
