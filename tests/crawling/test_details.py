import json

import pytest

from forecourt.crawling.details import MAX_FAILED_DAYS, REREAD_DAYS
from tests.crawling.made_up_sites import (
    CHALLENGE,
    JsonMemory,
    advert_page,
    car,
    item_list,
    linked_data,
    run,
    whole_car,
)
from tests.loopback import Reply, serve


class Dealer:
    def __init__(self, site):
        self.site, self.memory = site, JsonMemory()

    def day(self, number, cars=None):
        """The day's snapshot and the advert pages that were asked for."""
        if cars is not None:
            self.site.pages["/cars"] = item_list(cars)
        self.site.requests.clear()
        snapshot = run(self.site.url("/cars"), "schema-org", memory=self.memory, day=number)
        return snapshot, self.site.targets[1:]


@pytest.fixture
def dealer():
    with serve({"*": advert_page}) as site:
        yield Dealer(site)


def test_an_advert_is_fetched_once_and_only_where_the_row_lacks_fields(dealer):
    assert dealer.day(0, [car(1), whole_car(2)])[1] == ["/car/1"]
    assert dealer.day(30, [car(1), whole_car(2), car(3)])[1] == ["/car/3"]


def test_later_days_keep_the_adverts_fields_under_the_days_price_and_mileage(dealer):
    dealer.day(0, [car(1)])
    snapshot, _ = dealer.day(1, [car(1, 8_500, mileageFromOdometer="1,000 miles")])
    assert snapshot.listings.loc[0, ["price", "mileage", "gearbox", "colour"]].tolist() == [
        8_500,
        1_609,
        "manual",
        "blue",
    ]


def test_a_withdrawn_price_is_not_replaced_by_the_adverts_old_one(dealer):
    dealer.day(0, [car(1)])
    assert dealer.day(1, [car(1, None)])[0].listings["price"].isna().all()


@pytest.mark.parametrize("trouble", [Reply(status=500), Reply(CHALLENGE, 403)])
def test_prices_are_stored_when_adverts_fail_and_the_adverts_follow_later(dealer, trouble):
    dealer.site.pages["*"] = trouble
    snapshot, asked = dealer.day(0, [car(number) for number in range(30)])
    assert (snapshot.status, snapshot.listings["price"].count()) == ("checked", 30)
    assert "advert pages were not read" in snapshot.cause
    assert len(asked) <= 5
    assert len(dealer.day(1)[1]) == 1
    dealer.site.pages["*"] = advert_page
    snapshots = [dealer.day(number)[0] for number in range(2, 8)]
    assert snapshots[0].listings["gearbox"].count() >= 24
    assert snapshots[-1].listings["gearbox"].count() == 30


def test_retries_stay_within_a_tenth_of_the_days_requests(dealer):
    dealer.site.pages |= {f"/car/{number}": Reply(status=404) for number in range(0, 40, 2)}
    dealer.day(0, [car(number) for number in range(40)])
    _, asked = dealer.day(1, [car(number) for number in range(90)])
    assert 50 < len(asked) < len(dealer.site.requests) <= 1.1 * (1 + 50)


def test_an_advert_that_keeps_failing_is_given_up(dealer):
    dealer.site.pages["*"] = Reply(status=404)
    asked = [len(dealer.day(number, [car(1)])[1]) for number in (0, 0, 1, 2, 3, 4)]
    assert asked[:2] == [1, 0]
    assert sum(asked) == MAX_FAILED_DAYS


def test_a_list_of_bare_links_is_read_from_its_adverts_and_their_prices_are_read_again(dealer):
    dealer.site.pages["/about"] = "<h1>About us</h1>"
    snapshot, _ = dealer.day(0, ["/car/1", "/about"])
    assert snapshot.listings[["id", "make", "price"]].to_numpy().tolist() == [["1", "Ford", 9_000]]
    dealer.site.pages["/car/1"] = linked_data(whole_car(1, 8_000))
    prices = [dealer.day(number, ["/car/1"])[0].listings["price"].item() for number in (1, REREAD_DAYS)]
    assert prices == [9_000, 8_000]


def test_bare_links_that_cannot_be_followed_do_not_make_a_complete_snapshot(dealer):
    dealer.site.pages["/car/2"] = Reply(CHALLENGE)
    assert dealer.day(0, ["/car/1", "/car/2", "/car/3"])[0].status == "partial"


def test_a_page_of_plain_links_gives_its_cars_with_the_cards_prices(dealer):
    card = '<li><a href="/car/{}">2019 Ford Focus</a><span>{} €</span><p>or <b>199 €</b> a month</p></li>'
    for day, price in enumerate([9_000, 8_750]):
        cards = card.format(1, price) + card.format(2, 9_000)
        dealer.site.pages["/cars"] = f'<a href="/contact">Contact</a><ul>{cards}</ul>'
        snapshot, asked = dealer.day(day)
        assert snapshot.listings[["price", "gearbox"]].to_numpy().tolist() == [
            [price, "manual"],
            [9_000, "manual"],
        ]
    assert asked == []


def test_a_vin_is_neither_stored_nor_remembered(dealer, monkeypatch):
    monkeypatch.setattr(dealer.memory, "forget_pages", lambda: None)
    vin = "1ABCD23EFGH456789"
    snapshot, asked = dealer.day(0, [car(vin, sku=vin, name=f"Ford Focus {vin}")])
    kept = [snapshot.listings.to_csv(), dealer.memory.pages(), dealer.memory.adverts(snapshot.listings["id"])]
    assert (len(asked), snapshot.listings["gearbox"].item()) == (1, "manual")
    assert vin not in json.dumps(kept)
