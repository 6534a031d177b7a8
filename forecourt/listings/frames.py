"""A frame as the arrays of its columns.

Each operation on a frame costs pandas a little for every column, and a listing has seventy. For one car or a
small day that is most of the work, so a run of changes is made to the arrays, and a frame is built once.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from forecourt.dictionary import TEXT

Arrays = dict[str, ExtensionArray]


def arrays_of(frame: pd.DataFrame, names: Iterable[str] | None = None) -> Arrays:
    """All columns, or those of the names that it has."""
    return {
        name: frame[name].array
        for name in (frame.columns.tolist() if names is None else names)
        if name in frame
    }


def unknown(count: int, kind: str) -> ExtensionArray:
    return pd.array([None], dtype=kind).repeat(count)


def rows_or_unknown(arrays: Arrays, places: np.ndarray) -> Arrays:
    """The rows at those places. At -1 all is unknown."""
    has_gaps = bool((places < 0).any())
    return {name: cells.take(places, allow_fill=has_gaps) for name, cells in arrays.items()}


def blanked(cells: ExtensionArray, rows: np.ndarray) -> ExtensionArray:
    """The cells, unknown where `rows` is true."""
    if not rows.any():
        return cells
    return cells.take(np.where(rows, -1, np.arange(len(cells))), allow_fill=True)


def chosen(rows: np.ndarray, these: ExtensionArray, others: ExtensionArray) -> ExtensionArray:
    """`these` where `rows` is true, and otherwise `others`."""
    if not rows.any():
        return others
    return these if rows.all() else pd.Series(these).where(rows, others).array


def texts(cells: ExtensionArray) -> np.ndarray:
    """To be compared or read: unknown is the empty text."""
    return np.where(cells.isna(), "", np.asarray(cells, object))


def row_codes(*columns: ExtensionArray) -> np.ndarray:
    """Each row's place among the distinct rows, in the order in which they first come."""
    codes = np.zeros(len(columns[0]), np.int64)
    for cells in columns:
        own, distinct = cells.factorize()
        codes = pd.factorize(codes * (len(distinct) + 1) + own + 1)[0]
    return codes


def distinct_rows(*columns: ExtensionArray) -> tuple[np.ndarray, list[tuple]]:
    """The `row_codes`, and the distinct rows' `texts`, in which unknown and empty look alike."""
    codes = np.zeros(len(columns[0]), np.int64)
    if len(codes) > 1:
        codes = row_codes(*columns)
        firsts = np.unique(codes, return_index=True)[1]
        columns = tuple(cells.take(firsts) for cells in columns)
    return codes, list(zip(*map(texts, columns), strict=True))


def joined_names(marked: Iterable[tuple[str, np.ndarray]], count: int) -> ExtensionArray:
    """For each of so many rows, the names that mark it."""
    joined = np.full(count, "", object)
    for name, rows in marked:
        joined[rows] += f", {name}"
    return pd.array([names[2:] or None for names in joined], dtype=TEXT)
