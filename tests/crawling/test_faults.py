"""Faults that users of other trackers reported. Each is met on a real server."""

import socket

import pytest

from forecourt.crawling.crawl import crawl
from forecourt.crawling.search import Search
from tests.crawling.in_process import ProcessPacer
from tests.crawling.made_up_sites import (
    CHALLENGE,
    DAY,
    JsonMemory,
    advert_page,
    car,
    item_list,
    numbered,
    run,
    scout_page,
    scout_row,
    scout_rows,
    scout_site,
    whole_car,
)
from tests.loopback import Reply, redirect, serve
from tests.shared_data import DATA, needs_data


@pytest.mark.parametrize("later_total", [60, 0])
def test_empty_later_pages_make_a_partial_snapshot_of_the_first(later_total):
    empty = scout_page([], later_total, 3)
    with serve({"*": numbered(scout_page(scout_rows(0, 20), 60, 3), empty, empty)}) as site:
        snapshot = run(site.url("/lst/bmw"))
    assert (len(snapshot.listings), snapshot.status) == (20, "partial")
    assert "claims 60 results but served 20" in snapshot.cause


@pytest.mark.parametrize("total", [3, 4])
def test_a_promoted_repeat_counts_once_and_repeated_parameters_survive_paging(total):
    a, b, c = (scout_row(name) for name in "ABC")
    with serve({"*": numbered(scout_page([a, b], total, 2), scout_page([a, c], total, 2))}) as site:
        snapshot = run(site.url("/lst/bmw?eq=1&eq=15&page=1"))
    assert (list(snapshot.listings["id"]), snapshot.status) == (["A", "B", "C"], "complete")
    assert site.targets[1:] == ["/lst/bmw?eq=1&eq=15&sort=age&desc=1&page=2"]


def test_a_search_past_the_page_cap_is_split_until_each_part_fits():
    rows = [scout_row(n, price=1_000 + n * 7 % 40_000) for n in range(16_468)]
    with serve({"*": scout_site(rows, size=100, cap=160)}) as site:
        snapshot = run(site.url("/lst/bmw"))
    assert (len(snapshot.listings), snapshot.status) == (16_468, "complete")
    assert len(site.targets) <= 1.1 * 165


def test_a_search_that_cannot_be_split_names_its_shortfall():
    with serve({"*": scout_site(scout_rows(0, 1_068), size=100, cap=6, filters=())}) as site:
        snapshot = run(site.url("/lst/bmw"))
    assert (len(snapshot.listings), snapshot.status) == (600, "partial")
    assert "468 are missing" in snapshot.cause
    assert len(site.targets) <= 8


@pytest.mark.parametrize("elsewhere", ["/lst/bmw?priceto=9000", "/lst/bmw/330?priceto=9000", "/lst/bmw/32o"])
def test_a_redirect_to_another_search_stores_nothing_and_names_it(elsewhere):
    misspelt = {
        f"/lst/bmw/32o?priceto=9000{order}": redirect(elsewhere) for order in ("", "&sort=age&desc=1")
    }
    with serve(misspelt | {"*": scout_page(scout_rows(0, 5))}) as site:
        snapshot = run(site.url("/lst/bmw/32o?priceto=9000"))
    assert (len(snapshot.listings), snapshot.status) == (0, "partial")
    assert site.url(elsewhere) in snapshot.cause


@pytest.mark.parametrize("status", [200, 403, 503])
@pytest.mark.parametrize("source", ["autoscout24", "schema-org"])
def test_a_challenge_blocks_the_crawl_without_a_retry(status, source):
    with serve({"*": Reply(CHALLENGE, status), "/robots.txt": Reply(CHALLENGE, status)}) as site:
        snapshot = run(site.url("/cars"), source)
    assert (len(snapshot.listings), snapshot.status) == (0, "blocked")
    assert "challenge" in snapshot.cause
    assert len(site.requests) <= 2


@needs_data
@pytest.mark.parametrize("status", [200, 403])
@pytest.mark.parametrize("folder", ["hasznaltauto", "challenge"])
def test_real_challenge_pages_block_the_crawl(folder, status):
    with serve({"*": Reply((DATA / "pages" / folder / "other-1.html").read_bytes(), status)}) as site:
        snapshot = run(site.url("/szemelyauto/tesla"), "hasznaltauto")
    assert (snapshot.status, len(site.targets)) == ("blocked", 1)


def test_the_same_page_on_two_days_gives_the_same_listings():
    memory = JsonMemory()
    with serve({"/cars": item_list([car(1), car(2)]), "*": advert_page}) as site:
        first, second = (run(site.url("/cars"), "schema-org", memory=memory, day=day) for day in (0, 1))
    assert len(first.listings) == 2
    assert first.listings.equals(second.listings)


