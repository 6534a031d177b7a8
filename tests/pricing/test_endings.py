import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecourt.pricing.endings import Endings


@pytest.mark.parametrize(
    ("asked", "price", "rounded"),
    [
        ([12_990, 15_490, 21_990], 18_120, 17_990),
        ([12_950, 15_950, 21_950], 18_120, 17_950),
        ([12_000, 15_500, 21_000], 18_320, 18_500),
        ([1_225_000, 1_450_000, 1_175_000], 1_331_200, 1_325_000),
        ([], 18_120, 18_000),
    ],
)
def test_a_price_gets_an_ending_that_the_markets_sellers_use(asked, price, rounded):
    assert Endings.of(pd.Series(asked * 3, dtype=float)).nearest(price, 0.98 * price, 1.02 * price) == rounded


@given(st.lists(st.floats(allow_nan=True), max_size=30), st.floats(0.5, 1e12), st.floats(0, 0.05))
def test_a_rounded_price_keeps_within_its_bounds(asked, price, room):
    lowest, highest = price * (1 - room), price * (1 + room / 2)
    assert lowest <= Endings.of(pd.Series(asked * 3, dtype=float)).nearest(price, lowest, highest) <= highest
