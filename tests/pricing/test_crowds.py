import pandas as pd
import pytest

from benchmarks.mishaps import flooded
from forecourt.pricing.crowds import is_surplus
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train
from forecourt.simulation.market import UNIT, Scenario, simulate
from tests.history.in_memory import derive_history

DAYS = list(simulate(Scenario(stock=800, days=1)).snapshots())


def test_a_flood_of_cheap_look_alikes_moves_their_fair_price_no_more_than_one_does():
    def fair_price(snapshots):
        history = derive_history(snapshots)
        model = train(history.listings, history.today, UNIT)
        car = history.listings[history.listings["id"] == DAYS[0].listings["id"][0]]
        return rate(model, model.calibration, car, model.estimate(car))["fair_price"].item()

    of_one, of_many = (fair_price(flooded(count, discount=0.25)(DAYS)) for count in (1, 300))
    assert of_many == pytest.approx(of_one, rel=0.015)


def test_a_dense_market_has_no_crowds():
    assert not is_surplus(simulate(Scenario(stock=30_000, days=1)).snapshot(DAYS[0].day).listings).any()


def test_a_model_with_nothing_but_a_crowd_keeps_a_car_of_it():
    crowd = flooded(40, discount=0)(DAYS)[0].listings.tail(40)
    assert (~is_surplus(crowd)).sum() == 1


def test_two_crowds_of_one_version_each_keep_a_car():
    crowd = flooded(20, discount=0)(DAYS)[0].listings.tail(20)
    driven = crowd.assign(mileage=crowd["mileage"] + 150_000, price=crowd["price"] / 2)
    assert (~is_surplus(pd.concat([crowd, driven]))).sum() == 2
