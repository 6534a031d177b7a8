"""Frames in and out of PostgreSQL through COPY."""

import io
import json
from collections.abc import Container, Iterable, Mapping
from functools import reduce
from itertools import islice
from typing import Any, cast

import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
import sqlalchemy as sa
from pandas.api.extensions import ExtensionArray
from psycopg import sql
from pyarrow import csv, feather
from sqlalchemy.dialects.postgresql import ARRAY

from forecourt.dictionary import DAY, TEXT
from forecourt.listings.record import COLUMNS, EXTRA, extra_columns

# The values themselves, or the parameter that will give them to a query that is built once.
Values = Iterable[Any] | sa.BindParameter

ROWS_AT_ONCE = 50_000
_TEXT = pa.large_string()
_CATEGORY = pa.dictionary(pa.int32(), pa.string())
_ARROW_TYPES: Mapping[type, pa.DataType] = {
    sa.Integer: pa.int64(),
    sa.Float: pa.float64(),
    sa.Boolean: pa.bool_(),
    sa.Date: pa.timestamp("s"),
}


def copy_in(connection: sa.Connection, table: sa.Table, frame: pd.DataFrame) -> None:
    """Append the frame's columns to the table. Its `extra_*` columns go into the column `extras`."""
    if frame.empty:
        return
    extras = extra_columns(frame)
    columns = {
        name: pa.array(frame[name], from_pandas=True) for name in frame.columns.tolist() if name not in extras
    }
    if extras:
        columns["extras"] = pa.array(_packed(frame[extras]))
    content = pa.BufferOutputStream()
    csv.write_csv(pa.table(columns), content, csv.WriteOptions(include_header=False))
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(
        sql.Identifier(table.name), sql.SQL(", ").join(map(sql.Identifier, columns))
    )
    with _cursor(connection) as cursor, cursor.copy(statement) as copy:
        copy.write(memoryview(content.getvalue()).cast("B"))


def copy_out(
    connection: sa.Connection, query: sa.Select, index: str | None = None, categorical: Container[str] = ()
) -> pd.DataFrame:
    """The query's rows, with a column `extras` spread out again. The column `index` labels them."""
    compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
    statement = f"COPY ({compiled}) TO STDOUT (FORMAT csv)".encode()
    types = {
        name: _CATEGORY if name in categorical else _arrow_type(column)
        for name, column in query.selected_columns.items()
    }
    parts = [pa.schema(types).empty_table()]
    with _cursor(connection) as cursor, cursor.copy(statement, compiled.params) as copy:
        # A part at a time, so that the text of a large table is never in memory whole.
        rows = iter(copy)
        while content := b"".join(islice(rows, ROWS_AT_ONCE)):
            parts.append(_parsed(content, types))
    unread = dict(zip(types, pa.concat_tables(parts[1:] or parts).columns, strict=True))
    del parts
    columns: dict[str, Any] = {}
    for name in types:
        cells = unread.pop(name)
        if name == "extras":
            columns |= _unpacked(cells)
        elif cells.type == _TEXT:
            columns[name] = pd.array(cells, dtype=TEXT)
        elif cells.type == _CATEGORY:
            columns[name] = cells.to_pandas().array
        elif COLUMNS.get(name) == "boolean":
            columns[name] = pd.array(cells.to_numpy(), dtype="boolean")
        else:
            columns[name] = np.require(cells.to_numpy(), requirements=["WRITEABLE"])
    labels = columns.pop(index) if index else None
    return pd.DataFrame(columns, labels, copy=False)


def read_numbers(connection: sa.Connection, query: sa.Select) -> pd.DataFrame:
    """Read a query of integers, floats and dates, far faster than `copy_out`. Only floats may be NULL.

    PostgreSQL joins all the values into one string of bytes, so Python does nothing for each row.
    """
    columns = query.selected_columns
    types = {name: ">f8" if isinstance(column.type, sa.Float) else ">i8" for name, column in columns.items()}
    row = reduce(sa.ColumnElement.concat, map(_as_eight_bytes, columns))
    joined = query.with_only_columns(sa.func.string_agg(row, sa.null()), maintain_column_froms=True)
    rows = np.frombuffer(read_bytes(connection, joined) or b"", list(types.items()))
    frame = pd.DataFrame({name: rows[name].astype(kind[1:]) for name, kind in types.items()})
    dated = [name for name, column in columns.items() if isinstance(column.type, sa.Date)]
    return frame.assign(**{name: frame[name].to_numpy().view("datetime64[D]").astype(DAY) for name in dated})


