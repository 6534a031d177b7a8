"""The dictionary is the source of the manual's page. After changing it, write the page with

FORECOURT_TEST_WRITE_DOCS=1 uv run pytest tests/exports/test_dictionary.py
"""

import os
from itertools import groupby
from pathlib import Path
from typing import get_args

import pytest

from db.views import VIEWS
from forecourt.dictionary import TYPES, table_named, tables_in
from forecourt.liquidity.ladder import Rung
from forecourt.valuation.answer import Answer
from forecourt.valuation.stock import StockLine
from forecourt.valuation.trade_in import TradeIn
from forecourt_app.cli.export import Name

PAGE = Path(__file__).parents[2] / "docs/columns.md"
OPENING = """# Columns

Each column of the [tables and views](analysis.md), and of the answers for [buyers](buying.md) and
[dealers](selling.md). An unknown value is empty.
`money` is the market's currency, and `distance` its km or miles. Every price is an asking price.

This page is written from the files in `forecourt/dictionary/`, by `tests/exports/test_dictionary.py`.
"""


def listed(columns):
    return ", ".join(f"`{name}`" for name, _ in columns)


def section(name, table):
    lines = [f"\n## {name}\n\n{table.row}\n"]
    borrowed = sorted(
        (each for each in table.columns.items() if each[1].home != name), key=lambda c: c[1].home
    )
    for home, columns in groupby(borrowed, key=lambda each: each[1].home):
        lines.append(f"As in [`{home}`](#{home}): {listed(columns)}.\n")
    if own := [each for each in table.columns.items() if each[1].home == name]:
        lines.append("| Column | Type | Unit | Meaning |\n|---|---|---|---|")
        for column, alike in groupby(own, key=lambda each: each[1]):
            lines.append(f"| {listed(alike)} | {column.type} | {column.unit} | {column.meaning} |")
    return "\n".join(lines).rstrip() + "\n"


def test_the_manuals_page_is_the_dictionary():
    page = OPENING + "".join(section(name, table) for name, table in tables_in("exports", "answers").items())
    if os.environ.get("FORECOURT_TEST_WRITE_DOCS"):
        PAGE.write_text(page)
    assert PAGE.read_text() == page


def test_it_describes_every_table_and_view_and_nothing_else():
    assert {*tables_in("exports"), "dictionary"} == {*get_args(Name), *VIEWS}
    for table in tables_in("exports", "answers", "stored").values():
        assert set(table.brief) <= {*table.columns, *table_named("listings").columns, "link", "distance"}
        assert all(column.type in TYPES and column.meaning for column in table.columns.values())


def test_the_command_prints_it_without_a_market(cli):
    rows = cli("export", "dictionary").rows.set_index(["table", "column"])
    assert rows.loc[("spells", "duration"), ["type", "unit"]].tolist() == ["integer", "days"]


@pytest.mark.parametrize(
    ("name", "records"),
    [
        ("value", [Answer]),
        ("stock", [Answer, StockLine]),
        ("trade_in", [Answer, TradeIn]),
        ("ladder", [Rung]),
    ],
)
def test_each_column_of_an_answer_is_an_attribute_of_its_record(name, records):
    assert set(table_named(name).columns) <= {known for record in records for known in dir(record)}
