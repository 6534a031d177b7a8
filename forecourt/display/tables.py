"""Frames as CSV, workbooks and JSON records. Text in them never runs as a formula."""

import datetime as dt
import io
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from forecourt.dictionary import TEXT

# A spreadsheet would run text that starts like this.
_FORMULA = r"\s*[=+\-@\t\r]"
_PLAIN_NUMBER = r"\s*[+-]?[\d.,]*\s*"
# As many digits as a float holds without noise. A price in rials has eleven.
_FLOAT_FORMAT = "%.15g"
_WIDEST_PIXELS = 300
# A leading zero, or a sixteenth digit, would be lost in a spreadsheet's number.
_WHOLE_NUMBER = r"0|[1-9][0-9]{0,14}"


def with_notes(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Attach the sentences that a command would write to standard error, as `attrs["notes"]`."""
    table.attrs["notes"] = notes
    return table


def to_csv(frame: pd.DataFrame, with_header: bool = True) -> str:
    cells = pd.DataFrame({name: _cells(column) for name, column in frame.infer_objects().items()})
    header = with_header and _inert(pd.Series(cells.columns)).tolist()
    # With this line ending, a carriage return inside a cell is quoted too.
    return cells.to_csv(index=False, header=header, float_format=_FLOAT_FORMAT, lineterminator="\r\n")


def _cells(column: pd.Series) -> pd.Series:
    """Prepare a column for CSV. Numbers stay numbers, and all else becomes text that cannot run."""
    kind = pd.api.types.infer_dtype(column)
    if kind == "boolean":
        return column.map({True: "true", False: "false"})
    if kind in ("date", "datetime64"):
        return pd.to_datetime(column).dt.strftime("%Y-%m-%d")
    if not pd.api.types.is_numeric_dtype(column):
        return _inert(column)
    known = column.dropna()
    # Whole numbers are written several times faster as integers.
    is_whole = column.dtype == "float64" and ((known % 1 == 0) & (known.abs() < 2**53)).all()
    return column.astype("Int64") if is_whole else column


def _inert(column: pd.Series) -> pd.Series:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    texts = column.astype(TEXT)
    risky = texts.str.match(_FORMULA, na=False) & ~texts.str.fullmatch(_PLAIN_NUMBER, na=False)
    return texts.mask(risky, "'" + texts)


def to_xlsx(frame: pd.DataFrame, notes: Sequence[str]) -> bytes:
    """Return a workbook of the frame, with the notes on a second sheet. Text is never made a formula."""
    from xlsxwriter import Workbook

    counted = {name for name, cells in frame.items() if _is_mostly_whole_numbers(cells)}
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Cars"), book.add_format({"bold": True})
        for column, name in enumerate(frame.columns):
            sheet.write_string(0, column, name, bold)
        for row, record in enumerate(to_records(frame), start=1):
            for column, (name, value) in enumerate(record.items()):
                if name in counted and isinstance(value, str) and re.fullmatch(_WHOLE_NUMBER, value):
                    value = int(value)
                (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
        sheet.autofit(_WIDEST_PIXELS)
        about = book.add_worksheet("Notes")
        for row, note in enumerate(notes):
            about.write_string(row, 0, note)
    return content.getvalue()


def _is_mostly_whole_numbers(cells: pd.Series) -> bool:
    """Whether a column of text should be written as numbers.

    A user's own column comes back as text. One 'POA' among its prices should not keep the rest as text.
    """
    texts = [cell for cell in cells if isinstance(cell, str) and cell]
    return 2 * sum(bool(re.fullmatch(_WHOLE_NUMBER, text)) for text in texts) > len(texts)


def to_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows for JSON: dates as ISO text, whole numbers as integers, and unknown values as None."""
    names, rows = frame.columns.tolist(), frame.to_numpy(object).tolist()
    return [dict(zip(names, map(to_cell, row), strict=True)) for row in rows]


def to_cell(value: Any) -> Any:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < 2**53
        return int(value) if is_whole else round(value, 10) if math.isfinite(value) else None
    if value is pd.NaT or value is pd.NA:
        return None
    return value.isoformat()[:10] if isinstance(value, dt.date) else value


def rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows for display, with None for an unknown value whatever the column's type."""
    names = frame.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in frame.to_numpy(object, na_value=None)]
