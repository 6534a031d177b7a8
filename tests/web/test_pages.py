import codecs
import io
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser

from db.connection import transaction
from db.derivation import derive
from db.markets import create_market, get_market, update_market
from db.sightings import store_snapshots
from db.tables import models
from forecourt.simulation.market import Scenario, simulate
from forecourt_app.web import schemas
from forecourt_app.web.jobs import Job, Jobs
from forecourt_app.web.pages import sources
from tests.made_up import car, cars, shown
from tests.trained_market import NAME, on_offer, rated, show, store_and_train, typical_car
from tests.web.served import settled

PAGES = ("/", "/deals", "/stock", "/watches", "/market", "/health")

HUGE, LONG = "9" * 12, "x" * 3_000
# A mathematical nine, which Python counts as a digit.
NINE = "𝟗"
NO_NUMBERS = ["nan", "-", "%"]
NUMBERS = ["0", "1", HUGE, "1e999", NINE]
ODD = [*NUMBERS, *NO_NUMBERS, LONG]
# The path, the parameter, its bad values, and the status and advice for each. {} stands for the value.
REFUSED = [
    *(
        ("/value", name, [LONG], 400, f"Give the {name} as plain text of up to 2,000 characters.")
        for name in ("model", "year", "mileage", "price", "posted")
    ),
    ("/value", "year", [*NUMBERS, *NO_NUMBERS], 400, "Give the year as a year like 2018, not '{}'."),
    ("/value", "mileage", ["1e999", *NO_NUMBERS], 400, "Give the mileage as a positive number, not '{}'."),
    ("/value", "price", ["0", "1e999", *NO_NUMBERS], 400, "Give the price as a positive number, not '{}'."),
    ("/value", "posted", NUMBERS, 400, "as a date like 2026-07-01, not '{}'."),
    ("/value", "url", ODD, 400, "is not a web address: give one that starts with https://"),
    ("/deals", "page", ["0", "1e999", NINE, *NO_NUMBERS, LONG], 422, "Check the value of page."),
    (
        "/deals",
        "max_price",
        ["1e999", *NO_NUMBERS],
        400,
        "Give the highest price as a positive number, not '{}'.",
    ),
    ("/deals", "max_price", [LONG], 400, "Give the highest price as plain text of up to 200 characters."),
    ("/deals", "location", ["-", "%"], 400, "Give the location as a name, not '{}'."),
    ("/deals", "location", [LONG], 400, "Give the location as plain text of up to 200 characters."),
    ("/deals", "sort", ODD, 422, "Check the value of sort. Input should be 'best', 'saving'"),
    ("/deals", "market", ODD, 404, f"as one of {NAME}."),
    ("/listing", "id", [*NUMBERS, *NO_NUMBERS], 404, "has no listing '{}': check the id and the market."),
    ("/listing", "id", [LONG], 404, f"has no listing '{LONG[:80]}': check the id and the market."),
    ("/api/listings", "page", [text for text in ODD if text != "1"], 422, "Check the value of `page`."),
]
# The path, the parameter, its odd values, and what the page says of each.
ANSWERED = [
    ("/value", "model", [*NUMBERS, *NO_NUMBERS], "No verdict: unknown model"),
    ("/value", "mileage", ["0", "1", HUGE, NINE], "No verdict: odd mileage"),
    ("/value", "price", ["1", NINE], "Suspiciously low"),
    ("/value", "price", [HUGE], "No verdict: check the price"),
    ("/value", "posted", NO_NUMBERS, "Worth about"),
    ("/deals", "page", [HUGE], "The last page is page"),
    ("/deals", "max_price", ["0", "1", NINE], "No deal matches. Widen the filters"),
    ("/deals", "max_price", [HUGE], "Page 1 of"),
    ("/deals", "location", [*NUMBERS, "nan"], "No listing here has the location '{}': the commonest are"),
]


def alert_of(answer):
    """The sentence in which a page, or the API, says what was wrong."""
    if answer.url.path.startswith("/api/"):
        return answer.json()["detail"]
    return LexborHTMLParser(answer.text).css_first("[role=alert]").text().strip()


def statuses(web):
    return [web.get(path).status_code for path in PAGES]


def test_every_page_says_what_is_missing_on_the_way_to_a_first_model(database, serve_site):
    web = serve_site()
    assert all("Paste a page of results" in web.get(path).text for path in PAGES)
    assert web.get("/api/markets").json() == []
    assert web.get("/api/listings").status_code == 404

    with transaction() as connection:
        market = create_market(connection, "new", "GBP", "mi")
    assert statuses(web) == [200, 400, 400, 200, 400, 200]
    assert "no listings yet" in web.get("/deals").text

    with transaction() as connection:
        store_snapshots(connection, market, [shown(0, [*cars(range(3)), car(3, price=None, model=None)])])
        derive(connection, "new")
    assert statuses(web) == [200, 409, 409, 200, 200, 200]
    assert "50,001 mi" in web.get("/listing?id=ad0").text
    assert web.get("/listing?id=ad3").status_code == 200


