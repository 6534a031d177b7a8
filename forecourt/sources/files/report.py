"""How a file was read, for the user to check."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ColumnReading:
    column: str
    # A field, `extra_<name>`, or None if the column is ignored.
    field: str | None
    # The format that was decided and why, or why the column is ignored.
    how: str = ""


@dataclass(frozen=True)
class RowNote:
    # As a spreadsheet numbers it: the header is usually row 1.
    row: int
    reason: str


@dataclass(frozen=True)
class FileReport:
    name: str
    rows_read: int
    columns: tuple[ColumnReading, ...] = ()
    # Rows that were left out.
    set_aside: tuple[RowNote, ...] = ()
    # Rows that were kept with a cell unknown, because it could not be read.
    unreadable: tuple[RowNote, ...] = ()
    notes: tuple[str, ...] = ()
    # Only a text file has an encoding.
    encoding: str | None = None
