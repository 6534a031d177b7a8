from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecourt.liquidity.days import day_number, day_numbers
from forecourt.liquidity.past_prices import PastPrices
from forecourt.liquidity.price_to_value import first_ratings, price_to_value_by_period
from forecourt.pricing.training import train
from tests.history.in_memory import derive_history
from tests.made_up import car, day, shown


def test_a_past_day_knows_nothing_of_later_prices():
    history = derive_history(
        [shown(n, [car(1, price=price)]) for n, price in enumerate([9_000, 8_500, 8_000])]
    )
    days = np.array([day_number(day(n)) for n in (-1, 0, 1)], dtype=float)
    then = pd.DataFrame(PastPrices(history, pd.Series([9_000.0])).columns_on(np.zeros(3, dtype=int), days))
    assert then["lowest_price"].fillna(0).tolist() == [0, 9_000, 8_500]
    assert then["price_changes"].tolist() == [0, 0, 1]
    assert then["last_change"].notna().tolist() == [False, False, True]


def test_fair_prices_are_carried_back_through_inflation(patchy):
    new = patchy.history.listings.dropna(subset="absent_before")
    then = PastPrices(patchy.history, patchy.fair).fair_on(
        new.index.to_numpy(), day_numbers(new, "first_seen")
    )
    assert np.abs(then / patchy.truth["first_fair_price"][new.index] - 1).mean() < 0.01
    periods = price_to_value_by_period(patchy.history, patchy.fair)
    assert len(periods) == 12
    assert periods["median"].tolist() == pytest.approx([0] * 12, abs=0.025)


def test_a_cars_first_rating_ignores_its_later_cuts(young):
    listings = young.history.listings
    model = train(listings, young.today, "km")
    halved = replace(young.history, listings=listings.assign(price=listings["price"] / 2))
    ratings = first_ratings(halved, model, model.calibration, model.estimate(listings))
    markup = (listings["first_price"] / young.fair).groupby(ratings).median()
    assert markup["good"] < markup["fair"] < markup["high"]
