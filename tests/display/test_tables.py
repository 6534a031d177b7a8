import pandas as pd
import pytest

from forecourt.display.tables import to_csv


def written(values, dtype=None):
    frame = pd.DataFrame({"row": 0, "value": pd.Series(values, dtype=dtype)})
    return [line.removeprefix("0,") for line in to_csv(frame).splitlines()[1:]]


@pytest.mark.parametrize("dtype", ["str", "string", "category", object])
def test_a_formula_stays_text_however_its_column_is_held(dtype):
    assert written(["=1+1", None, float("nan"), "-5"], dtype) == ["'=1+1", "", "", "-5"]


def test_a_long_price_keeps_every_digit_beside_a_fraction():
    assert written([12_345_678_901, 0.1 + 0.2, None]) == ["12345678901", "0.3", ""]


@pytest.mark.parametrize("dtype", ["boolean", object])
def test_yes_and_no_are_written_alike_beside_a_gap(dtype):
    assert written([True, None, False], dtype) == ["true", "", "false"]
