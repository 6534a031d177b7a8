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


def test_a_stock_list_gets_the_changes_of_each_cars_few_rivals_and_not_its_own():
    market = forecourt.open_market()
    everything = market.changes()
    own = everything.query("change == 'cut' and status == 'live'").drop_duplicates("id").head(12)
    stock = own[["id", "make", "model", "year", "mileage"]]
    found = market.changes(stock=stock)
    assert events(found) < events(everything[~everything["id"].isin(own["id"])])
    assert {"cut", "new", "gone"} <= set(found["change"])
    assert found.groupby("your_id")["id"].nunique().max() <= 5
    assert (found["model"] == found["your_id"].map(own.set_index("id")["model"])).all()
    assert found["your_id"].ne(found["your_id"].shift()).sum() == found["your_id"].nunique()
    assert events(market.changes(stock=stock, min_year=2020)) == events(found[found["year"] >= 2020])


def test_a_date_that_is_unclear_or_to_come_is_refused(cli):
    assert "2026-07-01" in cli("changes", "--since", "1/7/26", fails=True).err
    assert f"newest day is {LAST_DAY}" in cli("changes", "--since", TOMORROW, fails=True).err
    assert "did you mean" in cli("changes", "--fuel", "disel").err
