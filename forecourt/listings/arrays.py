"""Reads the columns of some cars as plain arrays: of numbers, dates, labels, and bags of labels."""

import hashlib
from collections.abc import Callable
from dataclasses import fields
from functools import lru_cache
from itertools import chain
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecourt.dictionary import DAY, TEXT
from forecourt.listings.features import Features
from forecourt.listings.names import name_key
from forecourt.listings.record import SEPARATOR

Columns = dict[str, np.ndarray]
# A user's cars, or stored listings that were read in bulk. A column that is absent is unknown for all.
Cars: TypeAlias = Features | pd.DataFrame
AnyCars = TypeVar("AnyCars", Features, pd.DataFrame)
Record = TypeVar("Record")

# Text is compared by a 64-bit hash, so a stored model holds numbers and none of an advert's words.
UNSTATED = np.uint64(0)


def numbers(cars: Cars, name: str) -> np.ndarray:
    if name not in cars:
        return np.full(len(cars), np.nan)
    column = cars[name]
    values = np.asarray(pd.to_numeric(column, errors="coerce") if column.dtype.kind == "O" else column, float)
    return np.where(np.isfinite(values), values, np.nan)


def dates(cars: Cars, name: str) -> np.ndarray:
    return np.asarray(cars[name], DAY) if name in cars else np.full(len(cars), None, DAY)


def texts(cars: Cars, name: str) -> np.ndarray:
    """A text column as an array of objects, with None for unknown."""
    return each(cars, name, str, None)


def is_known(cars: Cars, name: str) -> np.ndarray:
    return np.asarray(pd.notna(cars[name])) if name in cars else np.zeros(len(cars), bool)


def text_hash(text: str) -> int:
    hashed = hashlib.blake2b(text.encode(errors="replace"), digest_size=8)
    return int.from_bytes(hashed.digest()) if text else 0


def hashes(cars: Cars, name: str, key: Callable[[str], str] = name_key) -> np.ndarray:
    return each(cars, name, lambda text: text_hash(key(text)), 0).astype(np.uint64)


def items(cars: Cars, name: str) -> np.ndarray:
    """The hashes of each car's entries in a joined list, such as its equipment."""
    return each(cars, name, lambda text: tuple(sorted({*map(item_hash, text.split(SEPARATOR))} - {0})), ())


