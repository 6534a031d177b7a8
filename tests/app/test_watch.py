import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest
from apprise.plugins.custom_json import NotifyJSON

from db.connection import reading
from db.markets import get_market
from flows.review import review
from tasks.alerts import queue_digest, send_notices
from tests.trained_market import NAME, on_offer, show, typical_car

pytestmark = pytest.mark.usefixtures("trained_market")


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_up:
            self.server.messages.append(message["message"])
        self.send_response(200 if self.server.is_up else 500)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def inbox(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), _Receiver) as server:
        server.messages, server.is_up = [], True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("FORECOURT_NOTIFY", f"json://127.0.0.1:{server.server_port}/")
        yield server
        server.shutdown()


def alert(inbox):
    """The messages that the end of a daily run sends."""
    queue_digest.fn(NAME)
    with reading() as connection:
        market = get_market(connection, NAME)
    send_notices.fn(market)
    sent, inbox.messages = inbox.messages, []
    return sent


def with_bargain(adverts, like, **fields):
    price = round(0.9 * like["fair_price"])
    new = {"id": "new", "url": "https://made-up.example/advert/new", "mileage": like["mileage"] - 3_001}
    return pd.concat([adverts, adverts.loc[[like["id"]]].assign(**new, price=price, **fields)])


def test_a_listings_price_change_and_exit_are_each_told_once(cli, inbox):
    car, adverts = typical_car(), on_offer()
    cli("watch", "add", car["url"])
    assert alert(inbox) == []

    adverts.loc[car["id"], "price"] -= 300
    show(adverts)
    assert cli("watch", "news", "--format", "json").json[0]["was"] == car["price"]
    [message] = alert(inbox)
    assert f"€{car['price'] - 300:,.0f} (was €{car['price']:,.0f})" in message
    assert car["url"] in message
    assert alert(inbox) == []

    show(adverts.drop(car["id"]))
    assert alert(inbox) == []
    show(adverts.drop(car["id"]), days=2)
    [message] = alert(inbox)
    assert message.startswith("Gone\n")
    assert "sold" not in message
    assert alert(inbox) == []

    show(adverts)
    assert alert(inbox)[0].startswith("Back on the market\n")


def test_a_new_deal_that_two_watches_want_is_told_once_and_as_plain_text(cli, inbox):
    car = typical_car()
    cli("watch", "add", "--make", car["make"], "--model", car["model"])
    cli("watch", "add", "--min-year", int(car["year"]), "--max-year", int(car["year"]))
    assert alert(inbox) == []
    adverts = with_bargain(on_offer(), car, trim=f"{car['trim']} <b>@everyone</b>")
    show(adverts)
    [message] = alert(inbox)
    assert message.startswith("New good deals\n")
    assert message.count("/advert/new") == 1
    assert not {"<", "@"} & set(message)
    show(adverts)
    assert "/advert/new" not in "".join(alert(inbox))


def test_a_cut_that_brings_a_car_inside_a_watchs_limit_is_news(cli, inbox):
    car, adverts = typical_car(), on_offer()
    cli("watch", "add", "--make", car["make"], "--max-price", int(car["price"] - 50))
    adverts.loc[car["id"], "price"] -= 100
    show(adverts)
    assert f"€{car['price'] - 100:,.0f} (was €{car['price']:,.0f})" in alert(inbox)[0]
    assert alert(inbox) == []


def test_a_second_cut_on_one_day_is_told(cli, inbox):
    car, adverts = typical_car(), on_offer()
    cli("watch", "add", car["id"])
    for cut, after in ((0.95, 1), (0.85, 0)):
        adverts.loc[car["id"], "price"] = round(cut * car["price"])
        show(adverts, after=after)
        assert len(alert(inbox)) == 1


def test_a_slip_and_its_mending_are_no_news(cli, inbox):
    car, adverts = typical_car(), on_offer()
    cli("watch", "add", car["id"])
    for price in (299, car["price"]):
        adverts.loc[car["id"], "price"] = price
        show(adverts)
        assert alert(inbox) == []


