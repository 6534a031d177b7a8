"""From nothing to verdicts, without a terminal."""

import json
import re
import socket
import time

import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser

import forecourt
from db.connection import reading
from db.markets import all_markets, get_market
from db.searches import followed_searches
from forecourt.crawling.crawl import crawl
from forecourt.system import clock
from forecourt_app.answers.training import unfinished_work
from tests.crawling.in_process import ProcessMemory, ProcessPacer
from tests.loopback import Reply, redirect, serve
from tests.sources.made_up_results import CARS, PRICE, cards, page

YEAR = clock.today().year
FOCUSES = [
    {
        "id": 7_300_000 + number,
        "name": "Ford Focus 1.0 Zetec",
        "year": YEAR - (age := 3 + number % 6),
        "mileage": (mileage := 14_000 * age + 2_900 * (number % 7) + number),
        "price": round(24_000 * 0.9**age - mileage / 40 + 150 * (number * 7 % 5), -1),
    }
    for number in range(48)
]
MARKUP = '<img src="x" onerror="alert(1)"><script>alert(2)</script>'
TERMS = {"into": "home", "currency": "EUR", "unit": "km"}


def results(cars, **parts):
    return page(cards([car | {"price": int(car["price"])} for car in cars], **parts))


def shown(answer):
    return " ".join(LexborHTMLParser(answer.text).css_first("main").text(separator=" ").split())


def once_done(web, answer):
    while "Refresh" in answer.headers:
        time.sleep(0.5)
        answer = web.get(answer.url)
    return answer


@pytest.fixture
def empty(database, prefect_api, serve_site):
    web = serve_site()
    web.follow_redirects = True
    return web


@pytest.fixture
def no_training(monkeypatch):
    """Only the tests of the whole path wait for a model."""
    queued = []
    monkeypatch.setattr("forecourt_app.web.jobs.Jobs.queue", lambda _, command, *__: queued.append(command))
    return queued


def markets():
    with reading() as connection:
        return [market.name for market in all_markets(connection)]


@pytest.mark.slow
def test_a_copied_page_gives_verdicts_on_a_phone_and_a_copied_advert_is_valued(empty, new_page):
    with serve({"/cars": results(FOCUSES)}) as site:
        tab = new_page((str(empty.base_url), site.url("/")), viewport={"width": 360, "height": 740})
        site_url = site.url("/cars")

        def fits():
            return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")

        tab.route("**/favicon.ico", lambda route: route.fulfill(status=204))
        tab.goto(site_url)
        tab.keyboard.press("Control+A")
        tab.keyboard.press("Control+C")
    tab.goto(str(empty.base_url))
    assert fits()
    tab.get_by_label("The copied page").press("Control+V")
    tab.get_by_role("button", name="Read the page").click()
    assert tab.locator("h1").inner_text() == "Are these 48 cars read right?"
    tab.get_by_text("Correct a column").click()
    assert (fits(), tab.get_by_label("Currency").input_value(), markets()) == (True, "EUR", [])
    tab.get_by_role("button", name="Add these cars").click()
    tab.get_by_text("have a verdict").wait_for(timeout=180_000)
    assert (fits(), tab.locator(".badge").count() >= 40) == (True, True)
    tab.locator(".deals a").first.click()
    assert tab.locator(f"a[href^='{site_url.removesuffix('cars')}ad/']").count() > 0

    tab.get_by_role("link", name="Buy", exact=True).click()
    tab.get_by_label("Its page, selected").fill(f"Ford Focus 1.0\n€25,000\n{YEAR - 5}\n75,000 km\nDiesel")
    tab.get_by_role("button", name="Check this text").click()
    assert "overpriced" in tab.locator(".verdict").inner_text().lower()
    assert "mileage=75000" in tab.url


def test_a_search_is_previewed_crawled_and_trained(empty, monkeypatch):
    first = results(FOCUSES[:24]).replace("<main>", '<main><p>48 results</p><a href="/cars?page=2">Next</a>')
    with serve({"/cars": lambda asked: results(FOCUSES[24:]) if asked.query else first}) as site:
        monkeypatch.setenv("FORECOURT_WEB_PRIVATE_HOSTS", site.url("/").split("/")[2])
        preview = empty.post("/add", data={"url": site.url("/cars")})
        assert "first page of 48 results" in shown(preview)
        assert "Nothing is known of this site's terms" in shown(preview)
        landed = empty.post(preview.url, data=TERMS | {"do": "add"})
        assert "Reading the site" in shown(landed)
        landed = once_done(empty, landed)
    assert re.search(r"4\d of 48 cars have a verdict", shown(landed))
    assert "No daily schedule is running" in shown(empty.get("/add"))

    monkeypatch.delenv("FORECOURT_WEB_PRIVATE_HOSTS")
    with reading() as connection:
        [stored] = followed_searches(connection, get_market(connection, "home"))
    assert stored.search.layout.columns["price"]
    assert "not public" in crawl(stored.search, clock.today(), ProcessMemory(), ProcessPacer()).cause
    assert "Paused." in shown(empty.post("/sources/searches/1/stop"))
    assert site.url("/cars") not in shown(empty.post("/sources/searches/1/remove"))


