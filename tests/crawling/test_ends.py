"""A crawl is complete only on evidence."""

import datetime as dt

import pytest

from forecourt.crawling.absentees import END_UNKNOWN
from forecourt.crawling.memory import OpenAdvert
from forecourt.crawling.preview import preview_search
from tests.crawling.in_process import ProcessPacer
from tests.crawling.made_up_sites import (
    DAY,
    JsonMemory,
    advert_page,
    item_list,
    run,
    scout_rows,
    scout_site,
    whole_car,
)
from tests.loopback import Reply, redirect, serve


def page(numbers, body="", **more):
    return item_list([whole_car(number) for number in numbers], body, **more)


def remembering(site, numbers):
    memory = JsonMemory()
    memory.open = [OpenAdvert(str(n), site.url(f"/car/{n}"), DAY - dt.timedelta(1)) for n in numbers]
    return memory


def flags(snapshot):
    return snapshot.listings.set_index("id")["flags"].fillna("").to_dict()


@pytest.mark.parametrize(
    "total",
    [
        "<h1>Найдено 45 объявлений</h1>",
        "<h1>45 Angebote für Ford Focus</h1>",
        "<p>Znaleziono 45 ogłoszeń</p>",
        "<p>45 ilan bulundu</p>",
        "<p>1–3 von 45 Fahrzeuge</p>",
        "<p>45 träffar</p>",
    ],
)
def test_a_total_in_the_sites_language_shows_a_shortfall(total):
    with serve({"/cars": page(range(3), total)}) as site:
        snapshot = run(site.url("/cars"), "schema-org")
    assert (snapshot.status, "claims 45 results but served 3" in snapshot.cause) == ("partial", True)


@pytest.mark.parametrize(
    "boast", ["<h1>Over 500 cars</h1>", "<p>500 cars in our group</p>", "<h1>2019 cars</h1>"]
)
def test_a_boast_or_a_year_is_no_total(boast):
    with serve({"/cars": page(range(3), boast)}) as site:
        assert run(site.url("/cars"), "schema-org").status == "checked"


@pytest.mark.parametrize(
    "addresses",
    [
        ("/cars.html", "/cars-2.html", "/cars-3.html"),
        ("/cars", "/cars/2", "/cars/3"),
        ("/cars?make=ford", "/cars?make=ford&o=3", "/cars?make=ford&o=6"),
        ("/cars", "/cars?sida=2", "/cars?sida=3"),
    ],
)
def test_a_numbered_or_offset_pager_of_any_spelling_is_followed(addresses):
    pager = "<div>" + " ".join(f'<a href="{to}">{n}</a>' for n, to in enumerate(addresses, 1)) + "</div>"
    filters = '<p><a href="/cars?doors=2">2</a> doors</p>'
    pages = {to: page(range(3 * n, 3 * n + 3), filters + pager) for n, to in enumerate(addresses)}
    with serve(pages) as site:
        snapshot = run(site.url(addresses[0]), "schema-org")
    assert (len(snapshot.listings), snapshot.status) == (9, "complete")


def test_links_start_from_the_pages_base():
    first = page([1], '<a rel="next" href="cars?page=2">Next</a>').replace("<head>", '<head><base href="/">')
    with serve({"/used/cars": first, "/cars?page=2": page([2])}) as site:
        assert len(run(site.url("/used/cars"), "schema-org").listings) == 2


def test_without_evidence_a_listing_is_ended_only_by_its_own_address():
    answers = {
        "/car/2": Reply("", 404),
        "/car/3": Reply("", 410),
        "/car/5": redirect("/cars"),
        "/car/6": Reply("", 500),
    }
    with serve({"/cars": page([1]), "*": advert_page} | answers) as site:
        assert END_UNKNOWN in preview_search(site.url("/cars"), ProcessPacer()).warnings
        snapshot = run(site.url("/cars"), "schema-org", memory=remembering(site, range(1, 7)))
    assert snapshot.status == "checked"
    assert flags(snapshot) == {"1": "", "2": "taken_down", "3": "taken_down", "4": ""}


def test_dead_addresses_end_nothing_where_listed_cars_have_them_too():
    with serve({"/cars": page([1]), "*": Reply("", 404)}) as site:
        assert flags(run(site.url("/cars"), "schema-org", memory=remembering(site, range(1, 4)))) == {"1": ""}


def test_each_listing_has_one_request_and_later_looks_share_the_spare_ones():
    with serve({"/cars": page([0]), "*": advert_page}) as site:
        memory, asked = remembering(site, range(9)), []
        for day in (0, 1, 7):
            site.requests.clear()
            run(site.url("/cars"), "schema-org", memory=memory, day=day)
            asked.append(sum("/car/" in target for target in site.targets))
    assert asked == [8, 0, 1]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("", "checked"),
        ("<p>2 results</p>", "complete"),
        ("<p>2 results</p><button>Load more</button>", "checked"),
    ],
)
def test_a_lists_own_length_is_no_total(body, status):
    with serve({"/cars": page([1, 2], body, numberOfItems=2), "*": Reply("", 503)}) as site:
        snapshot = run(site.url("/cars"), "schema-org", memory=remembering(site, [3]))
    assert (snapshot.status, flags(snapshot)) == (status, {"1": "", "2": ""})


def test_no_results_on_a_page_that_a_script_has_yet_to_fill_ends_nothing():
    unfilled = '<html><body><h1>0 results</h1><div id="list"></div><script src="/app.js"></script></body>'
    with serve({"/cars": unfilled, "*": Reply("", 503)}) as site:
        snapshot = run(site.url("/cars"), "any-site", memory=remembering(site, [1, 2]))
    assert (snapshot.status, len(snapshot.listings)) == ("checked", 0)


def test_a_badge_on_a_card_marks_its_car_as_sold():
    cards = '<li><a href="/car/1">Ford</a><b>Verkauft</b></li><li><a href="/car/2">Ford</a></li>'
    with serve({"/cars": page([1, 2], cards)}) as site:
        assert flags(run(site.url("/cars"), "schema-org")) == {"1": "sold", "2": ""}


@pytest.mark.parametrize(
    ("robots", "is_ordered"), [("", True), ("User-agent: *\nDisallow: /*sort=age", False)]
)
def test_a_stable_order_is_asked_for_where_robots_txt_allows_it(robots, is_ordered):
    with serve({"/robots.txt": robots, "*": scout_site(scout_rows(0, 50))}) as site:
        snapshot = run(site.url("/lst/bmw/320?sort=standard"))
    assert (len(snapshot.listings), snapshot.status) == (50, "complete")
    assert {"sort=age" in target for target in site.targets if "/lst" in target} == {is_ordered}
