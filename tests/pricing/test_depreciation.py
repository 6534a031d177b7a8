import numpy as np
import pandas as pd
import pytest

from forecourt.pricing.training import train
from tests.history.in_memory import derive_history
from tests.made_up import car, day, resolve, shown

YEARS = np.arange(1, 6)
THIS_YEAR = day(0).year
A_YEAR, PER_KM, NEW_GENERATION = -0.08, -0.2 / 100_000, 0.3


@pytest.fixture(scope="module")
def model():
    """Corollas of 1 to 14 years, of which those from 7 years on are an earlier, cheaper generation."""
    random, adverts = np.random.default_rng(0), []
    for number in range(700):
        age = number % 14 + 1
        mileage = round(age * random.uniform(8_000, 22_000))
        log_price = A_YEAR * age + PER_KM * mileage + NEW_GENERATION * (age < 7) + random.normal(0, 0.04)
        adverts.append(
            car(number, year=THIS_YEAR - age, mileage=mileage, price=round(30_000 * np.exp(log_price)))
        )
    return train(derive_history([shown(0, adverts)]).listings, day(0), "km")


def kept(model, age, per_year=15_000):
    cars = resolve(pd.DataFrame([car(9_999, year=THIS_YEAR - age, mileage=15_000.0 * age)]))
    return model.value_kept(cars, model.reader.read(cars), YEARS, per_year)[0]


@pytest.mark.parametrize("age", range(2, 11))
def test_a_step_between_generations_is_no_loss_that_a_car_suffers(model, age):
    assert np.log(kept(model, age)[0]) == pytest.approx(A_YEAR + 15_000 * PER_KM, abs=0.04)


def test_a_car_loses_more_each_year_and_the_further_it_is_driven(model):
    standing, usual, hard_driven = (kept(model, 3, per_year) for per_year in (0, 15_000, 40_000))
    assert (np.diff([1, *usual]) < 0).all()
    assert (standing > usual).all()
    assert np.log(hard_driven[0] / usual[0]) == pytest.approx(25_000 * PER_KM, abs=0.025)


def test_there_is_no_figure_beyond_the_oldest_cars(model):
    assert np.isnan(kept(model, 12)).tolist() == [False, False, True, True, True]


def test_the_usual_distance_is_the_markets_own(model):
    assert model.yearly_distance == pytest.approx(15_000, abs=1_000)
