import zipfile

import pandas as pd
import pytest

import forecourt
from db.connection import reading
from db.markets import get_market
from db.tables import metadata
from forecourt.errors import ForecourtError
from tasks.alerts import send_notices
from tasks.stock import review_kept_stock
from tests.operation.inbox import open_inbox
from tests.trained_market import NAME, on_offer, rated, show

pytestmark = pytest.mark.usefixtures("trained_market")

SECRET_COST = 4_321.0
FACTS = ["make", "model", "trim", "year", "mileage", "fuel", "gearbox", "price"]


@pytest.fixture
def market(trained_market):
    return forecourt.open_market()


@pytest.fixture
def cars(trained_market):
    """Four old cars to cut, and two fresh ones to hold. They are labelled by their adverts' ids."""
    fair = rated().query("rating == 'fair' and status == 'live' and key == car and mileage % 100 > 0")
    fair = fair[(fair["price"] > 9_000) & (fair["price"] >= fair["fair_price"])]
    chosen = fair[FACTS].head(6).assign(cost=SECRET_COST, days_in_stock=[100] * 4 + [3] * 2)
    return chosen.assign(**{"stock no": [f"K{number}" for number in range(6)]})


@pytest.fixture
def morning(monkeypatch):
    """Runs the daily flow's steps, and gives the notices that they sent."""
    with open_inbox() as inbox:
        monkeypatch.setenv("FORECOURT_NOTIFY", inbox.url)

        def run():
            inbox.notices.clear()
            review_kept_stock.fn(NAME)
            with reading() as connection:
                send_notices.fn(get_market(connection, NAME))
            return [notice["message"] for notice in inbox.notices]

        yield run


def by_number(table):
    return table.set_index("stock_number").sort_index()


def test_a_kept_stock_gives_the_lists_advice_with_its_own_terms_and_grows_older(market, cars):
    once = market.stock(cars, days=20, holding_cost=15).sort_values("row")
    market.stock(cars, days=20, holding_cost=15, keep=True)
    kept = by_number(market.stock())
    for name in ("action", "suggested_price", "reason", "margin", "days_in_stock"):
        assert kept[name].tolist() == once[name].tolist()
    show(on_offer(), days=2)
    assert by_number(market.stock())["days_in_stock"].tolist() == [102] * 4 + [5] * 2
    with pytest.raises(ForecourtError, match="add --keep"):
        market.stock(days=5)


@pytest.mark.parametrize("has_numbers", [True, False])
def test_a_later_list_brings_arrivals_exits_and_new_prices(market, cars, has_numbers):
    cars = cars if has_numbers else cars.drop(columns="stock no")
    advised = market.stock(cars[:5], keep=True).sort_values("row")["suggested_price"].tolist()
    show(on_offer(), days=3)
    later = cars[1:].drop(columns=["cost", "days_in_stock"]).assign(mileage=cars["mileage"] + 40)
    later.loc[later.index[:2], "price"] = [advised[1], cars["price"].iloc[2] - 10]
    kept = market.stock(later, keep=True)
    assert kept.attrs["notes"][0].startswith(
        "The kept stock has 5 cars: 1 arrived, 1 left, and 2 changed price. Left: "
    )
    assert kept.sort_values("row")["days_in_stock"].tolist() == [103, 103, 103, 6, 0]
    assert kept["cost"].count() == 4
    advice = market.advice().head(4)
    assert advice["followed"].tolist() == [False, True, pd.NA, pd.NA]
    assert advice["days_to_leave"].fillna(-1).tolist() == [3, -1, -1, -1]
    assert advice["days_so_far"].fillna(-1).tolist() == [-1, 0, 3, 3]
    assert "no experiment" in market.advice().attrs["notes"][0]
    assert "1 arrived, 0 left" in market.stock(cars, keep=True).attrs["notes"][0]


