"""Offers and shortlists."""

import pytest

import forecourt
from tests.trained_market import on_offer, rated, typical_car

pytestmark = pytest.mark.usefixtures("trained_market")


def test_offers_lie_between_the_range_and_a_fair_asking_price():
    valued = forecourt.open_market().value(on_offer())
    offered = valued[valued["rating"].isin(["great", "good", "fair", "high", "overpriced"])]
    assert offered.eval("opening_offer <= walk_away <= price and walk_away < high_from").all()
    assert offered.eval("opening_offer >= great_from").all()
    assert offered.query("rating == 'fair'").eval("0.9 * price < opening_offer < price").all()
    assert offered.query("rating in ['great', 'good']").eval("walk_away == price").all()
    assert offered.query("price <= fair_price").eval("walk_away == price").all()
    waits = offered["offer_grounds"].str.startswith("Waiting may pay")
    assert waits.equals(offered.eval("cut_14d >= gone_first_14d and cut_14d >= 0.25"))
    assert valued.drop(offered.index)["walk_away"].isna().all()
    assert "no sale prices" in " ".join(valued.attrs["notes"])
    assert valued["cut_14d"].equals(rated()["cut_14d"][valued.index])


def test_an_advert_that_has_left_gets_no_offer(cli):
    [answer] = cli("value", rated().query("status == 'gone'")["id"].iloc[0], "--format", "json").json
    assert answer["fair_price"]
    assert answer["walk_away"] is answer["cut_14d"] is None


def test_a_shortlist_ranks_as_the_deals_do_and_gives_each_cars_own_answer(cli):
    best, next_best = cli("deals", "--limit", 2, "--format", "json").json
    car = typical_car()
    typed = f"{car['make']}, {car['model']}, {car['year']:.0f}, 81,234, {car['high']:,.0f}, fuel=petrol"
    entries = ["no car at all", typed, next_best["id"], best["url"]]
    rows = cli("value", *entries, "--format", "json").json
    assert [(row["rank"], row["given"]) for row in rows] == list(
        zip([1, 2, 3, None], entries[::-1], strict=True)
    )
    assert "make, model, year, mileage, price" in rows[3]["problem"]
    for row in rows[:3]:
        [alone] = cli("value", row["given"], "--format", "json").json
        names = ("price", "mileage", "fair_price", "rating", "cut_14d", "opening_offer", "walk_away")
        assert [row[name] for name in names] == [alone[name] for name in names]
    assert "Open at" in cli("value", *entries).out


def test_a_shortlist_refuses_options_and_a_long_list(cli):
    assert "each car's details" in cli("value", "1", "2", "--price", 9_000, fails=True).err
    assert "1 to 10 cars" in cli("value", *range(11), fails=True).err
