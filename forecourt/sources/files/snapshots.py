"""Reads files, folders of dated files and saved pages into snapshots."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.listings.snapshot import Snapshot
from forecourt.sources.files.cars import table_of_frame
from forecourt.sources.files.columns import require_mapped_columns
from forecourt.sources.files.days import FileDay, file_days
from forecourt.sources.files.folders import find_files, is_page
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.pages import read_page
from forecourt.sources.files.remembered import Corrections
from forecourt.sources.files.report import FileReport
from forecourt.sources.files.table import THREADS, Table, read_table
from forecourt.sources.files.table_snapshots import FileReading, read_tables
from forecourt.sources.registry import open_saved_page

# The name that a frame goes by in reports and snapshots, in place of a file's name.
FRAME = "frame"


@dataclass(frozen=True)
class ImportReading:
    # One for each file and day, by day.
    snapshots: list[Snapshot]
    reports: list[FileReport]
    corrections: Corrections


def read_import(paths: Sequence[Path], options: ImportOptions) -> ImportReading:
    """Reads everything or nothing: a file that cannot be read raises a ForecourtError that names it."""
    names = find_files(paths)
    days = file_days(list(names), options)
    read: dict[Path, FileReading] = {}
    # Files with one header are read as one table, which is far faster and settles formats on more evidence.
    alike: dict[tuple[str, ...], list[Table]] = defaultdict(list)
    corrections = Corrections()
    with ThreadPoolExecutor(THREADS) as threads:
        table_paths = [path for path in names if not is_page(path)]
        table_at = dict(
            zip(table_paths, threads.map(partial(_table_of_feed, options=options), table_paths), strict=True)
        )
    for path, name in names.items():
        if path not in table_at:
            page = read_page(open_saved_page(path), name, days[path], options)
            read[path] = page.snapshots, page.report
            corrections |= page.corrections
        elif not (table := table_at[path]).row_numbers.size:
            read[path] = [], FileReport(name, 0, notes=("It has no rows.",))
        else:
            alike[table.header].append(table)
    if not alike and not any(report.rows_read for _, report in read.values()):
        raise ForecourtError(
            f"{paths[0].name} holds no listings; give a file with a header and one row a car."
        )
    in_pages = {column.column for _, report in read.values() for column in report.columns}
    options = replace(
        options, mapping={name: field for name, field in options.mapping.items() if name not in in_pages}
    )
    if not alike and options.mapping:
        raise ForecourtError(
            f"The pages have no column {min(options.mapping)!r}: `forecourt parse` lists their columns."
        )
    require_mapped_columns([tables[0] for tables in alike.values()], options)
    for header, tables in alike.items():
        read |= read_tables(tables, names, days, options)
        corrections |= Corrections(options.mapping, options.conventions(options.site, header))
    snapshots = [snapshot for path in names for snapshot in read[path][0]]
    return ImportReading(
        sorted(snapshots, key=lambda s: (s.day, s.origin)),
        [read[path][1] for path in names],
        corrections,
    )


def read_import_frame(frame: pd.DataFrame, options: ImportOptions) -> ImportReading:
    """Read a frame into snapshots, as if it were a file with these columns and cells."""
    if frame.empty:
        raise ForecourtError("The frame has no cars: give one row for each.")
    table = table_of_frame(frame, path := Path(FRAME))
    require_mapped_columns([table], options)
    note = f"It has no date, so {options.today} is assumed; date= gives the real one."
    day = FileDay(options.date) if options.date else FileDay(options.today, assumed=True, note=note)
    [(_, (snapshots, report))] = read_tables([table], {path: FRAME}, {path: day}, options)
    conventions = options.conventions(options.site, table.header)
    return ImportReading(snapshots, [report], Corrections(options.mapping, conventions))


def _table_of_feed(path: Path, options: ImportOptions) -> Table:
    """Read a table, in the encoding that was given for its feed if the file is not Unicode.

    A feed is known by its header, which must be decoded first. So each remembered encoding is tried in turn.
    """
    table = read_table(path, options)
    if options.encoding or (table.encoding or "utf").startswith("utf"):
        return table
    earlier = options.remembered_conventions
    for encoding in dict.fromkeys(known.encoding for known in reversed(earlier) if known.encoding):
        again = read_table(path, replace(options, encoding=encoding))
        if any(
            known.encoding == encoding and known.apply_to(options.site, again.header) for known in earlier
        ):
            return replace(again, notes=(*again.notes, f"It is read as {encoding}, as in an earlier import."))
    return table
