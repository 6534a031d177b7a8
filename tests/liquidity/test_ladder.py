import numpy as np
import pandas as pd
import pytest

from forecourt.liquidity.ladder import NO_VALUE, TOO_FAST, TOO_SLOW, price_for_days, price_ladder


def suggest(watched, cars, days):
    return price_for_days(watched.model, cars, watched.context, watched.today, days)


def test_the_ladder_slows_with_the_price_as_the_true_market_does(patchy):
    car = patchy.live.iloc[[-1]]
    ladder = price_ladder(patchy.model, car, patchy.context, patchy.today).set_index("price_to_value")
    assert ladder["gone_14d"].is_monotonic_decreasing
    slowing = np.log(ladder["median_days_left"][1.1] / ladder["median_days_left"][0.9]) / np.log(1.1 / 0.9)
    assert slowing == pytest.approx(-patchy.market.truth.price_effect, rel=0.25)
    at_rung = patchy.odds(car.assign(price=ladder["price"][1.05])).iloc[0]
    assert at_rung.tolist() == ladder.loc[1.05, at_rung.index].tolist()


def test_there_is_no_ladder_without_odds_or_a_fair_price(patchy, newborn):
    for watched, fair in ((newborn, 9_000), (patchy, np.nan)):
        car = watched.live.iloc[[0]].assign(fair_price=fair)
        assert price_ladder(watched.model, car, watched.context, watched.today).empty


def test_a_suggested_price_has_the_target_median(patchy):
    suggested = suggest(patchy, patchy.live, 18).dropna(subset="suggested_price")
    assert len(suggested) > 0.9 * len(patchy.live)
    assert suggested["reason"].isna().all()
    odds = patchy.odds(patchy.live.loc[suggested.index].assign(price=suggested["suggested_price"]))
    assert odds["median_days_left"].between(16.5, 18).all()


@pytest.mark.parametrize(
    ("days", "fair", "reason"), [(2, 9e3, TOO_FAST), (60, 9e3, TOO_SLOW), (18, np.nan, NO_VALUE)]
)
def test_a_target_outside_the_data_gets_a_reason_and_no_price(patchy, days, fair, reason):
    car = pd.DataFrame([{"make": "Fabula", "model": "Pebble", "year": 2020, "fair_price": fair}])
    [answer] = suggest(patchy, car, days).itertuples()
    assert np.isnan(answer.suggested_price)
    assert answer.reason == reason


def test_a_target_beyond_the_history_says_how_many_days_are_wanting(young):
    assert suggest(young, young.live, 30)["reason"].str.contains("21 more days").all()
