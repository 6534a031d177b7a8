"""A user's own table of cars, with what is said of each beside it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Generic, TypeVar

import pandas as pd

from forecourt.dictionary import DAY, table_named
from forecourt.display.tables import to_cell, with_notes
from forecourt.listings.car import Car
from forecourt.listings.record import COLUMNS, typed_frame
from forecourt.valuation.answer import Answer
from forecourt.valuation.stock import StockLine
from forecourt.valuation.trade_in import TradeIn

# Put before the name of a user's column that an answer has too.
GIVEN_PREFIX = "your_"

Line = TypeVar("Line", Answer, StockLine, TradeIn)


@dataclass(frozen=True)
class Sheet(Generic[Line]):
    # The dictionary's table that says what a line holds.
    kind: str
    # The user's own cells, and a line for each of their rows.
    given: pd.DataFrame
    lines: list[Line]
    # Sentences on what was given and not used, and then the other notes.
    unused: list[str]
    notes: list[str]
    # The columns of the dictionary's table to leave out, such as the margins where no cost was given.
    without: Sequence[str] = ()

    @cached_property
    def table(self) -> pd.DataFrame:
        """The given columns, then the answers."""
        answers = _columns(map(_cells, self.lines), self._types)
        names = self._names_of_given(answers)
        given = self.given[list(names)].rename(columns=names).reset_index(drop=True)
        table = pd.concat([given, _typed(answers, self._types, len(given))], axis=1)
        return with_notes(table.set_axis(self.given.index), self.unused + self.notes)

    def columns(self) -> dict[str, list[Any]]:
        """Return the columns of `table` as plain lists."""
        answers = _columns(map(_cells, self.lines), self._types)
        names = self._names_of_given(answers)
        return {shown: self.given[name].tolist() for name, shown in names.items()} | answers

    @property
    def _types(self) -> dict[str, str]:
        return {name: kind for name, kind in table_named(self.kind).types.items() if name not in self.without}

    def _names_of_given(self, answers: Mapping[str, list[Any]]) -> dict[str, str]:
        """The name under which each given column is shown. One that only repeats an answer is left out."""
        names: dict[str, str] = {}
        for name in self.given:
            shown = name
            if name in answers:
                if list(map(_as_text, self.given[name])) == list(map(_as_text, answers[name])):
                    continue
                while shown in self.given or shown in answers or shown in names.values():
                    shown = GIVEN_PREFIX + shown
            names[name] = shown
        return names


def car_facts(cars: Sequence[Car], names: Sequence[str]) -> pd.DataFrame:
    """Return a frame of the named listing columns, with the cars' facts as they were read."""
    return frame_of([car.facts for car in cars], {name: COLUMNS[name] for name in names})


def frame_of(rows: Sequence[Mapping[str, Any]], types: Mapping[str, str]) -> pd.DataFrame:
    """Return a frame of the rows, with the columns and the types in `types`."""
    return _typed(_columns(rows, types), types, len(rows))


def _columns(rows: Iterable[Mapping[str, Any]], names: Collection[str]) -> dict[str, list[Any]]:
    cells = [tuple(map(row.get, names)) for row in rows]
    return {name: [row[place] for row in cells] for place, name in enumerate(names)}


def _typed(columns: Mapping[str, list[Any]], types: Mapping[str, str], count: int) -> pd.DataFrame:
    """Build a frame of those types. Dates stay Python's own, so that they compare with a `datetime.date`."""
    kinds = {name: object if kind == DAY else kind for name, kind in types.items()}
    return typed_frame(columns, kinds, pd.RangeIndex(count))


def _cells(line: Answer | StockLine | TradeIn) -> dict[str, Any]:
    if isinstance(line, Answer):
        return line.cells()
    return line.answer.cells() | {field.name: getattr(line, field.name) for field in fields(line)}


def _as_text(value: object) -> str:
    return "" if (cell := to_cell(value)) is None else str(cell).strip()
