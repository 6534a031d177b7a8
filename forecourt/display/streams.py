"""Writing a table in one or more parts, so that memory does not limit its size."""

import json
from collections.abc import Callable, Iterator
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from forecourt.display.tables import to_csv, to_records


def write_csv(parts: Iterator[pd.DataFrame], file: BinaryIO) -> None:
    for number, part in enumerate(parts):
        file.write(to_csv(part, with_header=number == 0).encode())


def write_json(parts: Iterator[pd.DataFrame], file: BinaryIO) -> None:
    file.write(b"[")
    for number, part in enumerate(part for part in parts if len(part)):
        records = json.dumps(to_records(part), ensure_ascii=False, allow_nan=False)[1:-1]
        file.write((f", {records}" if number else records).encode())
    file.write(b"]\n")


def write_parquet(parts: Iterator[pd.DataFrame], file: BinaryIO) -> None:
    first = pa.Table.from_pandas(next(parts), preserve_index=False)
    with parquet.ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(pa.Table.from_pandas(part, first.schema, preserve_index=False))


WRITERS: dict[str, Callable[[Iterator[pd.DataFrame], BinaryIO], None]] = {
    "csv": write_csv,
    "json": write_json,
    "parquet": write_parquet,
}
