import numpy as np
import pytest

from forecourt.listings.arrays import known_values
from forecourt.listings.car import Car
from forecourt.pricing.explanation import WhatIfs


def explain(model, cars, fair_price):
    [facts] = known_values(cars)
    what_ifs = WhatIfs(model, Car(facts, {}), model.reader.read(cars))
    estimates = model.estimates(cars, what_ifs.rows, source=np.zeros(len(what_ifs.rows), int))
    return what_ifs.effects(estimates["log_price"], fair_price)


def test_the_amounts_are_near_the_true_effects(trained, typed):
    car, truth = typed(trim="Grand", gearbox="manual", heavy_damage=True), trained.market.truth
    fair = trained.value(car)["fair_price"][0]
    share = {effect.factor: effect.amount / fair for effect in explain(trained.model, car, fair)}
    assert share["trim"] > 0 > share["gearbox"]
    assert share["damage"] == pytest.approx(1 - np.exp(-truth.heavy_damage), abs=0.08)
    assert share["age"] == pytest.approx(truth.per_year_of_age, abs=0.035)
    assert share["mileage"] == pytest.approx(truth.per_100_000_km / 10, abs=0.01)


def test_only_what_is_stated_is_explained(trained, typed):
    texts = [effect.text for effect in explain(trained.model, typed(), 9000.0)]
    assert texts == ["Each year older", "Each 10,000 km more"]


def test_a_car_without_an_estimate_has_no_explanation(trained, typed):
    assert explain(trained.model, typed(year=None), np.nan) == []
