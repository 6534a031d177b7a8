import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecourt.listings.normalise import normalise
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, simulate


def last_listings(market):
    return market.snapshot(market.days[-1]).listings


def test_a_seed_always_gives_the_same_market_and_another_seed_does_not():
    first, again, other = (last_listings(simulate(Scenario(seed=seed))) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


def test_snapshots_are_already_normalised_and_say_that_they_are_made_up():
    listings = last_listings(simulate(Scenario(shows_posted=True)))
    pd.testing.assert_frame_equal(listings, normalise(listings, CURRENCY, UNIT))
    assert listings["title"].str.contains("made up").all()


def test_the_stock_is_steady_from_the_first_day():
    market = simulate(Scenario(stock=3_000))
    counts = [len(market.snapshot(day).listings) for day in market.days[::20]]
    assert counts == pytest.approx([3_000] * len(counts), rel=0.1)


def test_an_outage_has_no_snapshots_and_missed_sightings_thin_the_rest():
    whole = Scenario(stock=2_000, days=10)
    patchy = simulate(replace(whole, outage=range(3, 6), missed_share=0.1))
    assert [(snapshot.day - whole.first_day).days for snapshot in patchy.snapshots()] == [0, 1, 2, 6, 7, 8, 9]
    assert len(last_listings(patchy)) / len(last_listings(simulate(whole))) == pytest.approx(0.9, abs=0.02)


def test_a_shock_moves_new_adverts_at_once_and_standing_ones_slowly():
    market = simulate(Scenario(stock=10_000, days=12, shock_day=10, shock_size=0.2, shows_posted=True))
    listings = last_listings(market)
    ratio = listings["price"] / market.truth.fair_price(listings, market.days[-1])
    is_new = listings["posted"] >= pd.Timestamp(market.days[10])
    assert ratio[is_new].median() == pytest.approx(1, abs=0.02)
    assert ratio[~is_new].median() < 0.9
    assert market.truth.level.iloc[-1] == pytest.approx(1.2)


def test_dear_cars_stay_longer():
    market = simulate(Scenario(stock=20_000, days=2, repost_share=0))
    adverts = last_listings(market).set_index("id").join(market.truth.adverts)
    new = adverts[adverts["start"] == pd.Timestamp(market.days[-1])]
    days = (new["car_exit"] - new["car_start"]).dt.days
    dear = new["price"] > new["first_fair_price"]
    assert days[dear].mean() > 1.3 * days[~dear].mean()


def test_a_repost_follows_its_first_advert_and_twins_are_different_cars():
    adverts = simulate(Scenario(stock=1_000, repost_share=0.3, fleet_share=0.2)).truth.adverts
    pairs = adverts[adverts["is_repost"]].merge(adverts[~adverts["is_repost"]], on="car", suffixes=("", "_0"))
    assert len(pairs) > 100
    assert (pairs["start"] - pairs["end_0"]).dt.days.between(0, 3).all()
    assert adverts[adverts["fleet"] >= 0].groupby("fleet")["car"].nunique().max() == 4


def test_no_advert_outlives_its_expiry():
    adverts = simulate(Scenario(expiry_days=14)).truth.adverts
    assert np.max((adverts["end"] - adverts["start"]).dt.days) == 14
    assert (adverts["car_exit"] > adverts["end"]).mean() > 0.3


def test_a_day_outside_the_scenario_is_refused():
    market = simulate(Scenario(days=3))
    with pytest.raises(ValueError, match="not one of the simulated days"):
        market.snapshot(market.days[-1] + dt.timedelta(days=1))
