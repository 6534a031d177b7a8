"""Rows of text, which is what every file format is turned into."""

import datetime as dt
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError

from forecourt.errors import ForecourtError
from forecourt.listings.record import SEPARATOR

_DAMAGE = (
    *(OSError, EOFError, ValueError, OverflowError, RuntimeError),
    *(zlib.error, zipfile.BadZipFile, CalamineError, pa.ArrowException),
)


@dataclass(frozen=True)
class Grid:
    rows: Iterable[list[str]]
    # The number of the first row. Records have no header row, so theirs is row 0.
    first_row: int = 1
    sheet: str = ""
    # Only a text file has an encoding.
    encoding: str | None = None
    notes: tuple[str, ...] = ()
    # The same rows as columns, if they are all of one width and none is empty.
    columns: Sequence[pa.ChunkedArray] = ()


def cell_text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, dt.datetime) and cell.time() == dt.time():
        return cell.date().isoformat()
    if isinstance(cell, list):
        return SEPARATOR.join(cell_text(item) for item in cell if not isinstance(item, dict | list))
    return str(cell)


@contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise ForecourtError(f"it cannot be read ({error.strerror}); check the file.") from error
        raise ForecourtError("it is damaged, cut short or locked with a password; save it again.") from error
