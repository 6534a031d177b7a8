import numpy as np
import pandas as pd
import pytest

from forecourt.liquidity.hazard import ODDS_COLUMNS
from forecourt.liquidity.ladder import price_ladder


def ladder_of(watched, car):
    return pd.DataFrame(price_ladder(watched.model, watched.outlook(car).forecast, car["fair_price"].item()))


def test_the_ladder_slows_with_the_price_as_the_true_market_does(patchy):
    car = patchy.live.iloc[[-1]]
    ladder = ladder_of(patchy, car).set_index("price_to_value")
    assert ladder["gone_14d"].is_monotonic_decreasing
    slowing = np.log(ladder["median_days_left"][1.1] / ladder["median_days_left"][0.9]) / np.log(1.1 / 0.9)
    assert slowing == pytest.approx(-patchy.market.truth.price_effect, rel=0.25)
    at_rung = patchy.odds(car.assign(price=ladder["price"][1.05])).iloc[0][list(ODDS_COLUMNS)]
    assert at_rung.tolist() == ladder.loc[1.05, at_rung.index].tolist()


def test_there_is_no_ladder_without_odds_or_a_fair_price(patchy, newborn):
    for watched, fair in ((newborn, 9_000), (patchy, np.nan)):
        car = watched.live.iloc[[0]].assign(fair_price=fair)
        assert ladder_of(watched, car).empty
