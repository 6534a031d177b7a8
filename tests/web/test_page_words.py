"""No page names a command or an option."""

import ast
import re
from pathlib import Path

import pytest

from forecourt_app.web.page_words import for_page

ROOT = Path(__file__).parents[2]
FOR_TERMINAL = re.compile(
    r"(?<![\w<!-])--[a-z]{2,}|`(?:import|value|add|run|retrain)`|`forecourt|\bforecourt [a-z]+"
)
# Their messages reach only a terminal, a notice or the Prefect UI.
NOT_FOR_PAGES = ("db/backup.py", "db/server.py", "forecourt/drift/cards.py", "web/jobs.py", "page_words.py")


def messages(path):
    """Each text in the file but its docstrings, with a stand-in for each value that is filled in."""
    tree = ast.parse(path.read_text())
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    pieces = {part for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values}
    skipped = docstrings | pieces
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "1" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in skipped:
            yield node.value


def test_every_message_of_the_source_has_words_for_the_page():
    folders = ("forecourt", "db", "forecourt_app/answers", "forecourt_app/upkeep", "forecourt_app/web")
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    said = [text for path in paths if not str(path).endswith(NOT_FOR_PAGES) for text in messages(path)]
    for_terminal = [text for text in said if FOR_TERMINAL.search(text)]
    assert len(for_terminal) > 30
    assert [text for text in map(for_page, for_terminal) if FOR_TERMINAL.search(text)] == []


def test_no_template_names_one():
    templates = (ROOT / "forecourt_app/web/templates").glob("*.html")
    assert [path.name for path in templates if FOR_TERMINAL.search(path.read_text())] == []


@pytest.mark.parametrize(
    ("message", "on_page"),
    [
        ("give --scale price=0.01 for cents.", "give “Multiply prices by” 0.01 for cents."),
        ("name one with --map COLUMN=price.", "name one with “Correct a column”."),
        ("Market a has no event 3: see `forecourt list events`.", "Market a has no event 3."),
    ],
)
def test_advice_names_the_pages_own_field(message, on_page):
    assert for_page(message) == on_page
