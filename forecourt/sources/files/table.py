"""Finds the table in a file: its header, and its rows without titles, blanks and repeated headers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecourt.errors import ForecourtError
from forecourt.listings.names import name_key
from forecourt.sources.files import limits
from forecourt.sources.files.delimited import HEAD_ROWS, SURE_HEADER, BrokenRow
from forecourt.sources.files.formats import read_grids
from forecourt.sources.files.grid import Grid
from forecourt.sources.files.headers import read_header
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.report import RowNote

# Unpacking and Arrow let other threads run. Each thread holds a whole file or column in memory.
THREADS = 2
# Cells are packed as they are read, this many at a time, to keep memory near the size of the file.
_CHUNK_CELLS = 500_000
# This many rows are enough to show whether the header lacks a name for the first column.
_ROWS_UNDER_HEADER = 5

_NumberedRows = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Table:
    path: Path
    header: tuple[str, ...]
    columns: tuple[pa.ChunkedArray, ...]
    row_numbers: np.ndarray
    # Rows in `columns` whose cells cannot be trusted to be in the right place.
    broken: tuple[RowNote, ...]
    # Rows that are not in `columns`.
    skipped: tuple[RowNote, ...]
    notes: tuple[str, ...]
    encoding: str | None = None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Starts the message of any error inside with the file's name."""
    try:
        yield
    except ForecourtError as error:
        raise ForecourtError(f"{path.name}: {error}") from error


def read_table(path: Path, options: ImportOptions) -> Table:
    mapped = frozenset(name_key(name) for name in (*options.mapping, *options.remembered_mapping))
    score = partial(_header_score, mapped=mapped)
    with naming(path):
        tables = [table for grid in read_grids(path, options, score) if (table := _table(path, grid, mapped))]
        if not tables:
            raise ForecourtError("it is empty; give a file with a header and one row a car.")
    (sheet, best), *others = sorted(tables, key=lambda found: -min(score(found[1].header), SURE_HEADER))
    if not others:
        return best
    unread = ", ".join(f"'{name}' ({len(table.row_numbers)} rows)" for name, table in others)
    note = f"Read sheet '{sheet}' only, not {unread}; save a sheet as its own file to read it."
    return replace(best, notes=(note,))


def _header_score(row: Sequence[str], mapped: frozenset[str]) -> int:
    """How many fields the row names. Numbers name none, so most rows of cars are passed over quickly."""
    names = [cell for cell in row[: limits.COLUMNS] if not cell[:1].isdigit()]
    found = {name if mapped and name_key(name) in mapped else read_header(name).field for name in names}
    return len(found - {None})


def _table(path: Path, grid: Grid, mapped: frozenset[str]) -> tuple[str, Table] | None:
    rows = ((number, row) for number, row in enumerate(grid.rows, grid.first_row) if "".join(row).strip())
    at, head = _head(rows, mapped)
    if not head:
        return None
    header = _header(head[at][1], [row for _, row in head[at + 1 :]])
    skipped = [RowNote(number, "above the header") for number, _ in head[:at]]
    broken: list[RowNote] = []
    if (columns := _plain_body(grid, head[at][0], header)) is not None:
        numbers = head[at][0] + 1 + np.arange(len(columns[0]))
    else:
        body = _fitted_to_header(chain(head[at + 1 :], rows), head[at][1], len(header), broken, skipped)
        numbers, columns = _packed(body, len(header))
    return grid.sheet, Table(
        path, header, columns, numbers, tuple(broken), tuple(skipped), grid.notes, grid.encoding
    )


