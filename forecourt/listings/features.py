"""Some cars as numpy arrays, which is the form in which the models read them."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from forecourt.dictionary import DAY


class Features:
    """An array for each column of some records. Each is built once, when a model first asks for it.

    Numbers are floats with NaN, dates are datetime64 with NaT, and text is objects with None. The columns go
    by the same names as in a frame of stored listings, so the functions in `arrays` read either.
    """

    def __init__(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self._rows = rows
        self._names: set[str] = set().union(*rows)
        self._columns: dict[str, np.ndarray] = {}

    @classmethod
    def of_columns(cls, columns: Mapping[str, np.ndarray], count: int) -> "Features":
        return cls([{}] * count).assign(**columns)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._names))

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._columns:
            self._columns[name] = as_array([row.get(name) for row in self._rows])
        return self._columns[name]

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return {name: self[name] for name in self}

    def assign(self, **columns: np.ndarray) -> "Features":
        """The same cars, with these columns added or replaced."""
        changed = Features(())
        changed._rows = self._rows
        changed._names = self._names | set(columns)
        changed._columns = self._columns | columns
        return changed


def as_array(values: list[Any]) -> np.ndarray:
    """Make an array of the type that suits the known values. True and False become 1 and 0."""
    example = next((value for value in values if value is not None), "")
    if isinstance(example, str):
        return np.array(values, object)
    return np.array(values, DAY if isinstance(example, dt.date) else float)
