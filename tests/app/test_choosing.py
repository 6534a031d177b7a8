import numpy as np
import pandas as pd
import pytest

import forecourt
from forecourt.errors import ForecourtError
from forecourt_app.answers.watches import waiting_news
from tests.trained_market import on_offer, rated, show, typical_car

pytestmark = pytest.mark.usefixtures("trained_market")

BUDGET = 15_000
TOWNS = {
    "Midtown": "Tampere",
    "Northhaven": "Pirkkala",
    "Southmere": "Riihimäki",
    "Eastwick": "Ii",
    "Westfall": "Online Motors",
}


@pytest.fixture
def market(trained_market):
    return forecourt.open_market()


@pytest.fixture
def in_finland(towns_of_a_few_countries, trained_market):
    """New adverts, since a source whose known cars all moved overnight would be held."""
    adverts = on_offer()
    moved = adverts.assign(
        id=adverts["id"] + "f",
        mileage=adverts["mileage"] + 7_777,
        location=adverts["location"].map(TOWNS),
        url=None,
    )
    show(moved, origin="https://made-up.example/finland")
    return moved


def typed():
    car = typical_car()
    return {"make": car["make"], "model": car["model"], "year": int(car["year"]), "mileage": 81_234}


def test_each_models_figures_are_those_of_its_adverts_in_the_budget(market, cli):
    chosen, listings = market.choose(BUDGET), rated()
    offered = listings.query("status == 'live' and excluded.isna() and not is_double")
    by_family = offered[offered["price"].between(0.8 * BUDGET, BUDGET)].groupby("family")
    assert len(chosen) == by_family.ngroups > 3
    assert chosen["on_offer"].is_monotonic_decreasing
    for row in chosen.itertuples():
        cars = by_family.get_group(row.family)
        assert (row.on_offer, row.year) == (len(cars), np.floor(cars["year"].median()))
        assert (row.mileage, row.price) == pytest.approx(
            cars[["mileage", "price"]].median().tolist(), abs=0.5
        )
    first = chosen.iloc[0]
    assert 0.5 * first["price"] < first["value_3y"] < 0.9 * first["price"]
    assert first["yearly_loss"] == round((first["price"] - first["value_3y"]) / 3)
    best_deal = market.deals(model=first["family"], min_price=0.8 * BUDGET, max_price=BUDGET)["url"][0]
    assert first["best_adverts"].split()[0] == best_deal
    assert (
        cli("choose", "--budget", "15k", "--format", "csv").rows["family"].tolist()
        == chosen["family"].tolist()
    )
    assert all(
        word in cli("choose", "--budget", BUDGET).out for word in (first["family"], best_deal, "gearbox")
    )


def test_a_budget_that_is_too_small_or_far_too_large_gets_help(market):
    prices = on_offer()["price"]
    nothing = market.choose(100)
    assert nothing.empty
    assert f"the cheapest asks €{prices.min():,.0f}" in nothing.attrs["notes"][0]
    assert market.choose(10**7)["price"].min() >= 0.8 * prices.max() - 1
    with pytest.raises(ForecourtError, match="only one of the two"):
        market.choose(BUDGET, max_price=9_000)


def test_a_valuation_says_what_the_car_will_be_worth(market, cli):
    options = [word for name, value in typed().items() for word in (f"--{name}", value)]
    [usual], [far] = (
        cli("value", *options, *more, "--format", "json").json for more in ([], ["--per-year", "40k"])
    )
    assert usual["fair_price"] > usual["value_1y"] > usual["value_3y"] > far["value_3y"]
    assert usual["value_3y_low"] < usual["value_3y"] < usual["value_3y_high"]
    assert usual["value_3y_high"] / usual["value_3y_low"] > usual["high"] / usual["low"]
    assert far["later_values"][2] | {"value": far["value_3y"], "mileage": 201_234} == far["later_values"][2]
    assert market.shortlist([typed()], per_year=40_000)["yearly_loss"].item() == far["yearly_loss"]
    assert "distance a year" in cli("value", *options, "--per-year", "20", fails=True).err
    [cheap] = cli("value", *options, "--price", usual["good_from"], "--format", "json").json
    assert cheap["yearly_loss"] == round((usual["good_from"] - usual["value_3y"]) / 3)
    assert "At this price, it loses" in cli("value", *options, "--price", usual["good_from"]).out
    assert "At the fair price, it loses" in cli("value", *options, "--price", usual["great_from"] - 500).out
    [unknown] = cli("value", *options, "--model", "Unheard", "--format", "json").json
    assert (unknown["value_1y"], unknown["later_values"], unknown["plan"]) == (None, [], [])


