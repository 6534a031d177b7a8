"""Every column, declared once with its type, unit and meaning.

The database's tables, the frames, the API's schema and the manual's dictionary all come from these files:

    exports.toml    the tables that `export` gives, and the SQL views
    answers.toml    what is said of a user's own cars
    stored.toml     what only Forecourt reads

In them, a key names one or more columns in the table's order. Its value is [type, unit, meaning], or else the
name of an earlier table in which they mean the same. "money" and "distance" are the market's own units.
ROW says what a row is, and BRIEF names the columns that fit a screen. There, `car` is the car's name and
`link` its address or id.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import pandas as pd

TEXT = "str"
NUMBER = "float64"
DAY = "datetime64[s]"
TYPES = {
    "text": TEXT,
    "number": NUMBER,
    "integer": "int64",
    "date": DAY,
    "boolean": "bool",
    "optional boolean": "boolean",
}
_FILES = ("exports", "answers", "stored")


@dataclass(frozen=True)
class Column:
    type: str
    unit: str
    meaning: str
    # The table that declares it.
    home: str


@dataclass(frozen=True)
class Table:
    # One of _FILES.
    file: str
    # What a row is.
    row: str
    columns: Mapping[str, Column]
    brief: list[str]

    @cached_property
    def types(self) -> dict[str, str]:
        """Each column's type in a frame."""
        return {name: TYPES[column.type] for name, column in self.columns.items()}

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """With all these columns in their order and of their types, and then any others."""
        ordered = frame.reindex(columns=list(dict.fromkeys([*self.types, *frame])))
        return ordered.astype(self.types).reset_index(drop=True)


def table_named(name: str) -> Table:
    return _tables()[name]


def tables_in(*wanted: str) -> dict[str, Table]:
    """The tables of those files."""
    return {name: table for name, table in _tables().items() if table.file in wanted}


def dictionary_table() -> pd.DataFrame:
    """What `export dictionary` gives."""
    rows = (
        (name, column_name, column.type, column.unit or None, column.meaning)
        for name, table in tables_in("exports", "answers").items()
        for column_name, column in table.columns.items()
    )
    return pd.DataFrame(rows, columns=["table", "column", "type", "unit", "meaning"])


@cache
def _tables() -> dict[str, Table]:
    tables: dict[str, Table] = {}
    for file in _FILES:
        declared = tomllib.loads((files(__package__) / f"{file}.toml").read_text("utf-8"))
        for name, entries in declared.items():
            row, brief = entries.pop("ROW"), entries.pop("BRIEF", "").split()
            tables[name] = Table(file, row, _columns(name, entries, tables), brief)
    return tables


def _columns(home: str, entries: dict[str, Any], earlier: Mapping[str, Table]) -> dict[str, Column]:
    columns = {}
    for names, entry in entries.items():
        for name in names.split():
            if isinstance(entry, str):
                columns[name] = earlier[entry].columns[name]
            else:
                kind, unit, meaning = entry
                columns[name] = Column(kind, unit, meaning, home)
    return columns