def test_a_correction_is_remembered_for_the_next_paste_and_an_import_can_be_removed(empty, no_training):
    def paste(cars):
        both = '<p class="a">€{price:,}</p><p class="b">€14,444</p>'
        return empty.post(
            "/add", data={"markup": results(cars, price=both).replace("/ad/", "https://cars.example/ad/")}
        )

    preview = paste(CARS[:3])
    assert "the price of 3 cars" in shown(preview)
    assert "No car has a price" in shown(empty.post(preview.url, data=TERMS | {"do": "add"}))
    column = (
        LexborHTMLParser(preview.text).css_first("select[aria-label='Read €9,450 as']").attributes["name"]
    )
    assert "€9,450" in shown(empty.post(preview.url, data=TERMS | {"do": "add", column: "price"}))
    assert empty.get(preview.url).status_code == 404

    preview = paste(CARS[3:])
    assert "They join the cars of market home, which has cars.example already" in shown(preview)
    assert "€11,800" in shown(empty.post(preview.url, data=TERMS | {"do": "add"}))
    assert shown(empty.get("/cars")).count(" km") == 5
    assert "Remove this import?" in shown(empty.get("/sources/imports/1/remove"))
    assert shown(empty.post("/sources/imports/1/remove")).count("Pasted page of cars.example") == 1
    assert (shown(empty.get("/cars")).count(" km"), no_training) == (2, ["retrain"])


def test_a_dropped_file_asks_for_what_it_does_not_say(empty, no_training):
    rows = "".join("{name};{year};{mileage};{price};9,999\n".format(**car) for car in CARS)
    preview = empty.post("/add", files={"files": ("../cars.csv", "title;year;km;offer;price\n" + rows)})
    assert "Say a little more" in shown(preview)
    corrected = TERMS | {"column:offer": "price", "column:price": "ignore"}
    assert "€9,450" in shown(empty.post(preview.url, data=corrected | {"do": "read"}))
    assert markets() == []
    assert "€9,450" in shown(empty.post(preview.url, data=corrected | {"do": "add"}))


def test_cars_in_another_currency_do_not_join_a_market(empty, no_training):
    empty.post(empty.post("/add", files={"files": ("a.html", results(CARS))}).url, data=TERMS | {"do": "add"})
    preview = empty.post("/add", files={"files": ("b.html", results(CARS, price="<p>£{price:,}</p>"))})
    assert 'value="home 2"' in preview.text
    assert "not EUR" in shown(empty.post(preview.url, data=TERMS | {"do": "add"}))
    assert "This starts a new market" in shown(empty.post(preview.url, data=TERMS | {"currency": "GBP"}))
    assert "not empty" in shown(empty.post("/sources/market/remove"))
    empty.post("/sources/imports/1/remove")
    assert "Start with the cars" in shown(empty.post("/sources/market/remove"))


def test_pasted_markup_is_neither_shown_as_markup_nor_stored(empty, no_training, cli):
    cars = [car | {"name": car["name"] + " &lt;b&gt;!"} for car in CARS]
    pasted = results(cars, price=PRICE + MARKUP + '<p class="seller">Secret Motors, 0171 2345678</p>')
    preview = empty.post("/add", data={"markup": pasted})
    for answer in (preview, empty.post(preview.url, data=TERMS | {"do": "add"})):
        assert "Zetec <b>!" in shown(answer)
        assert not re.search("alert|Secret|2345678|<b>", answer.text)
    assert not re.search(
        "alert|Secret|article", json.dumps(cli("export", "listings", "--format", "json").json)
    )


@pytest.mark.parametrize(
    ("form", "status", "said"),
    [
        ({"text": "Dear all, the meeting is at ten."}, 400, "no cars"),
        ({"text": "https://cars.example/cars"}, 400, "That is the page's address"),
        ({"text": "x" * 10_000_001}, 400, "limit of 10 MB"),
        ({"text": "x" * 22_000_000}, 413, "limit of 20 MB"),
        ({"url": "file:///cars.html"}, 400, "not a web address"),
    ],
    ids=["no cars", "an address", "a large page", "a large form", "no address"],
)
def test_what_cannot_be_read_gets_its_reason(empty, form, status, said):
    answer = empty.post("/add", data=form)
    assert (answer.status_code, said in shown(answer), markets()) == (status, True, [])