def test_the_like_for_like_curve_falls_and_follows_the_medians(market):
    table = market.depreciation()
    assert (table.groupby("model")["like_for_like_price"].diff().dropna() < 0).all()
    assert np.log(table["like_for_like_price"] / table["median_price"]).abs().median() < 0.08


def test_a_seller_gets_a_quick_and_a_patient_plan_at_private_sellers_prices(market):
    plan, private = (
        market.plan(typed()),
        market.explain({n: str(v) for n, v in typed().items()} | {"seller": "private"}),
    )
    quick, patient = (plan[plan["pace"] == pace] for pace in ("quick", "patient"))
    assert f"€{private.answer.fair_price:,.0f}" in plan.attrs["notes"][0]
    assert private.answer.good_from <= quick["price"].iloc[0] < private.answer.fair_from
    assert private.answer.fair_price < patient["price"].iloc[0] < private.answer.high_from
    assert quick["median_days"].iloc[0] < patient["median_days"].iloc[0] <= patient["day"].iloc[1]
    assert patient["price"].is_monotonic_decreasing
    assert market.plan(typed() | {"seller": "dealer"})["price"].max() > plan["price"].max()
    assert market.plan(typed() | {"price": 500_000}).equals(plan)
    assert market.plan(typed() | {"model": "Unheard"}).empty


def test_a_shortlist_holds_an_advert_once_however_it_was_given(market):
    car = typical_car()
    facts = car[["make", "model", "year", "mileage", "price"]].to_dict()
    found = market.shortlist([car["id"], car["url"] + "?utm_source=x", facts, typed(), typed()])
    assert sorted(found.index) == [0, 3]
    assert "shown once" in found.attrs["notes"][0]


def test_near_finds_the_next_town_in_every_filter_and_watch(in_finland, market, cli):
    near = {"near": "tampere", "within": 30}
    deals = market.deals(**near)
    assert deals.groupby("location")["distance"].max().to_dict() == {"Pirkkala": 9, "Tampere": 0}
    unplaced = rated().query("status == 'live' and excluded.isna() and not is_double")
    unplaced = (~unplaced["location"].isin(["Tampere", "Pirkkala", "Riihimäki", "Ii"])).sum()
    assert f"{unplaced} adverts in this market could not be placed in any town." in deals.attrs["notes"]
    assert set(market.listings(near="Nokia", within="70 mi")["location"]) == {
        "Tampere",
        "Pirkkala",
        "Riihimäki",
    }
    assert market.choose(BUDGET, **near)["on_offer"].sum() < market.choose(BUDGET)["on_offer"].sum()
    assert set(market.deals(location="ii")["location"]) == {"Ii"}
    assert set(market.deals(location="riihi")["location"]) == {"Riihimäki"}
    assert "did you mean Tampere?" in cli("deals", "--near", "Tampre", fails=True).err
    assert "needs a town" in cli("deals", "--within", "5", fails=True).err

    assert "within 30 km of Tampere" in cli("watch", "add", "--near", "Tampere", "--within", 30).err
    # A town that no advert had when the watch began.
    new = in_finland.loc[[deals["id"][0].removesuffix("f")]]
    new = new.assign(id="new", location="Kangasala", mileage=new["mileage"] + 3_333)
    show(pd.concat([in_finland, new]), origin="https://made-up.example/finland")
    news = waiting_news(market).set_index("id")
    assert news.loc["new", ["change", "distance"]].tolist() == ["new good deal", pytest.approx(17, abs=2)]


def test_a_market_without_towns_says_so(towns_of_a_few_countries, cli):
    assert "name no towns" in cli("choose", "--budget", BUDGET, "--near", "Tampere", fails=True).err
