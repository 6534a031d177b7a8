"""What the reader of a column returns."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Parsed:
    """What one column gives: one or more listing columns, and how it was read."""

    values: pd.DataFrame
    how: str = ""


def parse_cells(cells: pd.Series, read: Callable[[str], dict[str, object]]) -> pd.DataFrame:
    """A column for each key that `read` returns, which is called once for each distinct cell."""
    codes, distinct = pd.factorize(cells)
    parsed = pd.DataFrame([*map(read, distinct.tolist()), {}], index=range(len(distinct) + 1))
    return parsed.take(codes).set_axis(cells.index)


def describe(*parts: str) -> str:
    return "; ".join(part for part in parts if part)
