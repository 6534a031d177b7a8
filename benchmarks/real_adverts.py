"""A file's or a panel's history, derived in memory as an import would derive it."""

import datetime as dt
from pathlib import Path

from forecourt.history.record import History
from forecourt.listings.record import Unit
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import
from tests.history.in_memory import derive_history


def history_of(path: Path, currency: str, unit: Unit, mapping: dict[str, str] | None = None) -> History:
    options = ImportOptions(currency, unit, mapping=mapping or {}, today=dt.date.today())
    return derive_history(read_import([path], options).snapshots)
