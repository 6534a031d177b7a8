"""What `import` does, for a notebook: making a market, and adding a frame or some files to it."""

import datetime as dt
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import pandas as pd

from db.connection import transaction
from forecourt.display.phrases import count
from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.listings.record import Unit
from forecourt.markets import MarketRow
from forecourt.sources.files.options import site_named
from forecourt.sources.files.report import FileReport
from forecourt.sources.files.snapshots import FRAME, read_import, read_import_frame
from forecourt_app.answers.additions import open_for_writing
from forecourt_app.answers.destinations import destination
from forecourt_app.answers.given_cars import GivenCars
from forecourt_app.answers.importing import Batch, outcome_of, store_batch

_ROWS_NAMED = 3


def create_market(name: str, currency: str, unit: Unit | None) -> MarketRow:
    refuse_unknown([unit] if unit else [], get_args(Unit), "unit")
    into = destination(name, currency, unit)
    if unit and unit != into.unit:
        raise ForecourtError(
            f"Market {into.name} counts in {into.unit}: give another name for one in {unit}."
        )
    with transaction() as connection:
        return open_for_writing(connection, into)


def add_cars(
    market: MarketRow,
    cars: GivenCars,
    date: dt.date | None,
    replace: bool,
    site: str | None = None,
    mapping: Mapping[str, str] | None = None,
    constants: Mapping[str, object] | None = None,
    unit: Unit | None = None,
    scales: Mapping[str, float] | None = None,
    encoding: str | None = None,
) -> tuple[list[dt.date], list[str]]:
    """Import a frame or files. Returns the snapshots' days, and what `import` would have printed."""
    if not isinstance(cars, GivenCars):
        raise ForecourtError(f"Give the cars as a DataFrame or a path, not a {type(cars).__name__}.")
    refuse_unknown([unit] if unit else [], get_args(Unit), "unit")
    into = destination(market.name, None, None)
    options = into.import_options(
        file_unit=unit,
        date=date,
        mapping=mapping or {},
        constants={name: str(value) for name, value in (constants or {}).items()},
        site=site_named(site),
        scales=scales or {},
        encoding=encoding,
    )
    if isinstance(cars, pd.DataFrame):
        name, reading = FRAME, read_import_frame(cars, options)
    else:
        name, reading = Path(cars).resolve().name, read_import([Path(cars)], options)
    if not reading.snapshots:
        raise ForecourtError("No listings were found: nothing was stored.")
    notes = list(dict.fromkeys(note for report in reading.reports for note in _in_words(report)))
    batch = Batch(into, name, reading.snapshots, reading.corrections, replace)
    stored = store_batch(batch, notes.append).stored
    outcome = outcome_of(batch)
    notes += [*(fault.sentence for fault in outcome.faults), *outcome.findings]
    notes.append(f"Import {stored.number} added {batch.summary}." if stored.added else "Nothing is new.")
    if reasons := "; ".join(f"{reason} ({number:,})" for reason, number in outcome.exclusions.items()):
        notes.append(f"Kept, but excluded from the models: {reasons}.")
    return [snapshot.day for snapshot in batch.snapshots], notes


def _in_words(report: FileReport) -> list[str]:
    notes = list(report.notes)
    if unused := [column.column for column in report.columns if column.field is None]:
        notes.append(f"These columns are not used: {', '.join(unused)}.")
    for heading, rows in {"Set aside": report.set_aside, "Kept with a gap": report.unreadable}.items():
        if rows:
            firsts = " ".join(f"Row {note.row}: {note.reason}." for note in rows[:_ROWS_NAMED])
            notes.append(f"{heading} in {report.name}: {count(len(rows), 'row')}. {firsts}")
    return notes
