"""Frames in and out of PostgreSQL through COPY."""

import io
import json
from collections.abc import Iterable, Mapping
from typing import Any, cast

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

_TEXT = pa.large_string()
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


def copy_out(connection: sa.Connection, query: sa.Select, index: str | None = None) -> pd.DataFrame:
    """The query's rows, with a column `extras` spread out again. The column `index` labels them."""
    compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
    statement = f"COPY ({compiled}) TO STDOUT (FORMAT csv, HEADER)".encode()
    content = io.BytesIO()
    with _cursor(connection) as cursor, cursor.copy(statement, compiled.params) as copy:
        content.writelines(copy)
    table = csv.read_csv(
        pa.BufferReader(content.getbuffer()),
        csv.ReadOptions(use_threads=False, block_size=1 << 26),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(
            column_types={name: _arrow_type(column) for name, column in query.selected_columns.items()},
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        ),
    )
    columns: dict[str, Any] = {}
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if name == "extras":
            columns |= _unpacked(cells)
        elif cells.type == _TEXT:
            columns[name] = pd.array(cells, dtype=TEXT)
        elif COLUMNS.get(name) == "boolean":
            columns[name] = pd.array(cells.to_numpy(), dtype="boolean")
        else:
            columns[name] = cells.to_numpy()
    labels = columns.pop(index) if index else None
    return pd.DataFrame(columns, labels)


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
    """For a large frame of numbers that every answer needs. Parquet takes three times its size to read."""
    stored = io.BytesIO()
    feather.write_feather(pa.Table.from_pandas(frame), stored, "zstd", chunksize=max(len(frame), 1))
    return stored.getvalue()


def from_feather(content: bytes) -> pd.DataFrame:
    return feather.read_table(pa.BufferReader(content), use_threads=False).to_pandas(split_blocks=True)


def read_bytes(connection: sa.Connection, query: sa.Select) -> bytes:
    """One large value."""
    [(content,)] = read_binary(connection, query)
    return content


def read_binary(connection: sa.Connection, query: sa.Select) -> list[Any]:
    """For large values. As text they would be twice the size, and the connection would keep the memory."""
    compiled = query.compile(connection)
    with _cursor(connection) as cursor:
        return cursor.execute(str(compiled).encode(), compiled.params, binary=True).fetchall()


def _cursor(connection: sa.Connection) -> psycopg.Cursor:
    return cast(psycopg.Connection, connection.connection.driver_connection).cursor()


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