def test_a_repost_is_neither_an_exit_nor_news(cli, inbox):
    car, adverts = typical_car(), on_offer()
    cli("watch", "add", car["id"])
    adverts.loc[car["id"], ["id", "url"]] = ["again", "https://made-up.example/advert/again"]
    show(adverts, days=4)
    assert alert(inbox) == []
    adverts.loc[car["id"], "price"] -= 200
    show(adverts)
    assert "/advert/again" in alert(inbox)[0]


def test_the_daily_review_sends_the_digest_and_tries_again_after_a_failure(cli, inbox, prefect_api):
    car, adverts = typical_car(), on_offer()
    cli("watch", "add", car["id"])
    adverts.loc[car["id"], "price"] -= 300
    show(adverts)
    day = (car["last_seen"] + pd.Timedelta(days=1)).date()
    inbox.is_up = False
    review(NAME, day)
    assert cli("watch", "news", "--format", "json").json == []
    inbox.is_up = True
    [message] = alert(inbox)
    assert car["url"] in message
    assert alert(inbox) == []


def test_news_waits_until_there_is_someone_to_tell(cli, request):
    car, adverts = typical_car(), on_offer()
    assert "FORECOURT_NOTIFY" in cli("watch", "add", car["id"]).err
    adverts.loc[car["id"], "price"] -= 300
    show(adverts)
    queue_digest.fn(NAME)
    assert len(alert(request.getfixturevalue("inbox"))) == 1


def test_watches_are_added_once_listed_and_removed(cli):
    for _ in range(2):
        cli("watch", "add", "--make", "vw", "--max-price", "15,000", "--anyway")
    [watch] = cli("watch", "list", "--format", "json").json
    assert watch["watching"] == "Volkswagen, up to €15,000"
    assert "has not seen" in cli("watch", "add", "https://made-up.example/advert/none", fails=True).err
    assert "no watch 99" in cli("watch", "remove", 99, fails=True).err
    cli("watch", "remove", watch["number"])
    assert cli("watch", "list", "--format", "json").json == []


def test_a_watch_that_can_match_nothing_is_not_saved(cli):
    make = typical_car()["make"]
    assert f"did you mean {make}?" in cli("watch", "add", "--make", f"{make}h", fails=True).err
    assert cli("watch", "list", "--format", "json").json == []
    assert "No car matches it today" in cli("watch", "add", "--make", make, "--max-price", 15).err


def test_a_preview_shows_the_cars_that_match_today_with_the_deals_first(cli):
    wanted = ("--model", model := typical_car()["model"], "--format", "csv")
    shown, deals = cli("watch", "preview", *wanted).rows, cli("deals", "--no-suspicious", *wanted).rows
    assert set(shown["id"]) == set(on_offer().query("model == @model")["id"])
    assert list(shown["id"][: len(deals)]) == list(deals["id"])
    assert cli("watch", "list", "--format", "json").json == []
    cli("watch", "add", "--model", model)
    assert cli("watch", "preview", 1, "--format", "csv").rows.equals(shown)


@pytest.mark.parametrize(("room", "fewest", "most"), [(160, 0, 0), (1_024, 2, 6), (4_096, 15, 30)])
def test_a_long_digest_is_one_message_with_the_best_cars_the_counts_and_where_the_rest_are(
    cli, inbox, monkeypatch, room, fewest, most
):
    monkeypatch.setattr(NotifyJSON, "body_maxlen", room)
    monkeypatch.setattr(NotifyJSON, "title_maxlen", 0)
    cli("watch", "add", "--min-year", 1990)
    adverts = on_offer()
    adverts.loc[adverts.index[::4], "price"] -= 300
    show(adverts)
    [message] = alert(inbox)
    whole = cli("watch", "told").out
    assert len(message) <= room < len(whole)
    assert message.splitlines()[0] == whole.splitlines()[0]
    assert f"See all: forecourt watch told --market {NAME}" in message
    told = re.findall(r"https://\S+", message)
    assert fewest <= len(told) <= most
    for section in whole.split("\n\n") if told else ():
        best = [url in told for url in re.findall(r"https://\S+", section)]
        assert best == sorted(best, reverse=True)
        assert all(best[:1])
