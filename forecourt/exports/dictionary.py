"""Each exported column's type, unit and meaning, from `dictionary.toml`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import pandas as pd

from forecourt.listings.record import DAY, NUMBER, TEXT

TYPES = {
    "text": TEXT,
    "number": NUMBER,
    "integer": "int64",
    "date": DAY,
    "boolean": "bool",
    "optional boolean": "boolean",
}


@dataclass(frozen=True)
class Column:
    type: str
    unit: str
    meaning: str
    # The table that defines it.
    home: str


@dataclass(frozen=True)
class Table:
    # What a row is.
    row: str
    columns: Mapping[str, Column]

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """With all these columns in their order and of their types, and then any others."""
        types = {name: TYPES[column.type] for name, column in self.columns.items()}
        return (
            frame.reindex(columns=list(dict.fromkeys([*types, *frame]))).astype(types).reset_index(drop=True)
        )


@cache
def tables() -> dict[str, Table]:
    read: dict[str, Table] = {}
    for table, entries in tomllib.loads((files(__package__) / "dictionary.toml").read_text("utf-8")).items():
        row, columns = entries.pop("ROW"), {}
        for names, entry in entries.items():
            for name in names.split():
                columns[name] = (
                    read[entry].columns[name]
                    if isinstance(entry, str)
                    else Column(entry[0], entry[1], entry[2], table)
                )
        read[table] = Table(row, columns)
    return read


def dictionary_table() -> pd.DataFrame:
    rows = (
        (name, column_name, column.type, column.unit or None, column.meaning)
        for name, table in tables().items()
        for column_name, column in table.columns.items()
    )
    return pd.DataFrame(rows, columns=["table", "column", "type", "unit", "meaning"])
