import numpy as np
import pandas as pd
import pytest

from forecourt.errors import ForecourtError
from forecourt.listings.record import DESCRIPTION, RESOLVED
from forecourt.pricing import design, fitting, ridge
from forecourt.pricing.rating import Doubt, rate
from forecourt.pricing.training import train


@pytest.fixture(scope="module")
def few(trained):
    listings = trained.listings[trained.listings["excluded"].isna()].drop_duplicates("car").iloc[::8]
    return listings, train(listings, trained.today, "km")


def test_row_order_excluded_rows_and_reposts_change_nothing(trained, few):
    listings, model = few
    excluded = listings.assign(
        key="x" + listings["key"], car="x" + listings["car"], price=5.0, excluded="odd"
    )
    reposts = listings.assign(key="y" + listings["key"], first_seen=pd.Timestamp(trained.today), price=9e4)
    again = train(
        pd.concat([excluded, reposts, listings]).sample(frac=1, random_state=0), trained.today, "km"
    )
    assert again.errors == model.errors
    pd.testing.assert_frame_equal(again.estimate(listings), model.estimate(listings))


def test_a_listing_and_its_twin_do_not_raise_their_own_estimate(trained, few):
    listings, _ = few
    rare = listings.iloc[[0, 0]].assign(
        key=["a", "b"], car=["a", "b"], family="Unicorn", price=9e4, first_price=9e4
    )
    model = train(pd.concat([listings, rare], ignore_index=True), trained.today, "km")
    typed = rare.drop(columns=["key", "car"])
    stored, another = model.estimate(rare), model.estimate(typed.assign(mileage=typed["mileage"] + 1))
    assert (stored["model_cars"] == 0).all()
    assert stored["log_price"].max() < another["log_price"].min() - 0.2
    pd.testing.assert_frame_equal(model.estimate(typed), stored)


def test_a_market_too_large_to_hold_at_once_is_learnt_as_well_in_parts(trained, few, monkeypatch):
    listings, model = few
    monkeypatch.setattr(ridge, "ROWS_AT_ONCE", len(listings) // 2)
    monkeypatch.setattr(design, "CARS_AT_ONCE", len(listings) // 3)
    monkeypatch.setattr(fitting, "MAX_TREE_ROWS", len(listings))
    monkeypatch.setattr(fitting, "TREE_ROWS_OF_A_MODEL", 5)
    in_parts = train(listings, trained.today, "km")
    for fold, whole in zip(in_parts.folds, model.folds, strict=True):
        np.testing.assert_allclose(fold.hedonic.coefficients, whole.hedonic.coefficients, atol=1e-6)
        assert fold.trees.text != whole.trees.text
    assert in_parts.errors["mape"] == pytest.approx(model.errors["mape"], rel=0.1)


def test_a_first_price_that_was_a_slip_is_not_learnt(trained, few):
    listings, _ = few
    slipped = train(listings.assign(first_price=listings["price"] / 10), trained.today, "km")
    assert np.exp(slipped.estimate(listings)["log_price"]).median() == pytest.approx(
        listings["price"].median(), rel=0.1
    )


def test_a_market_with_nothing_usable_is_refused(trained):
    with pytest.raises(ForecourtError, match="price, a year and a mileage"):
        train(trained.listings.assign(excluded="no price"), trained.today, "km")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda cars: cars.assign(
            **{name: cars[name][:0] for name in DESCRIPTION | RESOLVED if name not in ("year", "mileage")}
        ),
        lambda cars: cars.assign(price=9000.0, first_price=9000.0),
        lambda cars: cars.assign(year=2020.0, month=np.nan, make="A", family="B"),
        lambda cars: cars.assign(extra_code=cars["key"], extra_size="1e999"),
    ],
    ids=["no names", "one price", "one kind of car", "useless extras"],
)
def test_a_degenerate_market_still_gives_ranges(trained, few, spoil):
    listings = spoil(few[0].head(120))
    model = train(listings, trained.today, "km")
    valued = rate(model, model.calibration, listings, model.estimate(listings))
    assert ((valued["low"] < valued["fair_price"]) & (valued["fair_price"] < valued["high"])).all()


def test_a_number_among_the_extras_is_learnt(trained, few):
    listings, _ = few
    battery = np.random.default_rng(0).uniform(30, 90, len(listings)).round(1)
    price = listings["first_price"] * np.exp(battery / 100)
    model = train(
        listings.assign(extra_kwh=battery.astype(str), price=price, first_price=price), trained.today, "km"
    )
    small, large = (model.estimate(listings.assign(extra_kwh=size))["log_price"] for size in ("40", "80"))
    assert (large - small).median() == pytest.approx(0.4, abs=0.1)


def test_a_typed_car_near_the_cap_of_its_models_search_gets_no_verdict(trained, few, typed):
    listings = few[0][few[0]["first_price"] < 14_000].assign(price_cap=14_000.0)
    model = train(listings, trained.today, "km")
    cars = typed(year=[2023, 2017], mileage=[40_000, 130_000])
    doubts = rate(model, model.calibration, cars, model.estimate(cars))["doubt"]
    assert doubts.fillna("").tolist() == [Doubt.PRICE_LIMIT, ""]
