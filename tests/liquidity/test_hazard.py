import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecourt.errors import ForecourtError
from forecourt.liquidity.context import RECENT_DAYS, MarketContext, market_context
from forecourt.liquidity.hazard import GONE_COLUMNS, ODDS_COLUMNS, HazardModel, train_hazard
from forecourt.listings.snapshot import Kind
from forecourt.valuation.offers import offers
from forecourt.valuation.valuer import Valued
from tests.history.in_memory import derive_history
from tests.made_up import cars, shown

GONE = list(GONE_COLUMNS.values())
TYPED = pd.DataFrame(
    [{"make": "Fabula", "model": "Meadow", "year": 2020, "mileage": 9e4, "fair_price": 15e3}]
)


def test_the_odds_match_what_then_happens_and_tell_cars_apart(patchy):
    odds, days_left = patchy.odds(patchy.live), patchy.days_until("car_exit")
    for days, column in GONE_COLUMNS.items():
        assert odds[column].mean() == pytest.approx((days_left <= days).mean(), abs=0.04)
    quick = odds["gone_14d"] > odds["gone_14d"].median()
    assert (days_left[quick] <= 14).mean() > (days_left[~quick] <= 14).mean() + 0.1


def test_odds_learnt_from_the_newest_days_alone_are_not_slowed_by_the_survivors_of_earlier_ones(patchy):
    since, whole = patchy.market.days[28], patchy.history
    listings = whole.listings[whole.listings["last_seen"] >= pd.Timestamp(since)].reset_index(drop=True)
    newest = replace(whole, listings=listings, prices=whole.prices.merge(listings[["key"]]), since=since)
    model = train_hazard(
        newest, patchy.market.truth.adverts["fair_price"][listings["id"]].set_axis(listings.index)
    )
    odds = patchy.odds(patchy.live, model)
    assert model.history_days == (patchy.today - since).days
    assert odds["gone_14d"].mean() == pytest.approx((patchy.days_until("car_exit") <= 14).mean(), abs=0.04)


def test_every_live_listing_is_answered_and_odds_grow_with_the_horizon(patchy):
    bare = patchy.live.assign(price=np.nan, fair_price=np.nan, year=np.nan, model=None)
    for listings in (patchy.live, bare):
        odds = patchy.odds(listings)[GONE]
        assert odds.notna().all(axis=None)
        assert (np.diff(odds, axis=1) >= 0).all()
    assert patchy.odds(patchy.live.iloc[:0]).empty


@pytest.mark.parametrize("name", ["patchy", "expiring"])
def test_a_higher_price_never_gives_faster_odds(name, request):
    watched = request.getfixturevalue(name)
    live = watched.live.iloc[::5]
    odds = [
        watched.odds(live.assign(price=live["price"] * factor)) for factor in (0.8, 0.9, 0.99, 1, 1.1, 1.2)
    ]
    assert not (np.diff([table[GONE] for table in odds], axis=0) > 0).any()
    assert (odds[1]["gone_7d"] > odds[4]["gone_7d"]).mean() > 0.95


def test_a_missing_or_implausible_price_counts_as_the_fair_one(patchy):
    fair, unpriced, implausible = (
        patchy.odds(TYPED.assign(**stated))[list(ODDS_COLUMNS)]
        for stated in ({"price": 15e3}, {}, {"price": 1, "excluded": "placeholder price"})
    )
    pd.testing.assert_frame_equal(unpriced, fair)
    pd.testing.assert_frame_equal(implausible, fair)
    assert fair["median_days_left"].item() == pytest.approx(18, rel=0.2)


@pytest.mark.parametrize("name", ["patchy", "expiring"])
def test_the_median_days_and_the_odds_come_from_one_curve(name, request):
    watched = request.getfixturevalue(name)
    odds = watched.odds(watched.live).dropna()
    for days, column in GONE_COLUMNS.items():
        assert (odds["median_days_left"][odds[column] > 0.5] <= days).all()
        assert (odds["median_days_left"][odds[column] < 0.5] >= days).all()
    assert len(odds) > 500


