from concurrent.futures import ThreadPoolExecutor

from db.connection import transaction
from db.derivation import derive
from db.markets import create_market, get_market, update_market
from db.snapshots import store_snapshot
from db.tables import models
from forecourt_app.web import schemas
from tests.made_up import car, cars, shown
from tests.trained_market import NAME, on_offer, rated, show, typical_car
from tests.web.served import settled

PAGES = ("/", "/deals", "/stock", "/watches", "/market", "/health")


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
        store_snapshot(connection, market, shown(0, [*cars(range(3)), car(3, price=None, model=None)]))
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


def test_bad_values_get_a_helpful_page(web, typed):
    faults = {"year": "soon", "mileage": "-5", "price": "9" * 400, "panel_roof": "bent"}
    for name, text in faults.items():
        answer = web.get("/value", params=typed | {name: text})
        assert answer.status_code == 400
        assert f'value="{typed["model"]}"' in answer.text
        assert name in answer.text.partition('role="alert">')[2].partition("<")[0]
    odd = ["0", "1", "9" * 12, "1e999", "nan", "-", "%", "\0", "𝟗", "x" * 3000]
    asked = [("/value", typed, name) for name in ("model", "year", "mileage", "price", "url", "posted")]
    asked += [("/deals", {}, name) for name in ("page", "max_price", "location", "sort", "market")]
    for path, others, name in [*asked, ("/listing", {}, "id"), ("/api/listings", {}, "page")]:
        for text in odd:
            assert web.get(path, params=others | {name: text}).status_code < 500, (path, name, text)
    assert web.post("/events", data={"date": "2026-13-01", "text": "x"}).status_code == 422
    assert web.post("/events", data={"date": "2026-12-01", "text": "\0"}).status_code == 400
    assert web.post(f"/watches/{10**20}/stop").status_code == 400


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


def test_the_market_page_follows_an_import_that_leaves_the_date_alone(web):
    adverts = on_offer()
    before = len(rated().query("status == 'live' and excluded.isna()"))
    assert f"<dd>{before}</dd>" in settled(web, "/market")
    added = adverts.head(1).assign(id="late", mileage=adverts["mileage"].iloc[0] + 5_001)
    show(added, after=0, origin="https://made-up.example/other")
    assert f"<dd>{before + 1}</dd>" in settled(web, "/market")


def test_the_retrain_button_promotes_a_model_that_is_served_with_no_restart(web, typed, prefect_api):
    adverts = on_offer().query(f"model == {typed['model']!r}")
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
    assert web.get("/deals.csv").text == cli("deals", "--format=csv").out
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
