"""Printing data to standard output."""

import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from forecourt_app.cli.options import Format
from forecourt_app.messages import inert, say

if TYPE_CHECKING:
    import pandas as pd

# CSV is written in parts, since as one text a table takes several times the memory of its frame.
CSV_ROWS_AT_ONCE = 5_000
# Rich takes about a millisecond a cell, and nobody reads a longer table on a screen.
LONGEST_TABLE = 500


def write(line: str = "", style: str = "") -> None:
    _console().print(inert(line, style), soft_wrap=True)


def write_json(value: object) -> None:
    _write_bytes(json.dumps(value, ensure_ascii=False, allow_nan=False) + "\n")


def show(rows: "pd.DataFrame | list[dict]", format: Format, kind: str | None = None) -> None:
    """Print rows as a table, CSV or JSON.

    `kind` names a table in the dictionary. On a screen, only that table's `brief` columns are shown. CSV and
    JSON always have every column.
    """
    import pandas as pd

    from forecourt.dictionary import table_named
    from forecourt.display.tables import to_csv, to_records

    frame = pd.DataFrame(rows)
    if format == Format.CSV:
        for start in range(0, max(len(frame), 1), CSV_ROWS_AT_ONCE):
            _write_bytes(to_csv(frame.iloc[start : start + CSV_ROWS_AT_ONCE], with_header=start == 0))
    elif format == Format.JSON:
        write_json(to_records(frame))
    else:
        brief = table_named(kind).brief if kind else []
        shown = frame[[name for name in brief or frame.columns if name in frame]]
        cells = [[_cell(value) for value in row.values()] for row in to_records(shown.head(LONGEST_TABLE))]
        numeric = set(shown.select_dtypes("number"))
        write_table(list(shown.columns), cells, numeric)
        if len(shown) > LONGEST_TABLE:
            say(f"These are the first {LONGEST_TABLE} of {len(shown):,} rows; --format csv gives them all.")


def write_table(header: Sequence[str], rows: Sequence[Sequence[str]], numeric: set[str]) -> None:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in header:
        is_number = name in numeric
        drawn.add_column(
            inert(name), justify="right" if is_number else "left", no_wrap=is_number, overflow="fold"
        )
    for row in rows:
        drawn.add_row(*map(inert, row))
    _console().print(drawn)


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else 400)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


def _write_bytes(content: str) -> None:
    # Always UTF-8, whatever the terminal's locale.
    sys.stdout.flush()
    sys.stdout.buffer.write(content.encode())
    sys.stdout.buffer.flush()
