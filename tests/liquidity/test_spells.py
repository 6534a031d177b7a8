import numpy as np
import pandas as pd

from forecourt.liquidity.expiry import ExitsByAge
from forecourt.liquidity.spells import spells
from forecourt.listings.snapshot import Kind
from tests.history.in_memory import derive_history
from tests.made_up import car, cars, day, shown

STOCK = cars(range(100, 130))


def spells_by_id(snapshots):
    history = derive_history(snapshots)
    return spells(history).cars.join(history.listings["id"]).set_index("id")


def days_with(extra, days=range(10)):
    """`extra` pairs each advert with the days on which it is shown."""
    return [shown(n, STOCK + [advert for advert, on in extra if n in on]) for n in days]


def test_an_exit_ends_a_spell_and_a_live_listing_is_censored():
    found = spells_by_id(days_with([(car(1), range(2, 5)), (car(2), range(3, 10))]))
    assert found.loc["ad1", ["start_known", "entry", "duration", "gone"]].tolist() == [True, 0, 3, True]
    assert found.loc["ad2", ["start_known", "duration", "gone"]].tolist() == [True, 4, False]
    assert not found.loc["ad100", "start_known"]


def test_days_whose_exits_are_not_yet_confirmed_count_for_nobody():
    found = spells_by_id(days_with([(car(1), range(1, 8)), (car(2), range(1, 10)), (car(3), range(1, 7))]))
    assert found.loc[["ad1", "ad2", "ad3"], "duration"].tolist() == [6, 6, 6]
    assert found.loc[["ad1", "ad2", "ad3"], "gone"].tolist() == [False, False, True]


def test_a_posting_date_gives_delayed_entry_but_a_renewal_date_does_not():
    found = spells_by_id(days_with([(car(1, posted=day(-20)), range(4)), (car(2, posted=day(3)), range(5))]))
    assert found.loc["ad1", ["start_known", "entry", "duration"]].tolist() == [True, 20, 24]
    assert not found.loc["ad2", "start_known"]


def test_a_repost_continues_its_car():
    found = spells_by_id(days_with([(car(1), range(1, 3)), (car(1, id="again"), range(4, 6))]))
    assert "ad1" not in found.index
    assert found.loc["again", ["duration", "gone"]].tolist() == [5, True]


def test_exits_during_an_outage_are_spread_over_it():
    found = spells_by_id(days_with([(car(n), range(3)) for n in range(8)], [0, 1, 2, 12, 13, 14]))
    durations = found["duration"][found["gone"]]
    assert len(durations) == 8
    assert durations.between(3, 12).all()
    assert durations.nunique() >= 6


def test_a_narrowed_search_censors_its_listings():
    found = spells_by_id([shown(n, STOCK if n < 4 else STOCK[:10]) for n in range(14)])
    assert not found["gone"].any()
    assert found.loc["ad129", "duration"] == 3


def test_time_between_a_sample_and_the_first_crawl_is_not_survival():
    found = spells_by_id([shown(-40, STOCK, kind=Kind.SAMPLE), *days_with([])])
    assert (found["duration"] == 7).all()


def test_a_fixed_expiry_is_found_and_is_not_demand(expiring, patchy):
    found = spells(expiring.history)
    assert found.expiry_ages == (21,)
    truth = expiring.truth.loc[found.cars.index]
    went = (truth["car_exit"] == truth["end"]) & (truth["end"] <= pd.Timestamp(expiring.market.days[-3]))
    assert abs(found.cars["gone"].sum() / went.sum() - 1) < 0.05
    assert spells(patchy.history).expiry_ages == ()


def test_a_batch_that_comes_and_goes_together_is_no_expiry():
    random = np.random.default_rng(0)
    start = np.append(random.integers(0, 50, 500), np.full(200, 10)).astype(float)
    end = start + np.append(random.geometric(0.04, 500), np.full(200, 20))
    assert ExitsByAge(start, start, end, np.ones(700, dtype=bool)).spikes() == ()