def test_every_page_states_the_date_and_labels_made_up_data(web, typed):
    with transaction() as connection:
        update_market(connection, get_market(connection, NAME), made_up=True)
    answers = [web.get(path) for path in (*PAGES, f"/listing?id={typical_car()['id']}")]
    for answer in (*answers, web.get("/value", params=typed)):
        assert answer.status_code == 200
        assert all(words in answer.text for words in ("30 Jun 2026", "days ago", "Made-up data"))


def test_a_refused_car_keeps_its_form_and_names_the_bad_fact(web, typed):
    faults = {"year": "soon", "mileage": "-5", "price": "9" * 400, "panel_roof": "bent"}
    for name, text in faults.items():
        answer = web.get("/value", params=typed | {name: text})
        assert answer.status_code == 400
        assert f'value="{typed["model"]}"' in answer.text
        assert name in alert_of(answer)


def test_bad_values_get_a_helpful_page(web, typed):
    for path, name, texts, status, advice in REFUSED:
        others = typed if path == "/value" else {}
        for text in texts:
            answer = web.get(path, params=others | {name: text})
            assert answer.status_code == status, (path, name, text)
            assert advice.format(text) in alert_of(answer)
        answer = web.get(path, params=others | {name: "\0"})
        assert (answer.status_code, alert_of(answer)) == (
            400,
            "The address holds a null character: take it out.",
        )

    for path, form, status, advice in [
        ("/events", {"date": "2026-13-01", "text": "x"}, 422, "Check the value of date"),
        ("/events", {"date": "2026-12-01", "text": "\0"}, 400, "Describe the event in one line"),
        (f"/watches/{10**20}/stop", {}, 400, f"has no watch {10**20}"),
    ]:
        answer = web.post(path, data=form)
        assert answer.status_code == status
        assert advice in alert_of(answer)


def test_odd_values_that_can_be_read_get_an_answer_that_says_what_came_of_them(web, typed):
    for path, name, texts, said in ANSWERED:
        for text in texts:
            answer = web.get(path, params=(typed if path == "/value" else {}) | {name: text})
            assert answer.status_code == 200, (path, name, text)
            assert said.format(text) in LexborHTMLParser(answer.text).css_first("main").text()


def test_a_misspelt_model_gets_a_suggestion_and_no_figure(web, typed):
    page = web.get("/value", params=typed | {"model": typed["model"] + "x", "price": 9_000}).text
    assert "No verdict: unknown model" in page
    assert f">{typed['make']} {typed['model']}</a>" in page
    assert page.count("€") == page.count("€9,000") == 1


def test_a_gone_advert_shows_its_cars_other_adverts_and_no_odds(web):
    listings = rated()
    again = listings.query("key != car and status == 'live'").iloc[0]
    first = listings[listings["key"] == again["car"]].iloc[0]
    page = web.get("/listing", params={"id": first["id"]}).text
    assert "advertised again" in page
    assert "Gone in" not in page
    story = web.get(f"/api/listings/{again['id']}").json()
    assert story["days_on_market"] == (again["last_seen"] - first["first_seen"]).days + 1
    assert [advert["id"] for advert in story["adverts"]][:: len(story["adverts"]) - 1] == [
        first["id"],
        again["id"],
    ]
    assert story["prices"][0] == {
        "id": first["id"],
        "date": f"{first['first_seen']:%F}",
        "price": first["first_price"],
    }


@pytest.mark.slow
def test_cars_that_the_last_look_did_not_show_are_counted_and_marked(web, cli):
    adverts = on_offer()
    stock = len(rated().query("status == 'live' and excluded.isna()"))
    assert "last seen" not in cli("deals").out
    show(adverts.head(1).assign(id="other", mileage=77_777), origin="https://made-up.example/other")
    assert f"did not show {stock} of them" in settled(web, "/market")
    assert "(last seen " in cli("deals").out


@pytest.mark.slow
def test_the_market_page_follows_an_import_that_leaves_the_date_alone(web):
    adverts = on_offer()
    before = len(rated().query("status == 'live' and excluded.isna()"))
    assert f"<dd>{before}</dd>" in settled(web, "/market")
    added = adverts.head(1).assign(id="late", mileage=adverts["mileage"].iloc[0] + 5_001)
    show(added, after=0, origin="https://made-up.example/other")
    assert f"<dd>{before + 1}</dd>" in settled(web, "/market")


