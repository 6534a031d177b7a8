"""Frames as JSON and workbooks, the same from the command line and the web page."""

import datetime as dt
import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

_WIDEST_PIXELS = 300


def to_xlsx(frame: pd.DataFrame, notes: Sequence[str]) -> bytes:
    """Numbers are numbers, and text is text whatever it starts with. The notes have a sheet of their own."""
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Cars"), book.add_format({"bold": True})
        for column, name in enumerate(frame.columns):
            sheet.write_string(0, column, name, bold)
        for row, record in enumerate(to_records(frame), start=1):
            for column, value in enumerate(record.values()):
                (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
        sheet.autofit(_WIDEST_PIXELS)
        about = book.add_worksheet("Notes")
        for row, note in enumerate(notes):
            about.write_string(row, 0, note)
    return content.getvalue()


def to_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """As JSON holds them: dates as ISO text, whole numbers without a decimal point, unknown as None."""
    names, rows = list(frame.columns), frame.to_numpy(object).tolist()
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
