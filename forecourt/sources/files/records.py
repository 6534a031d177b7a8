"""Formats with one record a car: Parquet, JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from forecourt.errors import ForecourtError
from forecourt.sources.files import limits
from forecourt.sources.files.grid import Grid, cell_text, explaining_damage
from forecourt.sources.files.headers import read_header

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# Nested names are joined, and a long one would be repeated for everything under it.
_LONGEST_PREFIX = 200
_BATCH_ROWS = 1_000


def read_parquet(data: bytes) -> Grid:
    return Grid(_parquet_rows(data), first_row=0)


def _parquet_rows(data: bytes) -> Iterator[list[str]]:
    with explaining_damage():
        _check_parquet(data)
        file = pq.ParquetFile(pa.BufferReader(data))
        yield _flat_table(file.schema_arrow.empty_table()).column_names
        for batch in file.iter_batches(batch_size=_BATCH_ROWS):
            columns = _flat_table(pa.table(batch)).columns
            yield from map(
                list, zip(*(map(cell_text, column.to_pylist()) for column in columns), strict=True)
            )


def _check_parquet(data: bytes) -> None:
    """Refuse a file that would unpack to more than the limits, without unpacking it.

    Parquet stores a repeated value once, so a tiny file can unpack to any size.
    """
    layout = pq.read_metadata(pa.BufferReader(data))
    limits.check_shape(layout.num_rows, layout.num_columns)
    groups = [layout.row_group(number) for number in range(layout.num_row_groups)]
    size = sum(group.total_byte_size for group in groups)
    limits.check_unpacked_size(size)
    leaves = [layout.schema.column(number) for number in range(layout.num_columns)]
    counts = [sum(group.column(number).num_values for group in groups) for number in range(len(leaves))]
    # The items of a list count as cells, and as the characters of the one cell that they are joined into.
    limits.check_shape(sum(counts), 1)
    limits.check_cell(max(counts, default=0) // max(layout.num_rows, 1))
    limits.check_unpacked_size(sum(count * leaf.length for count, leaf in zip(counts, leaves, strict=True)))
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    packed = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts)
    for group in range(len(groups)):
        for column in packed.read_row_group(group, columns=texts).columns:
            size += sum(map(_unpacked_size, column.chunks))
            limits.check_unpacked_size(size)


def _unpacked_size(values: pa.Array) -> int:
    if isinstance(values, pa.DictionaryArray):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    if isinstance(values, pa.StructArray):
        return sum(map(_unpacked_size, values.flatten()))
    return _unpacked_size(values.values) if pa.types.is_nested(values.type) else values.nbytes


def _flat_table(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def read_json(text: str) -> Grid:
    # Each value costs far more memory than its text, so they are counted first.
    limits.check_shape(text.count(",") + text.count("\n"), 1)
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
            yield _valid_text(prefix + key), _valid_text(cell_text(value))


def _valid_text(text: str) -> str:
    """Replace any half of a surrogate pair, which JSON allows but which cannot be encoded."""
    return text.encode(errors="replace").decode()


def _records(records: list[dict[str, str]]) -> Grid:
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check_shape(len(records), len(names))
    return Grid([names, *([record.get(name, "") for name in names] for record in records)], first_row=0)