def test_each_advice_is_told_once_and_a_quiet_day_sends_nothing(market, cars, morning):
    assert morning() == []
    advised = by_number(market.stock(cars, keep=True))["suggested_price"]
    [notice] = morning()
    assert notice.count(": cut from") == 4
    assert all(f"to €{price:,.0f}" in notice for price in advised[:4])
    assert morning() == []

    # One is repriced on the site alone, and another's advert leaves.
    adverts = on_offer().drop(cars.index[1])
    adverts.loc[cars.index[0], "price"] = advised["K0"]
    show(adverts)
    [notice] = morning()
    assert "To reprice" not in notice
    assert "Perhaps sold\n- K1, " in notice
    kept = by_number(market.stock())
    assert kept["action"].tolist()[:4] == ["hold", "ask", "cut", "cut"]
    assert kept["suggested_price"][["K0", "K2", "K3"]].equals(advised[["K0", "K2", "K3"]])
    assert by_number(market.advice())["followed"]["K0"]
    # The advert is back, and so is its cut, which is no news.
    show(pd.concat([adverts, on_offer().loc[[cars.index[1]]]]), days=9)
    assert by_number(market.stock())["action"]["K1"] == "cut"
    assert morning() == []


def test_a_mended_row_or_a_new_target_outdates_an_advice_and_a_token_cut_does_not(market, cars, morning):
    own = cars.head(1)
    advised = market.stock(own, keep=True)["suggested_price"].item()
    assert len(morning()) == 1
    assert market.stock(own.assign(price=own["price"] - 10), keep=True)["suggested_price"].item() == advised
    assert (morning(), len(market.advice())) == ([], 1)
    wrong = market.stock(own.assign(year=own["year"] - 5), keep=True)["suggested_price"].item()
    assert wrong < 0.9 * advised
    assert market.stock(own, keep=True)["suggested_price"].item() == advised
    assert market.stock(days=365, keep=True)["action"].item() == "hold"


def test_a_rival_that_undercuts_a_car_is_told_once(market, cars, morning):
    own = cars.tail(1)
    market.stock(own, keep=True)
    rival = on_offer().loc[own.index].assign(id="rival", url=None, colour="green", location="Westfall")
    rival = rival.assign(mileage=rival["mileage"] - 2_345, price=round(0.75 * own["price"].item(), -2))
    show(pd.concat([on_offer(), rival]))
    [notice] = morning()
    assert "Undercut\n- K5, " in notice
    assert f"now asks €{rival['price'].item():,.0f}" in notice
    assert morning() == []
    assert "rival" in set(market.changes(kept=True).query("your_id == 'K5'")["id"])


def tables_that_hold(figure):
    with reading() as connection:
        holds = "SELECT count(*) FROM {} t WHERE to_jsonb(t)::text ~ '[ €]{}[,}} ]'"
        return {
            name
            for name in metadata.tables
            if connection.exec_driver_sql(holds.format(name, figure)).scalar()
        }


def test_a_cost_is_only_in_the_kept_cars_and_their_backup_until_it_is_forgotten(
    market, cars, morning, cli, tmp_path
):
    before = tables_that_hold("4,?321")
    market.stock(cars, keep=True)
    morning()
    assert tables_that_hold("4,?321") - before == {"stock_cars"}
    assert "4321" not in cli("export", "advice").out
    cli("backup", tmp_path / "all.backup")
    assert b"4321" in zipfile.ZipFile(tmp_path / "all.backup").read("stock_cars")
    kept, advice = market.stock(), market.advice()

    assert "forgotten" in cli("stock", "--forget").err
    assert tables_that_hold("4,?321") == before
    assert "No stock is kept" in cli("stock", fails=True).err
    cli("restore", tmp_path / "all.backup", "--market", NAME, "--replace")
    assert market.stock().drop(columns="row").equals(kept.drop(columns="row"))
    assert market.advice().equals(advice)


def test_deals_with_a_margin_are_those_that_trade_in_would_pay_for(market, cli):
    costs = {"margin": 1_000, "preparation": 300, "holding_cost": 10}
    deals = market.deals(suspicious=False)
    most = market.trade_in(deals[["id", "make", "model", "year"]], **costs)["most_to_pay"]
    found = market.deals(suspicious=False, **costs)
    assert 0 < len(found) < len(deals)
    assert found["id"].tolist() == deals["id"][deals["price"] <= most].tolist()
    assert found["most_to_pay"].tolist() == most[deals["price"] <= most].tolist()
    assert (found["margin_left"] == 1_000 + found["most_to_pay"] - found["price"]).all()
    assert cli("deals", "--margin", "99%", "--format", "csv").rows.empty
