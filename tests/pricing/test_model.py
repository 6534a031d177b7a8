from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forecourt.errors import ForecourtError
from forecourt.listings.record import PANELS
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.baselines import comparable_median, recipe
from forecourt.pricing.model import PriceModel
from forecourt.pricing.training import train

ESSENTIALS = ["make", "family", "year", "mileage"]


def measured(cars, valued):
    return accuracy(cars["price"], valued["fair_price"], valued["low"], valued["high"])


def test_later_cars_are_priced_better_than_by_either_baseline(trained):
    cars = trained.unseen
    known = trained.listings.assign(price=trained.listings["first_price"])
    ours = measured(cars, trained.value(cars))["mape"]
    theirs = measured(cars, recipe(known, cars))["mape"]
    assert ours < theirs < accuracy(cars["price"], comparable_median(known, cars))["mape"]


@pytest.mark.parametrize("stated", [None, ESSENTIALS, [*ESSENTIALS, "fuel", "gearbox"]])
def test_estimates_are_unbiased_and_ranges_hold_however_little_is_stated(trained, stated):
    cars = trained.unseen
    figures = measured(cars, trained.value(cars if stated is None else cars[stated]))
    assert abs(figures["median_bias"]) < 2
    assert 86 <= figures["coverage"] <= 95


def test_leaving_details_out_barely_moves_the_typical_estimate(trained):
    # Sellers of poorer cars say less, so silence has a price that a typed car must not be charged.
    chance = np.random.default_rng(0).random((2, len(trained.listings)))
    is_silent = chance[0] < 0.15
    listings = trained.listings.assign(
        extra_tow_hitch=pd.Series(np.where(chance[1] < 0.5, "yes", "no"), dtype="str").mask(is_silent),
        first_price=trained.listings["first_price"] * np.where(is_silent, 0.85, 1),
    )
    model, cars = train(listings, trained.today, "km"), listings.drop(columns=["key", "car"])
    full = model.estimate(cars)["log_price"]
    left_out = [[name] for name in ("title", "fuel", "gearbox", "seller")] + [list(PANELS)]
    for kept in (
        cars[ESSENTIALS],
        cars[[*ESSENTIALS, "version", "fuel", "gearbox", "engine_cc", "power_hp", "location"]],
        *map(partial(cars.drop, axis=1), left_out),
    ):
        # Silence costs 0.16. With another draw of the masked copies, the shift lies anywhere up to 0.04.
        assert abs((model.estimate(kept)["log_price"] - full).median()) < 0.05
    # A car that leaves out that one detail alone looks just like those sellers' cars, and is charged a part.
    assert (model.estimate(cars.drop(columns="extra_tow_hitch"))["log_price"] - full).median() > np.log(
        0.85
    ) / 2


def test_a_barely_described_car_gets_a_wider_range(trained):
    cars = trained.unseen
    full, bare = (trained.model.estimate(these)["scale"].median() for these in (cars, cars[ESSENTIALS]))
    assert bare > 1.2 * full


WORSE = {
    "mileage": [0, 1000, 20_000, 20_001, 60_000, 95_500, 140_000, 260_000, 500_000, 2_000_000],
    "year": list(range(2028, 2001, -1)),
    "heavy_damage": pd.array([False, None, True]),
    **dict.fromkeys(PANELS, ("original", None, "local_paint", "painted", "changed")),
}


@settings(max_examples=40)
@given(st.data())
def test_more_wear_never_raises_an_estimate(trained, data):
    car = trained.later.iloc[[data.draw(st.integers(0, len(trained.later) - 1))]].drop(columns=["key", "car"])
    left_out = data.draw(
        st.sets(st.sampled_from(["family", "version", "fuel", "engine_cc", "equipment", "month"]))
    )
    car = car.drop(columns=list(left_out))
    for field in ("mileage", "year", "heavy_damage", data.draw(st.sampled_from(PANELS))):
        cars = car.iloc[[0] * len(WORSE[field])].assign(**{field: WORSE[field]})
        # A mileage too low to believe is taken to be the usual one.
        estimates = trained.model.estimate(cars.reset_index(drop=True)).assign(
            stated=cars[field].notna().array
        )
        estimates = estimates[(estimates["odd_mileage"] == 0) | (field not in ("mileage", "year"))]
        log_prices = estimates["log_price"]
        assert np.diff(log_prices[estimates["stated"]]).max(initial=0) <= 1e-9
        # An unstated panel also takes its share of the correction for details left out.
        assert np.diff(log_prices).max(initial=0) <= (1e-3 if field in PANELS else 1e-9)


def test_an_old_car_with_its_mileage_in_thousands_is_not_priced_as_new(trained, typed):
    valued = trained.value(typed(year=2014, mileage=[170, 170_000]))
    assert valued["fair_price"][0] == valued["fair_price"][1]
    assert valued["doubt"][0] == "odd mileage"


def test_one_car_is_priced_as_it_is_among_many(trained):
    cars = trained.later.iloc[::97]
    alone = pd.concat([trained.model.estimate(cars.iloc[[row]]) for row in range(len(cars))])
    pd.testing.assert_frame_equal(alone, trained.model.estimate(cars))


def test_the_asking_price_plays_no_part_even_in_a_title(trained, typed):
    cars = typed(price=[5_000, 50_000], title=["Pebble 5.000 EUR", "Pebble 50000 EUR"])
    assert trained.model.estimate(cars)["log_price"].nunique() == 1


def test_names_match_in_any_spelling(trained, typed):
    assert (
        trained.model.estimate(typed(make=["Fabula", "FABULA "], model=["Pebble", "pébble"]))[
            "log_price"
        ].nunique()
        == 1
    )


def test_a_car_is_known_by_its_key_its_first_advert_or_its_exact_mileage(trained):
    stored = trained.listings[trained.listings["mileage"] % 1000 != 0].head(30)
    fold = trained.model.held_out_by(stored)
    reposted = stored.assign(key="new", mileage=stored["mileage"] + 150)
    twins = stored.assign(key="new", car="new")
    for cars in (stored, reposted, twins):
        assert trained.model.has_seen(cars).all()
        assert (trained.model.held_out_by(cars) == fold).all()
    assert not trained.model.has_seen(reposted.assign(car="new", mileage=stored["mileage"] + 0.5)).any()


def test_a_stored_model_gives_the_same_answers(trained):
    loaded = PriceModel.from_bytes(trained.model.to_bytes())
    pd.testing.assert_frame_equal(loaded.estimate(trained.later), trained.model.estimate(trained.later))
    assert (loaded.calibration, loaded.errors) == (trained.model.calibration, trained.model.errors)


def test_a_model_in_another_format_asks_for_a_retrain(trained):
    with pytest.raises(ForecourtError, match="upgrade Forecourt"):
        PriceModel.from_bytes(b"\xff\xff" + trained.model.to_bytes()[2:])
