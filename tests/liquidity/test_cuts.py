import pytest

from forecourt.liquidity.cut_effect import CutEffect, learn_cut_effect
from forecourt.liquidity.hazard import HazardModel
from forecourt.liquidity.landmarks import Past
from forecourt.liquidity.spells import observation_window
from forecourt.simulation.market import Scenario, simulate
from tests.history.in_memory import derive_history
from tests.liquidity.conftest import window


@pytest.mark.slow
def test_the_chance_of_a_cut_is_calibrated_on_later_days():
    errors = window(stock=1_500, days=34).model.errors
    assert errors["cut_predicted_14d"] == pytest.approx(errors["cut_share_14d"], abs=0.03)


def test_a_cut_and_an_exit_before_it_agree_with_each_other_and_with_the_odds(expiring):
    odds = expiring.odds(expiring.live)
    assert odds.eval("0 < gone_first_14d <= gone_14d and cut_14d + gone_first_14d <= 1.0001").all()
    assert odds.eval("gone_14d - gone_first_14d <= cut_14d + 0.0001").all()
    stored = HazardModel.from_bytes(expiring.model.to_bytes())
    assert expiring.odds(expiring.live, stored).equals(odds)


def test_the_depths_are_those_that_sellers_cut_by(expiring):
    outlook = expiring.outlook(expiring.live)
    usual, deep = outlook.usual_cut, outlook.deep_cut
    assert ((usual > 0.02) & (usual < deep) & (deep < 0.07)).all()


def test_a_car_without_a_price_or_a_history_under_two_weeks_has_no_chance_of_a_cut(expiring, young):
    assert expiring.odds(expiring.live.assign(price=None))["cut_14d"].isna().all()
    assert young.odds(young.live)["cut_14d"].isna().all()
    assert "5 more days" in young.model.why_no_cuts(young.context)


@pytest.mark.parametrize("true_slope", [pytest.param(-1.5, marks=pytest.mark.slow), -8])
def test_the_effect_of_a_cut_is_found_within_its_interval(true_slope):
    market = simulate(Scenario(stock=3_000, days=70, price_effect=true_slope))
    history = derive_history(market.snapshots())
    fair = market.truth.adverts["fair_price"][history.listings["id"]].set_axis(history.listings.index)
    effect = learn_cut_effect(Past(history, fair, observation_window(history.listings, history.looked_days)))
    assert effect.interval[0] < true_slope < effect.interval[1]
    assert abs(effect.slope - true_slope) < abs(CutEffect().slope - true_slope)
    assert "no experiment" in str(effect)


def test_a_market_that_cannot_tell_keeps_the_prior(newborn):
    assert newborn.model.cut_effect == CutEffect()
    assert "23% faster (90% interval: 4% to 45%)" in str(CutEffect())
