from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecourt.liquidity.context import market_context


def record(watched, chance, quickening=0.0):
    """As if every new advert had been given that chance of going within a week."""
    listings = watched.history.listings
    said = {"date": listings["first_seen"], "gone_7d": chance, "quickening": quickening}
    return pd.DataFrame(said)[listings["absent_before"].notna()]


def learnt(watched, forecasts):
    history = watched.history
    return market_context(history.listings, history.looked_days, history.today, forecasts).quickening


def test_odds_that_were_clearly_off_are_moved_and_the_usual_swings_are_not_followed(patchy):
    true_chance = 1 - 0.5 ** (7 / patchy.market.truth.median_days)
    assert learnt(patchy, record(patchy, 1.1 * true_chance)) == 0
    assert learnt(patchy, record(patchy, true_chance)[:0]) == 0
    assert learnt(patchy, record(patchy, true_chance / 2)) > 0.4
    assert learnt(patchy, record(patchy, true_chance * 2)) < -0.4


def test_a_correction_that_made_the_odds_right_is_kept(patchy):
    as_trained, doubled = 0.1, 1 - 0.9**2
    corrected = record(patchy, doubled, quickening=np.log(2))
    assert learnt(patchy, corrected) == pytest.approx(learnt(patchy, record(patchy, as_trained)))


def test_the_record_moves_every_cars_odds(patchy):
    quicker = patchy.odds(patchy.live, context=replace(patchy.context, quickening=0.5))["gone_7d"].dropna()
    assert (quicker > patchy.odds(patchy.live)["gone_7d"][quicker.index]).all()


def test_there_are_no_odds_at_prices_that_were_never_seen(patchy):
    cars = patchy.live.head(20)
    assert patchy.odds(cars.assign(price=cars["fair_price"]))[["gone_7d", "cut_14d"]].notna().all(axis=None)
    assert patchy.odds(cars.assign(price=2 * cars["fair_price"])).isna().all(axis=None)
