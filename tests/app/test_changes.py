import datetime as dt

import pandas as pd
import pytest

import forecourt
from tests.trained_market import LAST_DAY, on_offer, rated, show, typical_car

TOMORROW = LAST_DAY + dt.timedelta(days=1)

pytestmark = pytest.mark.usefixtures("trained_market")


def events(table):
    return set(zip(table["id"], table["change"], strict=True))


def test_each_kind_of_change_is_listed_once_and_nothing_else(cli):
    adverts, model = on_offer(), typical_car()["model"]
    cut, raised, leaves, reposted = adverts.query("model == @model and mileage % 100 > 0").index[:4]
    adverts.loc[[cut, raised], "price"] += [-300, 200]
    adverts.loc[reposted, ["id", "url"]] = ["again", None]
    new = adverts.loc[[cut]].assign(id="new", url=None, mileage=12_345)
    show(today := pd.concat([adverts.drop(leaves), new]))
    rows = cli("changes", "--since", TOMORROW, "--format", "csv").rows
    stays = {(cut, "cut"), (raised, "rise"), ("new", "new"), ("again", "re-post")}
    assert events(rows) == stays | {(leaves, "missing")}
    assert (rows["price"] - rows["was"]).dropna().tolist() == [-300, 200]

    show(today, days=2)
    market = forecourt.open_market()
    assert events(market.changes(TOMORROW, model=model)) == stays | {(leaves, "gone")}
    assert market.changes(TOMORROW + dt.timedelta(days=1)).empty
    assert "5 changes" in cli("changes", "--since", TOMORROW).err


def test_stock_that_was_there_at_the_first_look_is_not_new():
    listings, changes = rated(), forecourt.open_market().changes("2000-01-01")
    arrived = changes[changes["change"].isin(["new", "re-post"])]
    assert set(arrived["id"]) == set(listings["id"][listings["first_seen"] > listings["first_seen"].min()])
    assert changes["change"].isin(["cut", "rise"]).sum() == listings["price_changes"].sum()
    assert changes["date"].is_monotonic_decreasing


def test_a_stock_list_gets_its_rivals_changes_and_not_its_own():
    market = forecourt.open_market()
    everything = market.changes()
    own = everything.query("change == 'cut' and status == 'live'").head(1)
    [(model, year, id)] = own[["model", "year", "id"]].to_numpy()
    rivals = everything[(everything["model"] == model) & ((everything["year"] - year).abs() <= 1)]
    found = market.changes(stock=own[["id", "make", "model", "year", "mileage"]])
    its_adverts = rated()["id"][rated()["car"] == rated()["car"][id]]
    assert events(found) == events(rivals[~rivals["id"].isin(its_adverts)]) != set()


def test_a_date_that_is_unclear_or_to_come_is_refused(cli):
    assert "2026-07-01" in cli("changes", "--since", "1/7/26", fails=True).err
    assert f"newest day is {LAST_DAY}" in cli("changes", "--since", TOMORROW, fails=True).err
    assert "did you mean" in cli("changes", "--fuel", "disel").err
