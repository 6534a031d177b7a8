import numpy as np
import pytest

from forecourt.history.asked_prices import are_converted
from tests.history.in_memory import derive_history
from tests.made_up import car, cars, shown

STOCK = cars(range(1, 20))


def asking(*prices):
    history = derive_history(shown(n, [car(0, price=price), *STOCK]) for n, price in enumerate(prices))
    series = history.prices.query("key == 'cars.example:ad0'")["price"].tolist()
    return history.listings.set_index("id").loc["ad0"], series


@pytest.mark.parametrize(
    ("asked", "believed"),
    [
        ([9_900, 299, 9_900], [9_900]),
        ([9_900, 9_500, 9_500, 95_000, 95_000, 9_200], [9_900, 9_500, 9_200]),
        ([9_900, 1, None, 9_900], [9_900]),
        ([299, 9_900, 9_900], [9_900]),
        ([99_000] * 5 + [9_900] * 2, [9_900]),
        ([9_900, 51, 51, 51, 9_500], [9_900, 9_500]),
        ([11_900, 10_900, *[1] * 9, 10_900], [11_900, 10_900]),
    ],
)
def test_a_slip_that_is_put_right_is_no_price(asked, believed):
    listing, series = asking(*asked)
    assert series == believed
    assert listing[["first_price", "lowest_price", "highest_price", "price_changes"]].tolist() == [
        *(believed[0], min(believed), max(believed)),
        len(believed) - 1,
    ]
    assert listing.isna()["excluded"]


@pytest.mark.parametrize("asked", [[9_900, 9_900, 299], [9_900, *[299] * 9], [299, 9_900]])
def test_a_car_is_excluded_while_its_price_is_in_doubt_or_absurd(asked):
    assert asking(*asked)[0].notna()["excluded"]


@pytest.mark.parametrize("seed", range(5))
def test_a_listings_figures_are_those_of_its_prices_whatever_it_asks(seed):
    listing, series = asking(*np.random.default_rng(seed).choice([299, 9_500, 9_900, 99_000], 12).tolist())
    assert listing[["first_price", "lowest_price", "highest_price", "price_changes"]].tolist() == [
        *(series[0], min(series), max(series)),
        len(series) - 1,
    ]


def test_a_daily_conversion_changes_the_price_but_is_no_price_change():
    def in_hryvnia(day, rate):
        dollars = [9_000 + 317 * n - 500 * (n == 0 and day >= 2) for n in range(20)]
        return [car(n, price=round(rate * price)) for n, price in enumerate(dollars)]

    history = derive_history(shown(n, in_hryvnia(n, rate)) for n, rate in enumerate([41.5, 41.3, 41.6, 41.4]))
    listings = history.listings.set_index("id")
    assert listings["price_changes"][listings["price_changes"] > 0].to_dict() == {"ad0": 1}
    assert listings.loc["ad1", "price"] == round(41.4 * 9_317)


PRICES = np.arange(10_000.0, 20_000, 500) + 290


@pytest.mark.parametrize(
    ("after", "converted"),
    [
        (np.round(PRICES * 1.004), 20),
        (np.round(PRICES * np.repeat([1, 0.996], [14, 6])), 6),
        (PRICES - 100, 0),
        (np.round(PRICES * 0.985, -1), 0),
        (PRICES * 0.97, 0),
        (PRICES * np.repeat([1, 0.99], [17, 3]), 0),
    ],
)
def test_only_a_small_common_factor_is_a_conversion(after, converted):
    assert are_converted(PRICES, after).sum() == converted
