"""Turns tables that share a header into a snapshot for each file and day, and a report for each file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from forecourt.dictionary import TEXT
from forecourt.errors import ForecourtError
from forecourt.listings.arrays import Columns, map_distinct, take
from forecourt.listings.plausibility import FAULTY_MILEAGE_SHARE, impossible_mileage
from forecourt.listings.record import Flag, has_flag
from forecourt.listings.snapshot import Kind, Snapshot
from forecourt.sources.advert_ids import is_personal
from forecourt.sources.files.broken_labels import BROKEN_LABELS, without_broken_labels
from forecourt.sources.files.columns import Column, columns_for, list_names, read_columns
from forecourt.sources.files.days import FileDay, is_wanted, row_days
from forecourt.sources.files.fields import STOCK_FIELDS, Fields, read_fields
from forecourt.sources.files.figures import with_figures
from forecourt.sources.files.identity import (
    behaves_as_id,
    content_ids,
    is_called_a_key,
    stated_ids,
    url_ids,
    why_not_ids,
    without_shared_ids,
)
from forecourt.sources.files.options import IGNORE, ImportOptions
from forecourt.sources.files.report import ColumnReading, FileReport, RowNote
from forecourt.sources.files.scales import require_remembered_scales_to_fit
from forecourt.sources.files.table import Table, naming

FileReading = tuple[list[Snapshot], FileReport]
_NEEDED = ("make", "model", "year", "mileage")


def require_own_currency(cars: pd.DataFrame, options: ImportOptions) -> None:
    if cars["price"].isna().all() and has_flag(cars, Flag.OTHER_CURRENCY).any():
        raise ForecourtError(
            f"its prices are not in {options.currency}; import it into a market of its own currency."
        )


def _require_prices(columns: list[Column], fields: Fields | None, options: ImportOptions) -> None:
    prices = columns_for("price", columns)
    if not prices:
        listed = list_names([column.header.name for column in columns])
        raise ForecourtError(
            f"it has no price column among {listed}; name one with --map COLUMN=price, "
            "or price these cars with `forecourt value --file`. Text copied from a page goes on the Add page."
        )
    if fields is not None:
        require_own_currency(fields.cars, options)
        if fields.cars["price"].isna().all() and fields.cars["flags"].isna().all():
            raise ForecourtError(
                f"'{prices[0].header.name}' holds no prices; name the right column with --map COLUMN=price."
            )


def read_tables(
    tables: list[Table], names: dict[Path, str], file_day: dict[Path, FileDay], options: ImportOptions
) -> Iterator[tuple[Path, FileReading]]:
    """Read tables that share a header as one, and yield each file's snapshots and report."""
    given_scales = options.scales
    options, feed_notes = options.for_feed(options.site, tables[0].header)
    remembered_scales = options.scales.keys() - given_scales.keys()
    sizes = [len(table.row_numbers) for table in tables]
    files = np.repeat(np.arange(len(tables)), sizes)
    with naming(tables[0].path):
        columns = with_figures(read_columns(tables, options), options, needs_price=True)
        _require_prices(columns, None, options)
        columns, days, assumed = row_days(columns, files, [file_day[table.path] for table in tables], options)
        fields = read_fields(columns, days.dt.year.fillna(options.today.year).to_numpy(), options)
        _require_prices(columns, fields, options)
        require_remembered_scales_to_fit(fields.cars, remembered_scales, options)
    reasons = _reasons_to_set_aside(tables, columns, fields, days)
    kept = reasons.isna()
    cars, readings = _with_ids(columns, fields, kept, files, days, dated=not assumed.any())
    relabelled = without_broken_labels(cars, files) if columns_for("model", columns) else None
    label_notes = [] if relabelled is None else [BROKEN_LABELS]
    cars = cars if relabelled is None else relabelled
    real_ids = cars["id"]
    cars["id"] = real_ids.fillna(content_ids(cars[real_ids.isna() & kept]))
    cars["url"] = map_distinct(cars["url"], lambda url: None if is_personal(url) else url)

    odd = impossible_mileage(
        cars["mileage"].to_numpy(), (days.dt.year - cars["year"]).clip(lower=0).to_numpy()
    )
    row_facts = {name: cars[name].notna().to_numpy() for name in _NEEDED}
    row_facts |= {"foreign": has_flag(cars, Flag.OTHER_CURRENCY).to_numpy(), "odd_mileage": odd}
    why_set_aside = reasons.to_numpy(object, na_value=None)
    day_of, is_kept, is_real = days.to_numpy("datetime64[D]"), kept.to_numpy(), real_ids.notna().to_numpy()
    for table, end, size in zip(tables, np.cumsum(sizes), sizes, strict=True):
        name, rows, day = names[table.path], slice(end - size, end), file_day[table.path]
        is_assumed = bool(assumed[rows].any())
        has_ids = 2 * is_real[rows].sum() > is_kept[rows].sum()
        kind = Kind.FILE if has_ids and not is_assumed else Kind.SAMPLE
        snapshots = [
            Snapshot(
                seen.item(),
                options.site,
                name,
                kind,
                _rows_of(cars, rows, is_kept[rows] & (day_of[rows] == seen)),
                date_assumed=is_assumed,
            )
            for seen in np.unique(day_of[rows][is_kept[rows]])
            if is_wanted(seen.item(), name, options)
        ]
        notes = [
            *feed_notes,
            *table.notes,
            *fields.notes,
            *label_notes,
            *_notes(take(row_facts, rows), has_ids),
        ]
        if day.note and (is_assumed or not columns_for("date", columns)):
            notes.append(day.note)
        set_aside = sorted(
            [*table.skipped, *_row_notes(table, why_set_aside[rows])], key=lambda note: note.row
        )
        unreadable = _row_notes(table, np.where(is_kept[rows], fields.unreadable[rows], ""))
        report = FileReport(
            name,
            int(is_kept[rows].sum()),
            readings,
            tuple(set_aside),
            unreadable,
            tuple(notes),
            table.encoding,
        )
        yield table.path, (snapshots, report)


