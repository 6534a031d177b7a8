import pytest

import forecourt
from tests.trained_market import rated, typical_car

pytestmark = pytest.mark.usefixtures("trained_market")


@pytest.fixture
def car(trained_market):
    make, model, year = typical_car()[["make", "model", "year"]]
    return ("--make", make, "--model", model, "--year", int(year), "--mileage", 81_234)


def test_the_most_to_pay_is_the_list_price_less_the_margin_and_the_costs(cli, car):
    [told] = cli("trade-in", *car, "--margin", "1,200", "--preparation", 300, "--format", "json").json
    [listed] = cli("value", *car, "--price", told["list_price"], "--format", "json").json
    assert listed["rating"] == "fair"
    assert told["expected_days"] == listed["median_days_left"]
    paid = [told[name] for name in ("pay_low", "most_to_pay", "pay_high")]
    assert paid == [price - 1_500 for price in (listed["low"], told["list_price"], listed["high"])]

    [held] = cli("trade-in", *car, "--margin", "12,5%", "--holding-cost", 10, "--format", "json").json
    assert held["margin"] == round(0.125 * held["list_price"])
    assert 10 * held["expected_days"] < held["holding_cost"] < 20 * held["expected_days"]
    assert held["most_to_pay"] == held["list_price"] - held["margin"] - held["holding_cost"]
    assert "Pay at most" in cli("trade-in", *car).out


def test_the_owners_old_advert_does_not_slow_the_dealers_new_one():
    market, oldest = forecourt.open_market(), rated().query("rating == 'fair'").nsmallest(1, "first_seen")
    facts = oldest[["id", "make", "model", "year", "mileage"]]
    own, dated = (market.trade_in(cars).iloc[0] for cars in (facts, facts.assign(days_in_stock=90)))
    assert own["own_advert"] == oldest["key"].item()
    assert own["fair_price"] == oldest["fair_price"].item()
    assert own["expected_days"] == dated["expected_days"] > 0


def test_no_figure_is_given_without_a_verdict_or_past_what_the_car_can_ask(cli, car):
    shown = cli("trade-in", *car, "--model", f"{car[3]}x").out
    assert "unknown model" in shown
    assert f"Did you mean {car[1]} {car[3]}" in shown
    assert "€" not in shown
    [told] = cli("trade-in", *car, "--preparation", 500_000, "--format", "json").json
    assert told["most_to_pay"] == told["pay_high"] == 0
    assert "take all" in told["reason"]


@pytest.mark.parametrize("margin", ["0.1", "12", "150%", "lots", "-5", "$500", "nan%"])
def test_an_unclear_margin_is_refused(cli, car, margin):
    assert "margin" in cli("trade-in", *car, "--margin", margin, fails=True).err