def combine(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Hash several labels into one. The result is unstated wherever one of `others` is."""
    unstated = np.zeros(first.shape, dtype=bool)
    for other in others:
        first = (first ^ (first >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + other
        unstated |= other == UNSTATED
    return np.where(unstated, UNSTATED, first)


def look_up(known: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each label's place in the sorted array `known`, or -1."""
    if not len(known):
        return np.full(labels.shape, -1)
    places = np.minimum(known.searchsorted(labels), len(known) - 1)
    return np.where(known[places] == labels, places, -1)


def is_among(texts: pd.Series, others: pd.Series) -> np.ndarray:
    """Whether each text is among the others. `Series.isin` takes seconds where there are very many."""
    return pc.is_in(pa.array(texts), pa.array(others.astype(texts.dtype))).to_numpy(zero_copy_only=False)


def frequent(labels: np.ndarray, at_least: int, at_most: int) -> np.ndarray:
    """The commonest stated labels, sorted for `look_up`."""
    distinct, counts = np.unique(labels[labels != UNSTATED], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:at_most]
    return np.sort(distinct[commonest[counts[commonest] >= at_least]])


def sizes(bag: np.ndarray) -> np.ndarray:
    return np.fromiter(map(len, bag), dtype=np.int64, count=len(bag))


def unpack(bag: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the hash of every entry."""
    rows = np.repeat(np.arange(len(bag)), sizes(bag))
    return rows, np.fromiter(chain.from_iterable(bag), dtype=np.uint64, count=len(rows))


def runs(first: np.ndarray, counts: np.ndarray, stride: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Expand runs of numbers, and say which run each number came from.

    `first=[10, 20]` and `counts=[2, 3]` give `[10, 11, 20, 21, 22]` and `[0, 0, 1, 1, 1]`.
    """
    places = np.repeat(np.arange(len(first)), counts)
    return first[places] + stride * (np.arange(len(places)) - (np.cumsum(counts) - counts)[places]), places


def take(columns: Columns, rows: np.ndarray | slice) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def columns_of(frame: pd.DataFrame) -> Columns:
    """The frame's columns that hold any value, as arrays of the types that `Features` uses."""
    columns = {}
    for name in frame.columns[frame.notna().any()].tolist():
        kind = frame[name].dtype.kind
        if kind == "O":
            # Arrow makes one Python string for all the cells that are equal.
            columns[name] = pa.array(frame[name]).to_numpy(zero_copy_only=False)
        else:
            columns[name] = (
                dates(frame, name) if kind == "M" else frame[name].to_numpy(float, na_value=np.nan)
            )
    return columns


def stacked(*parts: Columns) -> Columns:
    """The rows of all the parts. A column that a part lacks is unknown there."""
    sizes = [len(next(iter(part.values()), ())) for part in parts]
    types = {name: column.dtype for part in parts for name, column in part.items()}
    return {
        name: np.concatenate(
            [
                part[name] if name in part else np.full(size, None, kind)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        for name, kind in types.items()
    }


def objects(values: list) -> np.ndarray:
    return np.fromiter(values, dtype=object, count=len(values))


def each(cars: Cars, name: str, read: Callable[[str], object], unstated: object) -> np.ndarray:
    """Apply `read` to a text column, once for each distinct value. Unknown cells give `unstated`."""
    if name not in cars:
        return objects([unstated]).repeat(len(cars))
    return read_each(cars[name], read, unstated)


def read_each(column: np.ndarray | pd.Series, read: Callable[[Any], object], unstated: object) -> np.ndarray:
    if isinstance(column, pd.Series):
        codes, distinct = column.array.factorize()
        return objects([*(read(str(text)) for text in distinct.tolist()), unstated])[codes]
    cells = column.tolist()
    values = {cell: unstated if cell is None else read(cell) for cell in set(cells)}
    return objects([values[cell] for cell in cells])


def distinct_rows(*columns: pd.Series | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows. Return each row's number, and the place of each number's first row.

    The rows a, b, a, c give `[0, 1, 0, 2]` and `[0, 1, 3]`.
    """
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        own, distinct = pd.factorize(column)
        codes = pd.factorize(codes * (len(distinct) + 1) + own + 1)[0]
    return codes, np.flatnonzero(~pd.Index(codes).duplicated())


def or_else(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The values, with the others in place of those that are unknown."""
    is_unknown = pd.isna(values)
    if is_unknown.all() or pd.isna(others).all():
        # An array of nothing known may be of any type, which must not spread.
        return others if is_unknown.all() else values
    return np.where(is_unknown, others, values)


def plain_values(column: np.ndarray | pd.Series) -> list[Any]:
    """The column as a list of Python's own floats, dates and strings, with None for unknown."""
    values = np.asarray(column, "datetime64[D]") if column.dtype.kind == "M" else np.asarray(column)
    plain = values.astype(object)
    plain[pd.isna(values)] = None
    return plain.tolist()


def known_values(columns: Columns | pd.DataFrame) -> list[dict[str, Any]]:
    """A dict for each row, of the values that it has."""
    values = {name: plain_values(columns[name]) for name in columns}
    rows: list[dict[str, Any]] = [{} for _ in next(iter(values.values()), ())]
    for name, column in values.items():
        if column.count(None) == len(rows):
            continue
        for row, value in zip(rows, column, strict=True):
            if value is not None:
                row[name] = value
    return rows


def records(kind: type[Record], columns: Cars | Columns, **others: list[Any]) -> list[Record]:
    """A dataclass for each row. Each field comes from `others`, or else from the column of its name."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return list(
        map(kind, *(others[name] if name in others else plain_values(columns[name]) for name in names))
    )


@lru_cache(maxsize=65_536)
def item_hash(text: str) -> int:
    return text_hash(name_key(text))


def map_distinct(column: pd.Series, read: Callable[[str], Any], dtype: str = TEXT) -> pd.Series:
    """Apply `read` to a column, once for each distinct value. Unknown cells stay unknown."""
    codes, distinct = column.array.factorize()
    given = distinct.tolist()
    if (found := list(map(read, given))) == given and column.dtype == dtype:
        return column.copy(deep=False)
    values = pd.array([*found, None], dtype=dtype)
    return pd.Series(values.take(codes), index=column.index, dtype=dtype, copy=False)
