"""CSV, with whichever separator gives the best header."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from forecourt.errors import ForecourtError
from forecourt.sources.files import limits
from forecourt.sources.files.grid import Grid

# Titles and notes above a header take fewer rows than this.
HEAD_ROWS = 40
_HEAD_CHARACTERS = 30_000
_SEPARATORS = ",;\t|"
# In one row. A quoted cell may hold many too.
_MOST_SEPARATORS = limits.COLUMNS + limits.CELL_CHARACTERS


class BrokenRow(list[str]):
    """A line of CSV whose quotation marks make no sense, as one cell."""


def read_delimited(text: str, header_score: Callable[[Sequence[str]], int]) -> Grid:
    separator = max(_SEPARATORS, key=lambda separator: _fitness(text, separator, header_score))
    limits.check_shape(text.count("\n"), 1)
    return Grid(_csv_rows(text, separator))


def _fitness(text: str, separator: str, header_score: Callable[[Sequence[str]], int]) -> tuple[int, int]:
    reader = csv.reader(io.StringIO(text[:_HEAD_CHARACTERS], newline=""), delimiter=separator)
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
