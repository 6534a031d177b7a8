"""Reading a column by its distinct values, of which there are far fewer than rows."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from forecourt.listings.record import TEXT


def map_distinct(column: pd.Series, read: Callable[[str], Any], dtype: str = TEXT) -> pd.Series:
    """`read` of each known value; unknown stays unknown."""
    codes, distinct = pd.factorize(column)
    values = pd.array([*map(read, distinct.tolist()), None], dtype=dtype)
    return pd.Series(values.take(codes), index=column.index, dtype=dtype)
