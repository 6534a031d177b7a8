"""Showing how files were read, and what was set aside."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from forecourt.display.phrases import count
from forecourt.sources.files.report import ColumnReading, FileReport
from forecourt_app.messages import say

# One fault often recurs in many rows or files, so only this many examples are shown.
EXAMPLES = 10


def show_reports(reports: Sequence[FileReport]) -> None:
    alike: dict[tuple[ColumnReading, ...], list[FileReport]] = defaultdict(list)
    for report in reports:
        alike[report.columns].append(report)
    for columns, group in alike.items():
        names = group[0].name + (f" and {count(len(group) - 1, 'more file')}" if len(group) > 1 else "")
        say(f"{names}: {count(sum(report.rows_read for report in group), 'row')}", "bold")
        if encodings := dict.fromkeys(report.encoding for report in group if report.encoding):
            say(f"  Encoding: {', '.join(encodings)}", "dim")
        show_columns(columns)
        show_problems(group)


def show_columns(columns: Sequence[ColumnReading]) -> None:
    width = min(30, max((len(column.column) for column in columns), default=0))
    for column in columns:
        how = f"  ({column.how})" if column.how else ""
        say(f"  {column.column:<{width}}  {column.field or 'ignored'}{how}", "" if column.field else "dim")


def show_problems(reports: Sequence[FileReport]) -> None:
    several = len(reports) > 1
    notes = dict.fromkeys(note for report in reports for note in report.notes)
    _say_some([f"  {note}" for note in notes], "notes")
    for heading, kind in (("Set aside", "set_aside"), ("Kept with a gap", "unreadable")):
        rows: dict[str, list[str]] = defaultdict(list)
        for report in reports:
            for note in getattr(report, kind):
                rows[note.reason].append(f"{note.row} of {report.name}" if several else str(note.row))
        _say_some([f"  {heading}, {_rows(numbers)}: {why}" for why, numbers in rows.items()], "reasons")


def _rows(numbers: Sequence[str]) -> str:
    more = f" and {len(numbers) - EXAMPLES:,} more" if len(numbers) > EXAMPLES else ""
    return f"row{'s' if len(numbers) > 1 else ''} {', '.join(numbers[:EXAMPLES])}{more}"


def _say_some(lines: Iterable[str], noun: str) -> None:
    lines = list(lines)
    for line in lines[:EXAMPLES]:
        say(line, "yellow")
    if more := lines[EXAMPLES:]:
        say(f"  and {len(more):,} more such {noun}", "yellow")
