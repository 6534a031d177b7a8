"""Formats with one record a car: Parquet, JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from forecourt.errors import ForecourtError
from forecourt.sources.files import limits
from forecourt.sources.files.grid import Grid, cell_text, explaining_damage
from forecourt.sources.files.headers import read_header

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# Nested names are joined, and a long one would be repeated for everything under it.
_LONGEST_PREFIX = 200


def read_parquet(data: bytes) -> Grid:
    return Grid(_parquet_rows(data), first_row=0)


def _parquet_rows(data: bytes) -> Iterator[list[str]]:
    with explaining_damage():
        file = pq.ParquetFile(pa.BufferReader(data))
        sizes = file.metadata
        limits.check_shape(sizes.num_rows, sizes.num_columns)
        limits.check_unpacked_size(
            sum(sizes.row_group(n).total_byte_size for n in range(sizes.num_row_groups))
        )
        yield _flat_table(file.schema_arrow.empty_table()).column_names
        size = 0
        # Repeated values are stored once, so the size is known only as they are read.
        for batch in file.iter_batches(batch_size=1000):
            size += batch.nbytes
            limits.check_unpacked_size(size)
            columns = _flat_table(pa.table(batch)).columns
            yield from map(
                list, zip(*(map(cell_text, column.to_pylist()) for column in columns), strict=True)
            )


def _flat_table(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def read_json(text: str) -> Grid:
    decoder, values = json.JSONDecoder(strict=False, parse_int=str), []
    position = 0
    try:
        while start := re.compile(r"\S").search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise ForecourtError(f"line {error.lineno} is not valid JSON; mend or remove it.") from error
    except RecursionError:
        limits.check_depth(limits.JSON_DEPTH + 1)
    return _records(
        [dict(_flattened(record)) for record in (_cars_in(values[0]) if len(values) == 1 else values)]
    )


def _cars_in(document: Any) -> list[Any]:
    """The records of `[...]`, or of an envelope such as `{"total": 2, "listings": [...]}`."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or any(
        read_header(key).field in ("price", "model") for key in document
    ):
        return [document]
    return max((value for value in document.values() if isinstance(value, list)), key=len, default=[document])


def _flattened(record: Any, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, str]]:
    limits.check_depth(depth)
    if not isinstance(record, dict):
        raise ForecourtError("its JSON is not a list of records; save one object a car.")
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}."[-_LONGEST_PREFIX:], depth + 1)
        else:
            yield _whole(prefix + key), _whole(cell_text(value))


def _whole(text: str) -> str:
    """JSON can hold half of a surrogate pair, which is not text."""
    return text.encode(errors="replace").decode()


def _records(records: list[dict[str, str]]) -> Grid:
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check_shape(len(records), len(names))
    return Grid([names, *([record.get(name, "") for name in names] for record in records)], first_row=0)