def test_the_retrain_button_promotes_a_model_that_is_served_with_no_restart(
    database, prefect_api, serve_site
):
    # The button starts a whole retrain, so the market is a tiny one.
    tiny = simulate(Scenario(stock=80, days=1))
    store_and_train(tiny)
    web = serve_site()
    typed = {"make": "Fabula", "model": "Pebble", "year": 2020, "mileage": 81_234}
    adverts = tiny.snapshot(tiny.days[-1]).listings.query("model == 'Pebble'")
    dearer = adverts.assign(
        id="b" + adverts["id"], url=None, price=1.3 * adverts["price"], mileage=adverts["mileage"] + 7_001
    )
    show(dearer, origin="https://made-up.example/other")
    with transaction() as connection:
        # An outdated champion does not defend its place.
        connection.execute(models.update().values(outdated=True))
    before = web.get("/api/value", params=typed).json()
    assert [web.post("/retrain").status_code for _ in range(2)] == [303, 303]
    assert "wait for it to end" in web.post("/market/report").text
    page = settled(web, "/health")
    assert "Version 2 is promoted" in page
    assert "is done" in page
    after = web.get("/api/value", params=typed).json()
    assert after["fair_price"] != before["fair_price"]
    assert after["effects"] != before["effects"]


def test_the_api_gives_what_the_commands_give(web, typed, cli):
    options = [f"--{name}={value}" for name, value in typed.items()]
    [valued] = cli("value", *options, "--price=9000", "--format=json").json
    assert valued.items() <= web.get("/api/value", params=typed | {"price": 9000}).json().items()
    deals = web.get("/api/deals", params={"limit": 5, "page": 2}).json()
    assert deals["listings"] == cli("deals", "--limit=5", "--page=2", "--format=json").json
    printed, downloaded = cli("deals", "--format=csv").out.splitlines(), web.get("/deals.csv").content
    # The command also lists the suspiciously low ones, which have a tab and a file of their own.
    low = web.get("/deals.csv", params={"suspicious": True}).text.splitlines()[1:]
    assert downloaded.startswith(codecs.BOM_UTF8)
    assert len(low) > 0
    assert downloaded.decode("utf-8-sig").splitlines() + low == printed
    gone = web.get("/api/listings", params={"status": "gone", "limit": 3}).json()
    assert (gone["total"], len(gone["listings"])) == ((rated()["status"] == "gone").sum(), 3)


def test_the_api_answers_in_the_shapes_that_it_publishes(web, typed):
    schemas.Valuation.model_validate(web.get("/api/value", params=typed).json())
    schemas.Listings.model_validate(web.get("/api/listings").json())
    schemas.History.model_validate(web.get(f"/api/listings/{typical_car()['id']}").json())
    assert all(path in web.get("/api").text for path in web.get("/openapi.json").json()["paths"])


def test_eight_visitors_at_once_get_the_same_answer(web, typed):
    with ThreadPoolExecutor(8) as visitors:
        answers = list(visitors.map(lambda _: web.get("/value", params=typed), range(8)))
    assert {(answer.status_code, answer.text) for answer in answers} == {(200, answers[0].text)}


def test_a_kept_page_gives_way_as_soon_as_the_market_changes(web):
    def best_deal():
        link = LexborHTMLParser(web.get("/deals").text).css_first("main a[href^='/listing']")
        return httpx.URL(link.attributes["href"]).params["id"]

    best, adverts = best_deal(), on_offer().copy()
    assert best_deal() == best
    adverts.loc[best, "price"] *= 2
    show(adverts)
    assert best_deal() != best


def test_a_stock_download_is_the_table_that_the_page_showed(web):
    stock = on_offer().head(3)[["make", "model", "year", "mileage", "price"]].assign(note="=1+1")
    page = web.post("/stock", files={"file": ("stock.csv", stock.to_csv(index=False))}).text
    table = LexborHTMLParser(page).css_first("input[name=table]").attributes["value"]
    rows = pd.read_csv(io.StringIO(web.post("/stock.csv", data={"table": table}).text))
    assert sorted(rows["price"]) == sorted(stock["price"])
    assert rows["suggested_price"].notna().all()
    assert set(rows["note"]) == {"'=1+1"}
    for broken in ("", table[:-9], '{"columns": ["a"], "rows": [[1, 2]], "notes": []}'):
        refused = web.post("/stock.xlsx", data={"table": broken})
        assert (refused.status_code, alert_of(refused)) == (
            400,
            "The page did not send its table: upload the list again.",
        )


def test_a_download_takes_any_column_name_and_any_number(web):
    table = '{"columns": ["self", "vast"], "rows": [["12", 1%s]], "notes": []}'
    assert web.post("/stock.xlsx", data={"table": table % ("0" * 30)}).content.startswith(b"PK")
    assert web.post("/stock.csv", data={"table": table % ("0" * 400)}).status_code == 400


def test_a_job_that_ends_while_its_page_is_made_leaves_a_page_that_reloads(web, monkeypatch):
    states, read_cars = ["running"], sources.cars_given

    def end_the_job(*arguments):
        states.append("done")
        return read_cars(*arguments)

    monkeypatch.setattr(Jobs, "of", lambda jobs, market: Job("crawl", NAME, state=states[-1]))
    monkeypatch.setattr(sources, "cars_given", end_the_job)
    answer = web.get("/cars")
    assert answer.status_code == 200
    assert "Refresh" in answer.headers
