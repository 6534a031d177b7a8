import datetime as dt

import pandas as pd
import pytest

from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import


@pytest.fixture
def options():
    def build(**given):
        return ImportOptions(**{"currency": "EUR", "unit": "km", "today": dt.date(2026, 6, 1)} | given)

    return build


@pytest.fixture
def save(tmp_path):
    def write(content, name="cars.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def imported(save, options):
    """Imports one file, and gives its listings and its report."""

    def read(content, name="cars.csv", **given):
        reading = read_import([save(content, name)], options(**given))
        return pd.concat([s.listings for s in reading.snapshots], ignore_index=True), reading.reports[0]

    return read