def test_an_unreadable_price_affects_only_its_own_listing():
    cars = [
        whole_car(n, offers={"price": price}) for n, price in enumerate(["$2,500", "1.2.3,4 $", "Call us"])
    ]
    with serve({"/cars": item_list(cars)}) as site:
        listings = run(site.url("/cars"), "schema-org", currency="USD").listings
    assert listings["price"].fillna(-1).tolist() == [2500, -1, -1]
    assert listings["flags"].isna().all()


def test_a_monthly_rate_is_no_price_and_a_wanted_advert_is_no_listing():
    row = '<tr id="tr_1"><td><a class="am" href="/msg/lv/transport/cars/audi/a4/{}.html">A4</a></td>{}</tr>'
    cell = '<td class="msga2-o">2015</td><td class="msga2-o">{}</td>'
    rows = [
        row.format(code, cell.format(price)) for code, price in (("rent", "350 €/mēn."), ("buy", "pērku"))
    ]
    with serve({"/cars/": f"<table>{''.join(rows)}</table>"}) as site:
        listings = run(site.url("/cars/"), "ss-lv").listings
    assert listings[["id", "flags"]].to_numpy().tolist() == [["rent", "instalment"]]
    assert listings["price"].isna().all()


def test_missing_mileage_and_gearbox_are_unknown_and_shift_nothing():
    row = scout_row(1, vehicle={"make": "BMW", "model": "320", "fuel": "Diesel", "mileageInKm": "- km"})
    row["tracking"]["mileage"] = "unknown"
    with serve({"*": scout_page([row])}) as site:
        listing = run(site.url("/lst/bmw")).listings.iloc[0]
    assert listing[["mileage", "gearbox"]].isna().all()
    assert listing[["price", "year", "fuel"]].tolist() == [10_000, 2020, "diesel"]


def test_fleet_twins_stay_two_listings():
    with serve({"/cars": item_list([whole_car(1), whole_car(2)])}) as site:
        assert run(site.url("/cars"), "schema-org").listings["id"].tolist() == ["1", "2"]


@pytest.mark.parametrize("elsewhere", ["/similar", "/car/99"])
def test_cars_that_an_advert_redirects_to_are_not_read_as_that_advert(elsewhere):
    pages = {"/cars": item_list([car(1)]), "/car/1": redirect(elsewhere), "*": advert_page}
    with serve(pages | {"/similar": item_list([whole_car(7, color="Red")])}) as site:
        snapshot = run(site.url("/cars"), "schema-org")
    assert (snapshot.listings["id"].tolist(), snapshot.status) == (["1"], "checked")
    assert snapshot.listings[["gearbox", "colour"]].isna().all(axis=None)


@pytest.mark.parametrize(
    "source", ["autoscout24", "schema-org", "arabam", "hasznaltauto", "ss-lv", "exchangeandmart"]
)
def test_an_answer_that_is_not_understood_is_never_complete(source):
    with serve({"*": "<h1>We are back soon</h1><a href='/about'>About us</a>"}) as site:
        snapshot = run(site.url("/cars"), source)
    assert (len(snapshot.listings), snapshot.status) == (0, "partial")


def test_a_footnote_mark_and_an_old_price_are_not_the_price():
    cars = [whole_car(number, offers=None) for number in (1, 2)]
    cards = (
        '<article><a href="/car/1">Focus</a><p>€ 23.980<sup>1</sup></p></article>'
        '<article><a href="/car/2">Focus</a><p><del>€ 10.500</del> <b>€ 9.900</b></p></article>'
    )
    with serve({"/cars": item_list(cars, cards)}) as site:
        assert run(site.url("/cars"), "schema-org").listings["price"].tolist() == [23_980, 9_900]


@pytest.mark.parametrize(
    ("answer", "may_pass"),
    [
        (Reply(status=503), True),
        (Reply(raw=[]), True),
        (Reply(status=429), False),
        (Reply(status=403), False),
        (Reply(status=404), False),
    ],
)
def test_only_an_outage_is_worth_another_try_later(answer, may_pass):
    with serve({"/lst": answer}) as site:
        assert run(site.url("/lst")).may_pass == may_pass


def test_a_name_that_does_not_resolve_is_an_outage(monkeypatch):
    def no_network(*_, **__):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", no_network)
    search = Search("https://cars.example/lst", "autoscout24", "EUR", "km", 0, public_only=True)
    assert crawl(search, DAY, JsonMemory(), ProcessPacer()).may_pass
