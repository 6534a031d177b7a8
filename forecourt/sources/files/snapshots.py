"""Reads files, folders of dated files and saved pages into snapshots."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forecourt.errors import ForecourtError
from forecourt.listings.normalise import normalise
from forecourt.listings.record import TEXT, to_frame
from forecourt.listings.snapshot import Kind, Snapshot
from forecourt.sources.files.columns import require_mapped_columns
from forecourt.sources.files.days import FileDay, file_days, is_wanted
from forecourt.sources.files.folders import find_files, is_page
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.report import FileReport
from forecourt.sources.files.table import Table, naming, read_table
from forecourt.sources.files.table_snapshots import FileReading, read_tables, require_own_currency
from forecourt.sources.registry import read_saved_page


@dataclass(frozen=True)
class ImportReading:
    # One for each file and day, by day.
    snapshots: list[Snapshot]
    reports: list[FileReport]


def read_import(paths: Sequence[Path], options: ImportOptions) -> ImportReading:
    """Reads everything or nothing: a file that cannot be read raises a ForecourtError that names it."""
    names = find_files(paths)
    days = file_days(list(names), options)
    read: dict[Path, FileReading] = {}
    # Files with one header are read as one table, which is far faster and settles formats on more evidence.
    alike: dict[tuple[str, ...], list[Table]] = defaultdict(list)
    for path, name in names.items():
        if is_page(path):
            read[path] = _read_page(path, name, days[path], options)
        elif not (table := read_table(path, options)).row_numbers.size:
            read[path] = [], FileReport(name, 0, notes=("It has no rows.",))
        else:
            alike[table.header].append(table)
    if not alike and not any(report.rows_read for _, report in read.values()):
        raise ForecourtError(
            f"{paths[0].name} holds no listings; give a file with a header and one row a car."
        )
    require_mapped_columns([tables[0] for tables in alike.values()], options)
    for tables in alike.values():
        read |= read_tables(tables, names, days, options)
    snapshots = [snapshot for path in names for snapshot in read[path][0]]
    return ImportReading(
        sorted(snapshots, key=lambda s: (s.day, s.origin)), [read[path][1] for path in names]
    )


def _read_page(path: Path, name: str, day: FileDay, options: ImportOptions) -> FileReading:
    saved = read_saved_page(path)
    frame = to_frame(saved.page.listings)
    for field, value in options.constants.items():
        if field in frame and frame[field].dtype == TEXT:
            frame[field] = frame[field].fillna(value)
    listings = normalise(frame, options.currency, options.unit)
    with naming(path):
        require_own_currency(listings, options)
    snapshot = Snapshot(day.day, saved.site, name, Kind.SAMPLE, listings, date_assumed=day.assumed)
    notes = (f"Read as a page of {saved.site}.", *filter(None, [day.note]))
    wanted = is_wanted(day.day, name, options) and len(listings)
    return [snapshot] if wanted else [], FileReport(name, len(listings), notes=notes)