def test_an_address_is_fetched_only_from_a_public_host(empty, monkeypatch):
    real = socket.getaddrinfo
    with serve({"*": results(CARS)}) as private, serve({"/cars": redirect(private.url("/cars"))}) as allowed:
        port, answers = private.url("/").split("/")[2].rpartition(":")[2], []

        def stand_in(host, *rest, **more):
            """Only the check is ever told a public address, so that nothing connects to one."""
            if host != "cars.test":
                return real(host, *rest, **more)
            return real(answers.pop() if answers and rest[0] is None else "127.0.0.1", *rest, **more)

        monkeypatch.setattr(socket, "getaddrinfo", stand_in)
        monkeypatch.setattr("forecourt.crawling.transfer.getproxies", dict)
        monkeypatch.setenv("NO_PROXY", "*")
        monkeypatch.setenv("no_proxy", "*")
        for url in (private.url("/cars"), f"http://cars.test:{port}/cars"):
            assert "not public" in shown(empty.post("/add", data={"url": url}))
        # The name changes its answer between the check and the connection.
        answers.append("93.184.215.14")
        assert "not public" in shown(empty.post("/add", data={"url": f"http://cars.test:{port}/cars"}))
        monkeypatch.setenv("FORECOURT_WEB_PRIVATE_HOSTS", allowed.url("/").split("/")[2])
        assert "another host" in shown(empty.post("/add", data={"url": allowed.url("/cars")}))
        assert (answers, private.requests) == ([], [])


def pasted_from(site, cars):
    return {"markup": results(cars).replace("/ad/", f"https://{site}/ad/")}


def market_offered(preview):
    return LexborHTMLParser(preview.text).css_first("input[name=into]").attributes["value"]


def test_a_page_goes_to_the_market_of_its_site_and_a_new_site_to_a_new_one(empty, no_training):
    first = empty.post("/add", data=pasted_from("cars.example", FOCUSES[:10]))
    empty.post(first.url, data=TERMS | {"into": market_offered(first), "do": "add"})

    again = empty.post("/add", data=pasted_from("cars.example", FOCUSES[6:20]))
    assert market_offered(again) == "cars.example"
    assert "It knows 4 of them already" in shown(again)

    abroad = empty.post("/add", data=pasted_from("carros.example", FOCUSES[20:]))
    assert market_offered(abroad) == "carros.example"
    assert "This starts a new market" in shown(abroad)
    joined = empty.post(abroad.url, data=TERMS | {"into": "carros.example", "join": "cars.example"})
    assert "They join the cars of market cars.example, and will be priced alike" in shown(joined)
    empty.post(abroad.url, data=TERMS | {"into": market_offered(joined), "do": "add"})
    sites = forecourt.open_market().listings()["site"].value_counts().to_dict()
    assert sites == {"carros.example": 28, "cars.example": 10}


def test_an_error_keeps_the_pasted_text(empty):
    refused = empty.post("/add", data={"text": "Nothing <here> is a car"})
    assert refused.status_code == 400
    assert LexborHTMLParser(refused.text).css_first("textarea").text() == "Nothing <here> is a car"


def test_one_advert_in_an_empty_home_is_told_what_to_add(empty, no_training):
    preview = empty.post("/add", files={"files": ("one.csv", pd.DataFrame(FOCUSES[:1]).to_csv(index=False))})
    assert "add a whole page of its results" in shown(empty.post(preview.url, data=TERMS | {"do": "add"}))
    assert (no_training, unfinished_work()) == ([], ([], []))


@pytest.mark.slow
def test_a_blocked_crawl_says_so_until_it_has_been_read_in_full(empty, monkeypatch):
    first = results(FOCUSES[:24]).replace("<main>", '<main><p>48 results</p><a href="/cars?page=2">Next</a>')
    second = [Reply("Go away", 403)]
    with serve({"/cars": lambda asked: second[-1] if asked.query else first}) as site:
        monkeypatch.setenv("FORECOURT_WEB_PRIVATE_HOSTS", site.url("/").split("/")[2])
        preview = empty.post("/add", data={"url": site.url("/cars")})
        landed = once_done(empty, empty.post(preview.url, data=TERMS | {"do": "add"}))
        assert re.search(
            r"of the 24 cars that could be read .* was not read in full.* Try again", shown(landed)
        )
        assert "It was not read in full" in shown(empty.get("/schedule"))

        second.append(results(FOCUSES[24:]))
        landed = once_done(empty, empty.post("/sources/searches/1/read"))
    assert "of 48 cars have a verdict" in shown(landed)
    assert forecourt.open_market().models()["cars"].tolist() == [24, 48]
    assert "not read in full" not in shown(landed) + shown(empty.get("/schedule"))
