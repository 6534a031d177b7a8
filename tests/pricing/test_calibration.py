import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecourt.drift.promotion import with_later_margins
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.rating import rate
from forecourt.pricing.recalibration import recalibrate


def recalibrated(trained, listings, today):
    return recalibrate(trained.model, listings, trained.model.estimate(listings), today)


def last_day(listings):
    return listings["first_seen"].max().date()


def as_others(listings):
    """Copies that nothing links to the originals."""
    names = [f"other {number}" for number in range(len(listings))]
    return listings.assign(key=names, car=names, mileage=listings["mileage"] + 0.5)


def test_a_calm_market_keeps_its_level_and_margins(trained):
    calibration, before = (
        recalibrated(trained, trained.unseen, last_day(trained.unseen)),
        trained.model.calibration,
    )
    assert calibration.level == pytest.approx(before.level, abs=0.015)
    assert calibration.quantiles == pytest.approx(before.quantiles, rel=0.12)


def test_a_five_percent_shock_is_followed_within_ten_days(trained):
    calibration = recalibrated(trained, trained.later, trained.market.days[-1])
    assert calibration.level - trained.model.calibration.level == pytest.approx(np.log(1.05), abs=0.015)


def test_listings_that_the_model_saw_say_nothing(trained):
    calibration = recalibrated(trained, trained.listings, trained.today)
    assert (calibration.level, calibration.cars) == (trained.model.calibration.level, 0)


def test_two_dear_cars_barely_move_the_market(trained):
    dear = trained.unseen.sort_values("first_seen").head(2)
    dear = dear.assign(price=dear["price"] * 1.3, first_price=dear["price"] * 1.3)
    assert abs(recalibrated(trained, dear, last_day(dear)).level - trained.model.calibration.level) < 0.02


def test_wider_scatter_widens_the_margins(trained):
    cars = trained.unseen
    price = cars["price"] * np.exp(np.random.default_rng(0).normal(0, 0.09, len(cars)))
    calibration = recalibrated(trained, cars.assign(price=price, first_price=price), last_day(cars))
    assert calibration.quantiles["high"] > 1.2 * trained.model.calibration.quantiles["high"]


@pytest.mark.parametrize("flood", ["one model", "new search", "instalments"])
def test_a_flood_of_odd_rows_moves_nothing(trained, flood):
    cars, today = trained.unseen, last_day(trained.unseen)
    odd = as_others(
        cars[cars["model"] == "Griffin"].sample(400, replace=True, random_state=0)
        if flood == "one model"
        else cars
    )
    price = odd["price"] * (0.03 if flood == "instalments" else 0.7)
    odd = odd.assign(price=price, first_price=price, first_seen=pd.Timestamp(today))
    if flood == "new search":
        odd = odd.assign(absent_before=pd.NaT)
    calm, flooded = (
        recalibrated(trained, rows, today) for rows in (cars, pd.concat([cars, odd], ignore_index=True))
    )
    assert flooded.level == pytest.approx(calm.level, abs=0.01)
    assert flooded.quantiles == pytest.approx(calm.quantiles, rel=0.15)


def test_a_calibration_survives_json(trained):
    calibration = trained.model.calibration
    assert Calibration.from_dict(json.loads(json.dumps(calibration.to_dict()))) == calibration


def test_the_margins_follow_the_misses_of_each_day_and_outlast_a_retrain(trained):
    cars, model = trained.unseen, trained.model
    fair, today = trained.value(cars)["fair_price"], last_day(cars)

    def with_scatter(factor):
        price = fair * (cars["price"] / fair) ** factor
        return cars.assign(price=price, first_price=price)

    calm, wild = (recalibrated(trained, with_scatter(factor), today) for factor in (0.5, 1.4))
    assert calm.stretch < 1
    rated = rate(model, wild, cars, model.estimate(cars))
    assert wild.stretch > 1.2
    assert 0.86 < with_scatter(1.4)["price"].between(rated["low"], rated["high"]).mean() < 0.93
    successor = replace(model, reader=replace(model.reader, reference_day=today))
    assert with_later_margins(successor, model, with_scatter(1.4)).calibration.stretch == wild.stretch
