"""What a report is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from plotly.graph_objects import Figure

from forecourt.analysis.study import Study


@dataclass(frozen=True)
class Exhibit:
    # How to read the exhibit. If it has no table, this says why the data cannot support it.
    note: str
    # By caption. A column whose name ends in `_pct` is in percent.
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    charts: Sequence[Figure] = ()
    # A sentence for the summary that opens the report.
    finding: str = ""


Topics = dict[str, Callable[[Study], Exhibit]]


@dataclass(frozen=True)
class Section:
    title: str
    # By heading.
    exhibits: Mapping[str, Exhibit]

    @property
    def findings(self) -> list[str]:
        return [exhibit.finding for exhibit in self.exhibits.values() if exhibit.finding]

    @property
    def reason(self) -> str | None:
        """The reason why the whole section is empty, if all of its exhibits give the same one."""
        notes = {exhibit.note for exhibit in self.exhibits.values()}
        empty = not any(exhibit.tables for exhibit in self.exhibits.values())
        return notes.pop() if empty and len(notes) == 1 else None
