"""CSV, with whichever separator gives the best header."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from forecourt.errors import ForecourtError
from forecourt.sources.files import limits
from forecourt.sources.files.grid import Grid

# Titles and notes above a header take fewer rows than this.
HEAD_ROWS = 40
# A row that names this many fields is the header, whatever follows it.
SURE_HEADER = 4
_HEAD_CHARACTERS = 30_000
_SEPARATORS = ",;\t|"
# The most separators that one row may have. It allows for those inside a quoted cell.
_MOST_SEPARATORS = limits.COLUMNS + limits.CELL_CHARACTERS


class BrokenRow(list[str]):
    """A line of CSV whose quotation marks make no sense, as one cell."""


def read_delimited(text: str, header_score: Callable[[Sequence[str]], int]) -> Grid:
    separator = _separator(text[:_HEAD_CHARACTERS], header_score)
    lines = text.count("\n") + (not text.endswith("\n"))
    limits.check_shape(lines, 1)
    return Grid(_csv_rows(text, separator), columns=_regular_columns(text, separator, lines))


def _separator(head: str, header_score: Callable[[Sequence[str]], int]) -> str:
    first_line = head.partition("\n")[0]
    commonest = max(_SEPARATORS, key=first_line.count)
    if header_score(first_line.split(commonest)) >= SURE_HEADER:
        return commonest
    return max(_SEPARATORS, key=lambda separator: _fitness(head, separator, header_score))


def _regular_columns(text: str, separator: str, lines: int) -> list[pa.ChunkedArray]:
    """Read the text with Arrow, or return no columns if it is too irregular for that.

    Arrow is far faster than the csv module, but needs one line for each row, and rows of one width.
    """
    width = text.count(separator, 0, text.find("\n")) + 1
    if (
        not 1 < width <= limits.COLUMNS
        or width * lines > limits.CELLS
        or len(text) > lines * _MOST_SEPARATORS
    ):
        return []
    data, between = text.encode(), re.escape(separator)
    # Each quotation mark must open or close a whole cell, or be doubled inside one.
    whole_cells = rf'\A(?:(?:[^"]*[{between}\n])?"(?:[^"]|"")*"[{between}\r\n])*[^"]*\z'
    if b'"' in data and not pc.match_substring_regex(pa.array([data + b"\n"]), whole_cells)[0].as_py():
        return []
    names = list(map(str, range(width)))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return []
    return table.columns if len(table) == lines else []


def _fitness(head: str, separator: str, header_score: Callable[[Sequence[str]], int]) -> tuple[int, int]:
    """Score a separator by the best header that it gives, and then by the number of rows that it splits."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    rows = [row for row in islice(filter(any, reader), HEAD_ROWS) if len(row) > 1]
    # Rows of cars hold numbers, and a header hardly ever does.
    worded = (row for row in rows if sum(cell[:1].isdigit() for cell in row) < len(row) / 5)
    return max(map(header_score, worded), default=0), len(rows)


def _csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = re.finditer(r"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]+", text)
    line, separators = "", 0

    def remembered() -> Iterator[str]:
        nonlocal line, separators
        for match in lines:
            # The reader builds a whole row before its cells can be counted.
            separators += text.count(separator, *match.span())
            if separators > _MOST_SEPARATORS:
                limits.check_shape(1, separators)
            line = match[0]
            yield line

    reader = csv.reader(remembered(), delimiter=separator, strict=True, skipinitialspace=separator != "\t")
    while True:
        start, separators = reader.line_num + 1, 0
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