def test_the_grounds_for_an_offer_say_when_the_advert_is_about_to_expire(expiring):
    fair = expiring.live["fair_price"]
    cars = expiring.live.assign(
        rating="fair", score=0.0, great_from=fair / 2, fair_from=fair, high_from=fair * 2
    )
    outlook = expiring.outlook(cars)
    grounds = offers(Valued(cars.assign(**outlook.odds), expiring.model, outlook, fair > 0))["offer_grounds"]
    age = (pd.Timestamp(expiring.today) - cars["posted"]).dt.days
    grounds = pd.Series(grounds, cars.index)[pd.notna(outlook.odds["cut_14d"])]
    assert grounds[age == 16].str.contains("simply expiring, in 5 days").mean() > 0.9
    assert not grounds[age < 5].str.contains("expiring").any()


def test_expiry_ends_an_advert_but_is_not_demand_for_its_car(expiring):
    odds = expiring.odds(expiring.live)
    age = (pd.Timestamp(expiring.today) - expiring.live["posted"]).dt.days
    assert odds["gone_7d"][age.between(15, 19)].mean() > 0.85
    assert odds["median_days_left"][age.between(15, 19)].median() < 7
    assert expiring.odds(TYPED)["gone_30d"].item() == pytest.approx(0.7, abs=0.1)


def test_a_short_history_answers_the_near_horizon_and_counts_the_days_to_the_rest(young, newborn):
    assert young.odds(young.live)[GONE].notna().mean().tolist() == [1, 0, 0]
    assert young.model.why_empty(7, young.context) is None
    assert young.model.why_empty(14, young.context) == "The 14-day odds need 5 more days of history."
    assert newborn.odds(newborn.live).isna().all(axis=None)
    assert "5 more days" in newborn.model.why_empty(7, newborn.context)


def test_a_model_says_when_the_history_has_outgrown_it(young, newborn):
    assert not young.model.lacks_horizons(young.context)
    assert young.model.lacks_horizons(replace(young.context, history_days=14))
    assert newborn.model.lacks_horizons(young.context)
    assert "retrain" in newborn.model.why_empty(7, young.context)


@pytest.mark.parametrize(
    ("kind", "days", "reason"),
    [(Kind.SAMPLE, 1, "7 more days"), (Kind.SAMPLE, 9, "7 more days"), (Kind.SEARCH, 9, "confirmed exits")],
)
def test_a_history_with_no_exits_says_why_there_are_no_odds(kind, days, reason):
    history = derive_history([shown(number, cars(range(20)), kind=kind) for number in range(days)])
    model = train_hazard(history, pd.Series(np.nan, history.listings.index))
    context = market_context(history.listings, history.looked_days, history.today)
    assert pd.DataFrame(model.outlook(TYPED, context, history.today).odds).isna().all(axis=None)
    assert reason in model.why_empty(7, context)


def test_odds_need_no_fair_prices(young):
    model = train_hazard(young.history, young.fair * np.nan)
    assert young.odds(young.live.assign(fair_price=np.nan), model)["gone_7d"].between(0.1, 0.5).all()


@pytest.mark.parametrize("name", ["expiring", "newborn"])
def test_a_stored_model_and_context_give_the_same_odds(name, request):
    watched = request.getfixturevalue(name)
    model = HazardModel.from_bytes(watched.model.to_bytes())
    context = MarketContext.from_json(json.loads(json.dumps(watched.context.to_json(), allow_nan=False)))
    pd.testing.assert_frame_equal(watched.odds(watched.live, model, context), watched.odds(watched.live))


def test_a_model_in_another_format_asks_for_a_retrain(young):
    with pytest.raises(ForecourtError, match="upgrade Forecourt"):
        HazardModel.from_bytes(b"\xff\xff" + young.model.to_bytes()[2:])


def test_recent_listings_are_enough_for_the_context(patchy):
    listings, looked_days = patchy.history.listings, patchy.history.looked_days
    recent = listings[listings["last_seen"] >= pd.Timestamp(patchy.today) - pd.Timedelta(days=RECENT_DAYS)]
    assert len(recent) < len(listings)
    odds = patchy.odds(patchy.live, context=market_context(recent, looked_days, patchy.today))
    assert (odds - patchy.odds(patchy.live))["gone_14d"].abs().mean() < 0.01


def test_errors_are_measured_on_later_days(patchy, young):
    errors = patchy.model.errors
    assert errors["auc_14d"] > 0.55
    assert errors["predicted_14d"] == pytest.approx(errors["gone_14d"], abs=0.05)
    assert young.model.errors == {}


def test_serving_does_not_import_the_survival_library():
    check = "import sys, forecourt.liquidity.ladder; sys.exit('lifelines' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