def _reasons_to_set_aside(
    tables: list[Table], columns: list[Column], fields: Fields, days: pd.Series
) -> pd.Series:
    broken = np.full(len(days), None)
    for table, start in zip(
        tables, np.cumsum([0, *(len(table.row_numbers) for table in tables)]), strict=False
    ):
        for note in table.broken:
            broken[start + table.row_numbers.searchsorted(note.row)] = note.reason
    own = [column for column in columns if not column.constant]
    filled = sum(column.cells.notna().to_numpy(dtype=int) for column in own)
    names = [
        column.cells.notna()
        for column in own
        if column.field in ("id", "url", "title", "make", "model", "year")
    ]
    nameless = ~np.logical_or.reduce(names) if names else np.zeros(len(days), dtype=bool)
    cars = fields.cars
    no_figures = cars[["price", "year", "mileage"]].isna().all(axis=1)
    reasons = pd.Series(broken, dtype=TEXT)
    for reason, rows in {
        "a total, not a car": fields.totals,
        "it describes no car": nameless
        | (no_figures & ((filled <= 1) | cars[["make", "model"]].isna().all(axis=1))),
        "marked as no longer listed": fields.inactive,
        "its date is missing or cannot be read": days.isna(),
    }.items():
        reasons = reasons.mask(reasons.isna() & rows, reason)
    return reasons


def _with_ids(
    columns: list[Column], fields: Fields, kept: pd.Series, files: np.ndarray, days: pd.Series, dated: bool
) -> tuple[pd.DataFrame, tuple[ColumnReading, ...]]:
    """Give the cars their ids, and update the report on the columns to match.

    The sources are tried in order: a column that is named as the id, the advert's address, and any other
    column that behaves as an id.
    """
    readings = [
        replace(reading, field=None, how="only a dealer's stock list uses it")
        if reading.field in STOCK_FIELDS
        else reading
        for reading in fields.readings
    ]
    cars, snapshots = fields.cars, days.groupby([files, days], dropna=False).ngroup()
    named = columns_for("id", columns)
    urls = url_ids(cars["url"].where(kept), cars, snapshots)
    ids = pd.Series(index=kept.index, dtype=TEXT)
    unnamed = [column for column in columns if column.field is None or _was_displaced_id(column)]
    for column in [*named, *sorted(unnamed, key=lambda column: not is_called_a_key(column))]:
        at, is_named = next(n for n, c in enumerate(columns) if c is column), column.field == "id"
        if not is_named and (ids.count() or 2 * urls.count() > kept.sum()):
            continue
        if not is_named and not behaves_as_id(column, cars[kept], snapshots[kept], days[kept]):
            continue
        stated = stated_ids(column).where(kept)
        if doubt := None if column.chosen else why_not_ids(stated, cars, files, days, dated):
            readings[at] = ColumnReading(column.header.name, None, doubt) if is_named else readings[at]
            continue
        ids = ids.fillna(without_shared_ids(stated, cars, snapshots, urls.notna()))
        if not is_named:
            cars = cars.drop(columns=readings[at].field or [])
            readings[at] = ColumnReading(column.header.name, "id", "each value names one car")
    if (ids.isna() & urls.notna()).any() and not why_not_ids(urls, cars, files, days, dated):
        ids = ids.fillna(without_shared_ids(urls, cars, snapshots, has_other=pd.Series(False, ids.index)))
    return cars.assign(id=ids), tuple(readings)


def _was_displaced_id(column: Column) -> bool:
    """Whether the column is named as an id, but was ignored in favour of another id column."""
    return column.field == IGNORE and column.header.field == "id" and not column.chosen


def _rows_of(cars: pd.DataFrame, rows: slice, wanted: np.ndarray) -> pd.DataFrame:
    # A slice copies nothing, and most files are wanted whole.
    part = cars.iloc[rows] if wanted.all() else cars.iloc[rows][wanted]
    part.index = pd.RangeIndex(len(part))
    return part


def _row_notes(table: Table, reasons: np.ndarray) -> tuple[RowNote, ...]:
    has_reason = reasons.astype(bool)
    return tuple(map(RowNote, table.row_numbers[has_reason].tolist(), reasons[has_reason].tolist()))


def _notes(row_facts: Columns, has_ids: bool) -> Iterator[str]:
    """Yield warnings on what a file lacks or gets wrong.

    `row_facts` has a mask for the rows that state each of `_NEEDED`, for those with a `foreign` price, and
    for those with an `odd_mileage`.
    """
    if not has_ids:
        yield "It has no advert ids, so it is a sample: it ends no listing, and equal rows are one."
    for field in _NEEDED:
        if not row_facts[field].any():
            yield f"No {field} was found; give it with --map COLUMN={field} or --set {field}=VALUE."
    if foreign := row_facts["foreign"].sum():
        yield f"{foreign:,} prices are in another currency; those listings are kept without a price."
    if row_facts["odd_mileage"].mean() >= FAULTY_MILEAGE_SHARE:
        odd = row_facts["odd_mileage"].sum()
        yield f"{odd:,} mileages are impossible, so those listings will be excluded."
