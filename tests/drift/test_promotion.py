import numpy as np
import pandas as pd
import pytest

from benchmarks.retraining import shock_after_calm
from forecourt.drift.promotion import contest
from forecourt.pricing.training import train
from forecourt.simulation.market import Scenario, simulate
from tests.history.in_memory import derive_history


@pytest.fixture(scope="module")
def history():
    return derive_history(simulate(Scenario(stock=300, days=20)).snapshots())


@pytest.fixture(scope="module")
def first_day(history):
    return history.listings[history.listings["first_seen"] == history.listings["first_seen"].min()]


@pytest.fixture(scope="module")
def champion(first_day):
    return train(first_day, first_day["first_seen"].min().date(), "km")


def scrambled(listings, rows):
    """Those rows, at each other's prices."""
    prices = listings["price"].mask(rows, pd.Series(np.roll(listings["price"], 7), listings.index))
    return listings.assign(price=prices, first_price=prices)


def test_a_challenger_is_judged_on_the_newest_cars_and_then_refitted_on_all(history, champion):
    outcome = contest(history.listings, history.today, "km", champion)
    assert outcome.promoted
    assert "newest" in outcome.decision
    assert outcome.errors["later_cars"] >= 30
    assert outcome.model.has_seen(history.listings[history.listings["excluded"].isna()]).all()


def test_a_challenger_that_learnt_from_bad_prices_is_not_promoted(history, champion):
    older = history.listings["first_seen"] < pd.Timestamp(history.today) - pd.Timedelta(days=9)
    assert not contest(scrambled(history.listings, older), history.today, "km", champion).promoted


def test_in_a_one_day_market_cross_validation_decides(first_day, champion):
    outcome = contest(first_day, champion.trained_through, "km", champion)
    assert outcome.promoted
    assert "cross-validation" in outcome.decision


@pytest.mark.slow
def test_a_shock_of_a_twentieth_is_caught_within_a_week():
    outcome = shock_after_calm(seed=1, calm_days=14, stock=600)
    assert outcome["caught on day"] <= 7
