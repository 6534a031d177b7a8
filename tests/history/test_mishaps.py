"""A made-up market with each mishap of its source gives a history near the truth."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import mishaps
from forecourt.history.record import in_stock
from forecourt.listings.snapshot import Kind
from forecourt.simulation.market import Scenario, simulate
from tests.history.in_memory import derive_history, run_ledger

DAYS = 15
MISHAPS = {
    "renumbered": mishaps.renumbered(6),
    "clashing ids": mishaps.clashing_ids(70),
    "leases": mishaps.lease_rows(4),
    "branches": mishaps.at_branches(5, branches=3),
    "second site": mishaps.on_second_site(2, "other.example"),
    "sold badges": mishaps.left_standing(5, sold=True, stamped=False),
    "carried rows": mishaps.left_standing(5, sold=False, stamped=True),
    "weekly": mishaps.now_and_then(7),
    "a day in miles": lambda days: mishaps.rescaled(6, "mileage", 0.6214)(days[:7]) + days[7:],
    "days net of tax": lambda days: mishaps.rescaled(6, "price", 1 / 1.21)(days[:9]) + days[9:],
}


def with_truth(market, snapshots):
    history = derive_history(snapshots)
    listings = history.listings
    truth = market.truth.adverts.loc[listings["url"].str.rpartition("/")[2]].set_axis(listings.index)
    days_ago = (pd.Timestamp(history.today) - truth["end"]).dt.days
    return listings.assign(
        true_car=truth["car"], days_ago=days_ago, in_stock=in_stock(listings, history.today)
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", MISHAPS)
@settings(max_examples=2)
@given(seed=st.integers(1, 1_000), kind=st.sampled_from([Kind.SEARCH, Kind.FILE]))
def test_the_recovered_history_is_near_the_truth(name, seed, kind):
    market = simulate(Scenario(seed=seed, stock=150, days=DAYS, repost_share=0))
    clean = list(market.snapshots(kind=kind))
    listings = with_truth(market, MISHAPS[name](clean))
    cars = listings["true_car"].nunique()
    assert listings["car"].nunique() == pytest.approx(cars, rel=0.02)
    assert listings["in_stock"].sum() == pytest.approx(len(clean[-1].listings), rel=0.05)
    assert not (listings["status"] == "gone")[listings["days_ago"] < 0].any()
    assert (listings["status"] == "gone")[listings["days_ago"] >= 7].mean() > 0.85
    asked = pd.concat(day.listings for day in clean).groupby("url")["price"].nunique()
    assert (listings["price_changes"] < listings["url"].map(asked)).mean() > 0.99


@pytest.mark.slow
def test_a_source_that_misses_many_cars_needs_longer_absences():
    market = simulate(Scenario(stock=300, days=45, missed_share=0.4, repost_share=0))
    listings = with_truth(market, list(market.snapshots()))
    gone = listings["status"] == "gone"
    assert (listings["days_ago"][gone] < 0).mean() < 0.02
    assert gone[listings["days_ago"] >= 14].mean() > 0.95


def test_a_real_shock_is_not_taken_for_a_change_in_the_source():
    market = simulate(Scenario(stock=200, days=12, shock_day=3, shock_size=0.3))
    assert run_ledger(market.snapshots())[2] == []
