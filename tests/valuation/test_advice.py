from math import nan

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forecourt.pricing.endings import Endings
from forecourt.pricing.rating import Rating
from forecourt.valuation.advice import Adviser, StockCar, Terms, usual_target
from forecourt.valuation.charges import Charge

ENDINGS = Endings.of(pd.Series([9_990, 8_490, 7_290, 12_990, 13_490, 14_900, 15_290, 16_690] * 3))


def car(price, fair=20_000, scatter=0.07, **facts):
    edges = {"great": -3.5, "low": -2, "good": -1.5, "fair": -0.6, "high": 0.6, "over": 1.5, "top": 2}
    at = {name: fair * (1 + scatter) ** place for name, place in edges.items()}
    rating = list(Rating)[sum(price >= at[name] for name in ("great", "good", "fair", "high", "over"))]
    days = facts.pop("days", 20)
    usual = {
        "cost": nan,
        "days_in_stock": days,
        "days_at_most": days,
        "days_to_buyer": 35,
        "dearer_rivals": 0,
    }
    usual |= dict.fromkeys(("was_cut", "just_cut", "just_raised"), False)
    bands = (at[name] for name in ("low", "top", "fair", "high", "over"))
    return StockCar(price, rating, fair, *bands, **(usual | facts))


def advise(car, days=30, slope=-4.0, share=0.002):
    return Adviser(Terms(days, Charge(share=share)), slope, ENDINGS, "EUR").advise(car)


@pytest.mark.parametrize(
    ("stocked", "action", "words"),
    [
        (car(19_600, days=5), "hold", "no cut is due before day 90"),
        (car(20_500, days=5), "hold", "no cut is due before day 60"),
        (car(19_600, days=nan), "hold", "in line with such cars"),
        (car(19_200, days=65), "hold", "4% under the fair €20,000"),
        (car(28_000, days=65), "cut", "cut less if it has something"),
        (car(21_900, days=40), "cut", "reached the target of 30 days"),
        (car(24_000, days=26), "cut", "low enough for day 30 too"),
        (car(22_200, days=12, just_cut=True), "hold", "give that time"),
        (car(21_900, days=40, just_cut=True), "hold", "give that time"),
        (car(21_900, days=2, days_to_buyer=nan), "hold", "only just come in"),
        (car(21_900, days=nan, days_to_buyer=nan), "cut", "cheaper cars of its kind"),
        (car(20_500, days=45, days_to_buyer=200), "cut", "costs less than the wait"),
        (car(21_900, days=40, cost=21_800), "hold", "below its cost of €21,800"),
        (car(21_900, days=70, cost=21_800), "cut", "below its cost"),
        (car(18_000, days=3), "raise", "can ask more"),
        (car(18_000, days=20), "hold", "a keen price"),
        (car(18_000, days=3, was_cut=True), "hold", "a keen price"),
        (car(18_000, days=nan), "hold", "days in stock would show"),
        (car(15_000, days=3, scatter=0.3), "hold", "a keen price"),
        (car(18_000, days=150, days_to_buyer=200), "hold", "consider selling it"),
        (car(17_000, days=50), "hold", "check the price"),
        (car(20_000, days=125, days_to_buyer=10), "cut", "price it to go, and consider selling it"),
        (car(20_000, days=125, just_cut=True, dearer_rivals=0.9, cost=25_000), "cut", "price it to go"),
        (car(19_500, days=125, just_cut=True), "hold", "give that time"),
        (car(28_000, dearer_rivals=0.4), "hold", "40% of its rivals ask as much"),
        (car(24_000, dearer_rivals=0.4), "cut", "into line"),
        (car(2_000, days=1), "hold", "check the price"),
    ],
)
def test_the_advice_is_what_an_owner_would_do(stocked, action, words):
    advice = advise(stocked)
    assert advice.action == action
    assert words in advice.reason


def test_a_cut_stops_at_the_cost():
    assert 21_300 <= advise(car(21_900, days=40, cost=21_300)).suggested_price <= 21_490


def test_a_cut_is_advised_only_where_it_draws_enough_buyers():
    slow = car(21_500, days=25, days_to_buyer=60)
    assert [advise(slow, slope=slope).action for slope in (-1.5, -8)] == ["hold", "cut"]


@settings(max_examples=500)
@given(
    fair=st.sampled_from([8.5, 640, 4_300, 21_000, 1_350_000]),
    ratio=st.floats(0.5, 1.8),
    scatter=st.floats(0.02, 0.4),
    days=st.integers(0, 300),
    target=st.sampled_from([1, 7, 30, 90]),
    wait=st.sampled_from([nan, 10, 40, 300]),
    slope=st.floats(-9, -0.5),
    cost=st.sampled_from([nan, 0.8, 1.0, 1.2]),
)
def test_advice_stays_in_range_moves_old_stock_and_is_not_reversed(
    fair, ratio, scatter, days, target, wait, slope, cost
):
    def on(price, later):
        stocked = car(price, fair, scatter, days=days + later, days_to_buyer=wait, cost=cost * fair)
        return stocked, advise(stocked, target, slope)

    stocked, (action, price, reason) = on(fair * ratio, 0)
    assert action == ("cut" if price < stocked.price else "raise" if price > stocked.price else "hold")
    assert ". " not in reason
    if action != "hold":
        assert stocked.low <= price < stocked.overpriced_from
        assert "the target" not in reason or days >= target
        assert ("its cost" in reason) == (action == "cut" and price < stocked.cost)
        assert {action, on(price, 1)[1].action} != {"cut", "raise"}
    if days >= 3 * target:
        assert price < stocked.fair_from
    if action == "raise":
        assert price < fair
        assert days <= 14


def test_the_usual_target_is_the_markets_turn_within_limits():
    assert [usual_target(days) for days in (nan, 12, 47, 400)] == [30, 30, 45, 90]


@pytest.mark.parametrize("days", [nan, 5, 35, 55, 65, 95, 200])
def test_the_first_price_of_a_car_without_one_needs_no_cut_that_day(days):
    adviser = Adviser(Terms(30), -4.0, ENDINGS, "EUR")
    price, reason = adviser.first_price(car(nan, days=days), usual=20_090)
    assert adviser.advise(car(price, days=days)).action == "hold"
    assert (price < 20_000) == ("less than most" in reason) == (days >= 55)