def among(column: sa.ColumnElement[Any], values: Values) -> sa.ColumnElement[bool]:
    """`column IN values`, sent as one array however many there are."""
    return column == sa.any_(array_of(values, column))


def array_of(values: Values, column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """An array of the column's type."""
    if isinstance(values, sa.BindParameter):
        return sa.bindparam(values.key, type_=ARRAY(column.type))
    return sa.literal(
        pd.Index(values if isinstance(values, pd.Index) else list(values)).tolist(), ARRAY(column.type)
    )


def to_parquet(frame: pd.DataFrame) -> bytes:
    return frame.to_parquet(compression="zstd")


def from_parquet(content: bytes) -> pd.DataFrame:
    frame = pd.read_parquet(io.BytesIO(content))
    return frame.astype(dict.fromkeys(frame.select_dtypes("datetime"), DAY))


def to_feather(frame: pd.DataFrame) -> bytes:
    """Serialise a large frame that every answer loads. Reading Parquet takes three times its size."""
    stored = io.BytesIO()
    feather.write_feather(pa.Table.from_pandas(frame), stored, "zstd", chunksize=max(len(frame), 1))
    return stored.getvalue()


def from_feather(content: bytes) -> pd.DataFrame:
    return feather.read_table(pa.BufferReader(content), use_threads=False).to_pandas(split_blocks=True)


def read_bytes(connection: sa.Connection, query: sa.Select) -> bytes:
    """Read the single large value that a query returns."""
    [(content,)] = read_binary(connection, query)
    return content


def read_binary(connection: sa.Connection, query: sa.Select) -> list[Any]:
    """Run a query in PostgreSQL's binary format, which suits large values.

    As text they would be twice the size, and the connection would keep that memory.
    """
    compiled = query.compile(connection)
    with _cursor(connection) as cursor:
        return cursor.execute(str(compiled).encode(), compiled.params, binary=True).fetchall()


def _cursor(connection: sa.Connection) -> psycopg.Cursor:
    return cast(psycopg.Connection, connection.connection.driver_connection).cursor()


def _as_eight_bytes(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    if isinstance(column.type, sa.Float):
        return sa.func.float8send(sa.func.coalesce(column, sa.literal_column("'NaN'")))
    if isinstance(column.type, sa.Date):
        return sa.func.int8send(column.op("-")(sa.literal_column("DATE '1970-01-01'")))
    return sa.func.int8send(column)


def _parsed(content: bytes, types: Mapping[str, pa.DataType]) -> pa.Table:
    return csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=list(types)),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=types,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        ),
    )


def _arrow_type(column: sa.ColumnElement[Any]) -> pa.DataType:
    return next((arrow for kind, arrow in _ARROW_TYPES.items() if isinstance(column.type, kind)), _TEXT)


def _packed(extras: pd.DataFrame) -> pd.Series:
    names = [name.removeprefix(EXTRA) for name in extras.columns]
    rows = (
        {name: value for name, value in zip(names, row, strict=True) if value is not None}
        for row in extras.to_numpy(object, na_value=None)
    )
    return pd.Series([json.dumps(row) if row else None for row in rows], index=extras.index, dtype=TEXT)


def _unpacked(extras: pa.ChunkedArray) -> dict[str, ExtensionArray]:
    codes, distinct = pd.array(extras, dtype=TEXT).factorize()
    rows: list[dict[str, str]] = [*map(json.loads, distinct.tolist()), {}]
    names = sorted(set().union(*rows))
    return {EXTRA + name: pd.array([row.get(name) for row in rows], dtype=TEXT).take(codes) for name in names}
