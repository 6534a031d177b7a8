import subprocess
import sys

from forecourt.valuation.filters import FILTERS
from forecourt_app.cli.options import FILTER_OPTIONS


def test_every_field_of_a_filter_is_an_option():
    assert list(FILTER_OPTIONS) == FILTERS


def test_the_commands_are_declared_without_loading_a_heavy_library():
    code = "import sys, forecourt_app.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "typer" in loaded
    assert {"numpy", "pandas", "prefect", "pydantic", "sqlalchemy"}.isdisjoint(loaded)
