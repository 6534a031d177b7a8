"""A user's own table of cars, with what is said of each beside it."""

from collections.abc import Iterable, Mapping, Sequence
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
OWN = "your_"

Line = TypeVar("Line", Answer, StockLine, TradeIn)


@dataclass(frozen=True)
class Sheet(Generic[Line]):
    # The dictionary's table that says what a line holds.
    kind: str
    # The user's own cells, and a line for each of their rows.
    given: pd.DataFrame
    lines: list[Line]
    # Sentences on what was given and not used, and on all else.
    unused: list[str]
    notes: list[str]
    # Columns of that table which do not apply.
    without: Sequence[str] = ()

    @cached_property
    def table(self) -> pd.DataFrame:
        """The given columns, then the answers."""
        types = {
            name: kind for name, kind in table_named(self.kind).types.items() if name not in self.without
        }
        answers = frame_of(map(_cells, self.lines), types)
        given = self.given.reset_index(drop=True)
        for name in given.columns.intersection(answers.columns):
            own = name
            while own in given or own in answers:
                own = OWN + own
            is_repeated = list(map(_as_text, given[name])) == list(map(_as_text, answers[name]))
            given = given.drop(columns=name) if is_repeated else given.rename(columns={name: own})
        table = pd.concat([given, answers], axis=1).set_axis(self.given.index)
        return with_notes(table, self.unused + self.notes)


def car_facts(cars: Sequence[Car], names: Sequence[str]) -> pd.DataFrame:
    """Those listing columns of the cars, as they were read."""
    return frame_of([car.facts for car in cars], {name: COLUMNS[name] for name in names})


def frame_of(rows: Iterable[Mapping[str, Any]], types: Mapping[str, str]) -> pd.DataFrame:
    """Those columns of the rows. Dates stay Python's own, so that they compare with a `datetime.date`."""
    cells = [tuple(map(row.get, types)) for row in rows]
    columns = {name: [row[place] for row in cells] for place, name in enumerate(types)}
    kinds = {name: object if kind == DAY else kind for name, kind in types.items()}
    return typed_frame(columns, kinds, pd.RangeIndex(len(cells)))


def _cells(line: Answer | StockLine | TradeIn) -> dict[str, Any]:
    if isinstance(line, Answer):
        return line.cells()
    return line.answer.cells() | {field.name: getattr(line, field.name) for field in fields(line)}


def _as_text(value: object) -> str:
    return "" if (cell := to_cell(value)) is None else str(cell).strip()
