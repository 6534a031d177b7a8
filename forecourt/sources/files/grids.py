"""Turns a file's bytes into grids of text: CSV, workbooks, Parquet and JSON, gzipped or not."""

import csv
import datetime as dt
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from forecourt.errors import ForecourtError
from forecourt.listings.record import SEPARATOR
from forecourt.sources.files import limits
from forecourt.sources.files.headers import read_header

# Titles and notes above a header take fewer rows than this.
HEAD_ROWS = 40
_HEAD_CHARACTERS = 30_000
# Pictures and programs show a NUL this early. A table may have a stray one in a later cell.
_SIGNATURE_CHARACTERS = 16
_SEPARATORS = ",;\t|"
# What Windows saves text in, by the currency of the country. Elsewhere it is cp1252.
_CODE_PAGES = {
    **dict.fromkeys(("HUF", "PLN", "CZK", "RON", "RSD"), "cp1250"),
    **dict.fromkeys(("RUB", "UAH", "BGN", "BYN", "KZT"), "cp1251"),
    "TRY": "cp1254",
}
_DAMAGE = (
    *(OSError, EOFError, ValueError, OverflowError, RuntimeError),
    *(zlib.error, zipfile.BadZipFile, CalamineError, pa.ArrowException),
)


class BrokenRow(list[str]):
    """A line of CSV whose quotation marks make no sense, as one cell."""


@dataclass(frozen=True)
class Grid:
    rows: Iterable[list[str]]
    # The number of the first row. Records have no header row, so theirs is row 0.
    first_row: int = 1
    sheet: str = ""


def read_grids(path: Path, currency: str, header_score: Callable[[Sequence[str]], int]) -> list[Grid]:
    """One grid, or one for each visible sheet. CSV is read in the way that gives the best header."""
    with _explained():
        data = _unpacked(path)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _workbook(data)
    if data.startswith(b"PAR1"):
        return [Grid(_parquet_rows(data), first_row=0)]
    text = (
        UnicodeDammit(data, user_encodings=["utf-8", _CODE_PAGES.get(currency, "cp1252")]).unicode_markup
        or ""
    )
    if "\0" in text[:_SIGNATURE_CHARACTERS]:
        raise ForecourtError("it is not a table; save it as CSV, a workbook, Parquet or JSON Lines.")
    if re.match(r'\s*(\[\s*[\[\]{]|\{\s*")', text):
        return [_json(text)]
    return [
        Grid(_csv_rows(text, max(_SEPARATORS, key=lambda separator: _fitness(text, separator, header_score))))
    ]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise ForecourtError(f"it cannot be read ({error.strerror}); check the file.") from error
        raise ForecourtError("it is damaged, cut short or locked with a password; save it again.") from error


def _unpacked(path: Path) -> bytes:
    limits.check_size(path.stat().st_size)
    with path.open("rb") as file:
        # A pipe has no size to check beforehand.
        data = file.read() if path.is_file() else file.read(limits.FILE_BYTES + 1)
    limits.check_size(len(data))
    if not data.startswith(b"\x1f\x8b"):
        return data
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
        # Seeking unpacks without keeping, so a bomb is refused before it takes any memory.
        limits.check_unpacked_size(packed.seek(limits.UNPACKED_BYTES + 1))
    return gzip.decompress(data)


def _fitness(text: str, separator: str, header_score: Callable[[Sequence[str]], int]) -> tuple[int, int]:
    reader = csv.reader(io.StringIO(text[:_HEAD_CHARACTERS], newline=""), delimiter=separator)
    rows = [row for row in islice(filter(any, reader), HEAD_ROWS) if len(row) > 1]
    # Rows of cars hold numbers, and a header hardly ever does.
    worded = (row for row in rows if sum(cell[:1].isdigit() for cell in row) < len(row) / 5)
    return max(map(header_score, worded), default=0), len(rows)


def _csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = re.finditer(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", text)
    line = ""

    def remembered() -> Iterator[str]:
        nonlocal line
        for match in lines:
            line = match[0]
            yield line

    reader = csv.reader(remembered(), delimiter=separator, strict=True, skipinitialspace=separator != "\t")
    while True:
        start = reader.line_num + 1
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                limits.check_cell(csv.field_size_limit())
            if reader.line_num > start:
                raise ForecourtError(
                    f"a quotation mark on line {start} is never closed; mend that line."
                ) from error
            yield BrokenRow([line.strip()])


def _text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, dt.datetime) and cell.time() == dt.time():
        return cell.date().isoformat()
    if isinstance(cell, list):
        return SEPARATOR.join(_text(item) for item in cell if not isinstance(item, dict | list))
    return str(cell)


def _workbook(data: bytes) -> list[Grid]:
    if data.startswith(b"PK"):
        _check_archive(zipfile.ZipFile(io.BytesIO(data)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    grids = []
    for name in (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        limits.check_shape(sheet.height, sheet.width)
        rows = ([_text(cell) for cell in row] for row in sheet.to_python())
        grids.append(Grid(rows, first_row=sheet.start[0] + 1 if sheet.start else 1, sheet=name))
    return grids


def _check_archive(archive: zipfile.ZipFile) -> None:
    if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise ForecourtError("it is a zip archive; unpack it and import the files inside.")
    limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
    # One stray cell far down and to the right would make the reader allocate the whole rectangle.
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            rows = columns = 0
            for cell in re.finditer(rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>', archive.read(name)):
                rows = max(rows, int(cell[2]))
                columns = max(columns, sum(26**i * (letter - 64) for i, letter in enumerate(cell[1][::-1])))
            limits.check_shape(rows, columns)


def _parquet_rows(data: bytes) -> Iterator[list[str]]:
    with _explained():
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
            yield from map(list, zip(*(map(_text, column.to_pylist()) for column in columns), strict=True))


def _flat_table(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _json(text: str) -> Grid:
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
    if any(read_header(key).field in ("price", "model") for key in document):
        return [document]
    return max((value for value in document.values() if isinstance(value, list)), key=len, default=[document])


def _flattened(record: Any, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, str]]:
    limits.check_depth(depth)
    if not isinstance(record, dict):
        raise ForecourtError("its JSON is not a list of records; save one object a car.")
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
        else:
            yield _whole(prefix + key), _whole(_text(value))


def _whole(text: str) -> str:
    """JSON can hold half of a surrogate pair, which is not text."""
    return text.encode(errors="replace").decode()


def _records(records: list[dict[str, str]]) -> Grid:
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check_shape(len(records), len(names))
    return Grid([names, *([record.get(name, "") for name in names] for record in records)], first_row=0)
