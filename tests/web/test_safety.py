import socket
import subprocess
import sys

import pytest
from selectolax.lexbor import LexborHTMLParser

from db.connection import transaction
from db.markets import get_market
from db.reports import store_report
from db.searches import add_search
from forecourt.crawling.search import Search
from forecourt.simulation.market import Scenario, simulate
from forecourt.simulation.site import serve as serve_market
from tests.loopback import serve
from tests.trained_market import NAME, on_offer, show, typical_car


def test_another_address_than_loopback_needs_a_password(cli):
    assert "FORECOURT_WEB_PASSWORD" in cli("web", "--host", "0.0.0.0", "--port", 0, fails=True).err


def test_a_taken_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is taken" in cli("web", "--port", port, fails=True).err


def test_the_site_imports_no_prefect():
    check = "import sys, forecourt_app.web.site; sys.exit('prefect' in sys.modules or 'tasks' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_password_guards_everything_but_the_health_check(trained_market, serve_site, monkeypatch):
    monkeypatch.setenv("FORECOURT_WEB_PASSWORD", "sésame:ouvre")
    web = serve_site()
    for path in ("/", "/api/markets", "/openapi.json", "/deals.csv"):
        refused = web.get(path, auth=("me", "wrong"))
        assert (refused.status_code, web.get(path).status_code) == (401, 401)
        assert NAME not in refused.text
        assert web.get(path, auth=("me", "sésame:ouvre"), headers={"Host": "cars.test"}).status_code == 200
    assert web.get("/", headers={"Authorization": "Basic !"}).status_code == 401
    assert web.get("/healthz").text == "ok"


def test_without_a_password_only_loopback_names_are_served(web):
    for host, status in {"localhost:1": 200, "[::1]:1": 200, "localhost.cars.test": 403, "[": 403}.items():
        assert web.get("/api/markets", headers={"Host": host}).status_code == status


def test_another_site_cannot_change_anything(web):
    foreign = [{"Origin": "http://cars.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
    for path in ("/watches", "/retrain", "/events", "/market/report", "/stock", "/add", "/value"):
        assert {web.post(path, headers=headers).status_code for headers in foreign} == {403}
    assert "Nothing yet" in web.get("/watches").text
    assert web.post("/watches", headers={"Origin": str(web.base_url).rstrip("/")}).status_code == 303


def test_an_advert_is_fetched_only_from_a_public_host_or_one_that_the_market_follows(web):
    elsewhere = simulate(Scenario(seed=7, stock=20, days=2))
    with serve({"*": "A car"}) as stranger, serve_market(elsewhere) as followed:
        with transaction() as connection:
            search = Search(followed.url, "schema-org", "EUR", "km", 0)
            add_search(connection, get_market(connection, NAME), search, "127.0.0.1", {})
        for path in ("/value", "/api/value"):
            refused = web.get(path, params={"url": stranger.url("/advert/1")})
            assert refused.status_code == 400
            assert "not public" in refused.text
        assert stranger.requests == []

        advert = elsewhere.snapshot(elsewhere.days[-1], origin=followed.url).listings.iloc[0]
        asked = {"url": advert["url"]}
        assert web.get("/value", params=asked, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 400
        assert web.get("/api/value", params=asked).json()["price"] == advert["price"]
        assert advert["model"] in web.get("/value", params=asked).text


def test_scraped_text_stays_text(web):
    car, adverts = typical_car(), on_offer()
    markup = '"><script>alert(1)</script><img src=x>'
    changes = {"title": f"=1+1 {markup}", "trim": markup, "location": markup, "id": f"a/../{markup}"}
    changes |= {"url": f"https://made-up.example/{markup}", "price": round(0.9 * car["fair_price"])}
    adverts.loc[car["id"], list(changes)] = list(changes.values())
    show(adverts)
    web.post("/watches", params={"id": changes["id"]})
    show(adverts.assign(price=adverts["price"] - 100))
    assert "Price changes" in web.get("/watches?preview=1").text
    listing = web.get("/listing", params={"id": changes["id"]})
    others = [web.get(path) for path in ("/", "/watches?preview=1")] + [
        web.get("/deals", params={"location": markup})
    ]
    for answer in (listing, *others):
        tree = LexborHTMLParser(answer.text)
        assert answer.status_code == 200
        assert markup in tree.text()
        assert [node.attributes["src"][:8] for node in tree.css("script, img")] == ["/static/"] * 2
        assert "script-src 'self';" in answer.headers["Content-Security-Policy"]
    assert "'=1+1" in web.get("/deals.csv").text


def test_a_stored_report_runs_in_a_sandbox(web):
    assert web.get("/reports/drift").status_code == 404
    with transaction() as connection:
        for kind in ("drift", "market"):
            store_report(connection, get_market(connection, NAME), kind, f"<p>{kind}</p>")
    for kind, linked_from in {"drift": "/health", "market": "/market"}.items():
        assert f"/reports/{kind}" in web.get(linked_from).text
        policy = web.get(f"/reports/{kind}").headers["Content-Security-Policy"]
        assert policy.startswith("sandbox allow-scripts allow-downloads; default-src 'none';")


@pytest.mark.parametrize(
    ("content", "status", "said"),
    [
        (b"x" * 6 * 2**20, 413, "limit of 5 MB"),
        (b"make,model\n" + b"Ford,Focus\n" * 2_001, 400, "up to 2,000 cars"),
        (b"", 400, "it is empty"),
        (b"PK\x03\x04 cut short", 400, "damaged"),
    ],
    ids=["too large", "too long", "empty", "damaged"],
)
def test_an_upload_that_cannot_be_used_is_refused_with_the_reason(web, content, status, said):
    answer = web.post("/stock", files={"file": ("../../stock.csv", content)})
    assert answer.status_code == status
    assert said in answer.text
