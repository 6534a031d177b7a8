"""The report as one HTML file that needs nothing else."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from forecourt.analysis.report.exhibit import Section
from forecourt.analysis.report.sections import OPENING
from forecourt.analysis.report.words import cells, heading
from forecourt.analysis.study import Study
from forecourt.display.phrases import MADE_UP
from forecourt.display.tables import to_csv
from forecourt.listings.names import plain_words

# A table with more rows than the first starts folded. Rows beyond the second are only in its CSV.
OPEN_ROWS, SHOWN_ROWS = 16, 200


@dataclass(frozen=True)
class _Table:
    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    length: int
    csv_base64: str


def render(study: Study, sections: Sequence[Section]) -> str:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    pages.filters |= {
        "laid_out": lambda table: _laid_out(table, study.made_up),
        "slug": lambda text: plain_words(text).replace(" ", "-"),
        "plotted": lambda figure: json.loads(figure.to_json()),
    }
    return pages.get_template("report.html").render(
        study=study,
        sections=sections,
        opening=sorted(sections, key=lambda section: OPENING.index(section.title)),
        plotly=get_plotlyjs(),
        open_rows=OPEN_ROWS,
        made_up=MADE_UP,
    )


def _laid_out(table: pd.DataFrame, made_up: bool) -> _Table:
    shown = table.head(SHOWN_ROWS).infer_objects()
    # A saved CSV loses the page's "made up" label, so it gets a column that says so.
    saved = table.assign(made_up=True) if made_up else table
    return _Table(
        headings=[heading(name) for name in shown.columns],
        numeric=[name in shown.select_dtypes("number") for name in shown.columns],
        rows=cells(shown),
        length=len(table),
        csv_base64=base64.b64encode(to_csv(saved).encode()).decode(),
    )
