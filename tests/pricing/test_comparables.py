import numpy as np
import pandas as pd
import pytest

from forecourt.listings.record import with_all_columns
from forecourt.pricing.comparables import COMPARABLES, Neighbours, Pool
from forecourt.pricing.firmness import Roughness, why_rough
from forecourt.pricing.slips import SLIPS
from forecourt.valuation.differences import differences
from tests.made_up import read_car, resolve

GOLF = {"make": "VW", "model": "Golf", "year": 2018, "mileage": 80_123, "fuel": "petrol", "price": 9000}
NO_SLIPS = dict.fromkeys(SLIPS.values(), np.zeros(1))


@pytest.fixture
def nearest(trained):
    """The names of some adverts, each a Golf but for the given facts, from the most like a Golf."""

    def names(car=GOLF, **changes):
        advert = {"status": "live", "last_seen": pd.Timestamp(trained.today), "is_double": False}
        advert |= {"excluded": None, "mileage": 81_000}
        rows = [GOLF | advert | {"car": name} | row for name, row in changes.items()]
        listings = resolve(with_all_columns(pd.DataFrame(rows)))
        rated = {"fair_price": np.full(len(rows), 9_000), "score": 0, "doubt": np.full(len(rows), None)}
        pool = Pool.of(listings, rated | dict.fromkeys(SLIPS.values(), 0), trained.model, trained.today)
        near = pool.nearest(resolve(with_all_columns(pd.DataFrame([car]))), "km")
        return [list(changes)[row] for row in near.listing[near.price > 0]]

    return names


def test_what_sets_the_price_comes_before_being_on_offer_and_another_model_never_shows(nearest):
    found = nearest(
        polo={"model": "Polo"},
        old={"year": 2010},
        diesel={"fuel": "diesel"},
        gone={"status": "gone"},
        same={},
    )
    assert found == ["same", "gone", "diesel", "old"]


def test_a_car_with_several_adverts_is_offered_once_and_never_beside_itself(nearest):
    adverts = {"first": {"status": "gone"}, "repost": {"car": "first"}, "other": {"year": 2016}}
    assert nearest(**adverts) == ["repost", "other"]
    assert nearest(GOLF | {"car": "first"}, **adverts) == ["other"]


def test_a_few_cars_of_its_badge_are_found_behind_many_of_another(nearest):
    bmw = {"make": "BMW", "fuel": "diesel"}
    common = {f"320d {n}": bmw | {"model": "320d", "price": 9_000 * 1.05**n} for n in range(40)}
    found = nearest(GOLF | bmw | {"model": "330d"}, **common, rare=bmw | {"model": "330d", "year": 2017})
    assert found[0] == "rare"


def test_an_advert_with_the_same_exact_mileage_may_be_the_car_itself(nearest):
    assert nearest(twin={"mileage": GOLF["mileage"]}, other={}) == ["other"]


def test_a_dealers_identical_cars_at_one_price_do_not_all_come_first(nearest):
    stock = {f"same {number}": {"trim": "Life", "mileage": 81_000 + number} for number in range(4)}
    assert nearest(**stock, older={"year": 2016})[:2] == ["same 0", "older"]


def test_a_crowd_is_one_comparable(nearest):
    crowd = {f"twin {number}": {"mileage": 81_000 + 10 * number} for number in range(30)}
    assert len(nearest(**crowd, older={"year": 2016})) == 2


@pytest.mark.parametrize("advert", [{"excluded": "a test advert"}, {"model": "Polo"}, {"price": None}])
def test_a_market_may_have_no_comparables(nearest, advert):
    assert nearest(only=advert) == []


def test_a_sporting_version_is_no_near_match_for_an_ordinary_car(nearest):
    assert nearest(gti={"trim": "GTI"}, older={"year": 2016}) == ["older", "gti"]


def test_a_comparable_is_told_by_the_facts_in_which_it_differs():
    car = read_car(GOLF | {"engine_cc": 1968, "gearbox": "manual"})
    other = {"year": 2019, "mileage": 59_000, "fuel": "diesel", "engine_cc": 2000, "colour": "red"}
    assert differences(car, other, "km") == "1 year newer, 21,000 km less, diesel, no gearbox stated"
    assert differences(car, car, "km") is None


@pytest.mark.parametrize(
    ("rating", "price", "asked", "price_to_value", "reason"),
    [
        ("overpriced", 11_500, 10_000, 1.0, None),
        ("overpriced", 10_700, 10_650, 1.0, Roughness.LIKE_CARS_DEARER),
        ("overpriced", 11_500, 10_000, 1.2, Roughness.LIKE_CARS_DEARER),
        ("great", 9_500, 9_450, 1.0, Roughness.LIKE_CARS_CHEAPER),
        ("good", 9_600, 9_400, 1.0, None),
        ("good", 9_600, 9_400, 0.9, Roughness.LIKE_CARS_CHEAPER),
        ("fair", 10_000, 10_000, np.nan, Roughness.RARE),
        # The fair price lies well outside what any comparable asks, whatever their differences are worth.
        ("fair", 10_000, 9_000, 1.0, Roughness.LIKE_CARS_CHEAPER),
        ("fair", 10_000, 11_000, 1.0, Roughness.LIKE_CARS_DEARER),
    ],
)
def test_a_verdict_is_firm_only_where_its_comparables_bear_it_out(
    rating, price, asked, price_to_value, reason
):
    figures = {"fair_price": 10_000, "low": 8_500, "high": 11_800, "rating": rating, "is_rare": False}
    rated = {name: np.array([figure]) for name, figure in figures.items()} | NO_SLIPS
    near = Neighbours(*(np.full((1, COMPARABLES), each) for each in (0, asked, price_to_value, False)))
    assert why_rough(rated, np.array([price]), near, is_provisional=False).item() == reason
    other_fuels = near._replace(has_other_fuel=~near.has_other_fuel)
    assert why_rough(rated, np.array([price]), other_fuels, is_provisional=False).item() == Roughness.RARE