def _head(rows: _NumberedRows, mapped: frozenset[str]) -> tuple[int, list[tuple[int, list[str]]]]:
    """Return the header's place among the first rows, and those rows, including a few under it."""
    head, scores = [], []
    for number, row in islice(rows, HEAD_ROWS):
        head.append((number, row))
        scores.append(_header_score(row, mapped))
        if scores[-1] >= SURE_HEADER:
            return len(head) - 1, [*head, *islice(rows, _ROWS_UNDER_HEADER)]
    if max(scores, default=0) > 1:
        return scores.index(max(scores)), head
    filled = [sum(bool(cell.strip()) for cell in row) for _, row in head]
    return next((at for at, count in enumerate(filled) if 2 * count > max(filled)), 0), head


def _header(names: list[str], rows: list[list[str]]) -> tuple[str, ...]:
    limits.check_shape(1, len(names))
    # R writes each row's name without a name for that column.
    if len(rows) > 1 and all(len(row) == len(names) + 1 and row[0].isdigit() and row[-1] for row in rows):
        counted = [int(row[0][:18]) for row in rows]
        if counted == list(range(counted[0], counted[0] + len(rows))) and counted[0] <= 1:
            names = ["", *names]
    return tuple(name.strip() for name in names)


def _plain_body(grid: Grid, header_row: int, header: Sequence[str]) -> tuple[pa.ChunkedArray, ...] | None:
    """The grid's own columns below the header, unless a row there is blank or may repeat the header."""
    if len(grid.columns) != len(header):
        return None
    body = tuple(column[header_row:] for column in grid.columns)
    if pc.any(pc.equal(body[1], grid.columns[1][header_row - 1])).as_py():
        return None
    _check_cells(pa.chunked_array([chunk for column in grid.columns for chunk in column.chunks]))
    # One column with no blank cell shows that no row is blank.
    is_filled = (pc.min(pc.binary_length(pc.utf8_trim_whitespace(column))).as_py() for column in body)
    return body if any(is_filled) else None


def _check_cells(cells: pa.ChunkedArray | pa.Array) -> None:
    # Bytes are far quicker to count than characters, and are never fewer.
    if pc.max(pc.binary_length(cells)).as_py() > limits.CELL_CHARACTERS:
        limits.check_cell(pc.max(pc.utf8_length(cells)).as_py())


def _fitted_to_header(
    rows: _NumberedRows, header_row: list[str], width: int, broken: list[RowNote], skipped: list[RowNote]
) -> _NumberedRows:
    """Rows of the header's width. What is wrong with them is added to `broken` and `skipped`."""
    short_rows, last_is_short, number = 0, False, 0
    for number, row in rows:
        last_is_short = False
        if row[1:] == header_row[1:] and row[0].lstrip("\ufeff") == header_row[0]:
            skipped.append(RowNote(number, "the header again"))
            continue
        if isinstance(row, BrokenRow):
            broken.append(RowNote(number, "its quotation marks do not pair up"))
        elif len(row) > width and "".join(row[width:]).strip():
            broken.append(RowNote(number, f"it has {len(row)} cells and the header has {width}"))
        elif len(row) < width:
            short_rows, last_is_short = short_rows + 1, True
        yield number, row if len(row) == width else (row + [""] * width)[:width]
    # Some programs leave out empty cells at the end of every row; a lone short row at the end was cut off.
    if last_is_short and short_rows == 1 and number > HEAD_ROWS:
        broken.append(RowNote(number, "the file ends in the middle of it"))


def _packed(rows: _NumberedRows, width: int) -> tuple[np.ndarray, tuple[pa.ChunkedArray, ...]]:
    numbers: list[int] = []
    chunks = []
    while chunk := list(islice(rows, _CHUNK_CELLS // width)):
        numbers += (number for number, _ in chunk)
        limits.check_shape(len(numbers), width)
        cells = pa.array([cell for _, row in chunk for cell in row], pa.large_string())
        _check_cells(cells)
        chunks.append([cells.take(np.arange(at, len(cells), width)) for at in range(width)])
    columns = tuple(
        pa.chunked_array([chunk[at] for chunk in chunks], pa.large_string()) for at in range(width)
    )
    return np.array(numbers, dtype=int), columns
