"""Reads a list of cars to value, or a dealer's stock: a row out for every row in."""

import datetime as dt
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from forecourt.dictionary import TEXT
from forecourt.errors import ForecourtError
from forecourt.listings.arrays import Columns, dates, is_known, known_values, numbers, or_else, read_each
from forecourt.listings.features import Features
from forecourt.listings.numbers import read_number
from forecourt.listings.record import COLUMNS, EXTRA, Flag
from forecourt.sources.files.columns import Column, columns_for, read_columns, require_mapped_columns
from forecourt.sources.files.dates import date_parser
from forecourt.sources.files.fields import STOCK_FIELDS, Fields, ParserChoice, read_fields, with_complaints
from forecourt.sources.files.figures import with_figures
from forecourt.sources.files.given import GivenCar
from forecourt.sources.files.grid import cell_text
from forecourt.sources.files.headers import file_words, header_words
from forecourt.sources.files.identity import stated_ids, why_not_ids
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.prices import price_parser
from forecourt.sources.files.quantities import number_parser
from forecourt.sources.files.report import ColumnReading, FileReport, RowNote
from forecourt.sources.files.scales import own_prices, price_scale
from forecourt.sources.files.table import Table, naming, read_table

_NO_CARS = "there are no cars; give a header and one row a car."


@dataclass(frozen=True)
class CarsReading:
    # The columns and cells as they were given, and a car for each row.
    table: pd.DataFrame
    cars: list[GivenCar]
    report: FileReport

    def has_column(self, field: str) -> bool:
        return any(column.field == field for column in self.report.columns)


def read_cars(path: Path, options: ImportOptions) -> CarsReading:
    """Read a file of cars, which need no price.

    Only empty rows, titles, repeated headers and totals are left out.
    """
    if not path.exists() or path.is_dir():
        raise ForecourtError(f"There is no file {path}; check the path.")
    table = read_table(path, options)
    with naming(path):
        return _read(table, _as_written(table), options, is_file=True)


def read_frame(frame: pd.DataFrame, options: ImportOptions) -> CarsReading:
    """Read a frame of cars, taking each cell as text. No row is left out."""
    return _read(table_of_frame(frame, Path()), frame, options, is_file=False)


def table_of_frame(frame: pd.DataFrame, path: Path) -> Table:
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise ForecourtError(f"Two columns are named {repeated[0]!r}: drop one.")
    cells = frame.to_numpy(object, na_value=None).T
    columns = tuple(pa.chunked_array([list(map(cell_text, column))], pa.large_string()) for column in cells)
    return Table(path, tuple(map(str, frame.columns)), columns, np.arange(len(frame)), (), (), ())


def _read(table: Table, given: pd.DataFrame, options: ImportOptions, is_file: bool) -> CarsReading:
    require_mapped_columns([table], options)
    day, rows = options.date or options.today, table.row_numbers.tolist()
    if not (rows and table.header):
        raise ForecourtError(_NO_CARS)
    columns = with_figures(read_columns([table], options), options)
    fields = read_fields(columns, np.full(len(rows), day.year), options)
    cars = Features.of_columns(fields.columns, len(rows))
    is_all_mapped = options.mapping.keys() >= set(table.header)
    if not is_all_mapped and not any(is_known(cars, name).any() for name in ("make", "model", "year", "url")):
        raise ForecourtError("no make or model was found; name their columns, as with --map COLUMN=model.")
    stock, unreadable = _stock(columns, cars, fields.unreadable, options)
    for column in columns_for("price", columns):
        # "On request" means that there is no price yet, but 0 is a slip.
        is_zero = read_each(column.cells, read_number, None) == 0
        unreadable = with_complaints(unreadable, column, ~is_zero | is_known(cars, "price"))
    ids, readings = _ids(columns, fields, day)

    broken = {note.row: note.reason for note in table.broken}
    states = [
        (reading.field, ~column.cells.array.isna())
        for column, reading in zip(columns, fields.readings, strict=True)
        if reading.field and _is_kept(reading.field)
    ]
    read, noted = [], []
    for place, stated in enumerate(known_values(fields.columns | stock | ids)):
        row, problem = rows[place], unreadable[place]
        if row in broken:
            # Cells that may be in the wrong columns must not be valued.
            stated, problem = {}, broken[row]
        elif not problem and Flag.OTHER_CURRENCY in stated.get("flags", ""):
            problem = f"its price is not in {options.currency}"
        if is_file and fields.totals[place]:
            continue
        if problem:
            noted.append(RowNote(row, problem))
        lost = (field for field, has_text in states if field not in stated and has_text[place])
        dropped = tuple(dict.fromkeys(lost))
        read.append(
            GivenCar(stated, dropped, f"row {row}: {problem}" if problem and is_file else problem, row)
        )

    if not read:
        raise ForecourtError(_NO_CARS)
    is_total = fields.totals & is_file
    totals = [RowNote(row, "a total, not a car") for row in table.row_numbers[is_total].tolist()]
    report = FileReport(
        table.path.name,
        len(read),
        tuple(replace(r, field=None, how="it is not needed") if r.field == "date" else r for r in readings),
        tuple(sorted([*table.skipped, *totals], key=lambda note: note.row)),
        tuple(noted),
        (*table.notes, *fields.notes),
        table.encoding,
    )
    return CarsReading(given[~is_total] if totals else given, read, report)


def _is_kept(field: str) -> bool:
    """Whether a column's value stays under its own name, so that its absence means that it was lost."""
    return field != "flags" and (field in COLUMNS or field in STOCK_FIELDS or field.startswith(EXTRA))


def _ids(columns: list[Column], fields: Fields, day: dt.date) -> tuple[Columns, list[ColumnReading]]:
    """Return the list's ids, if it has real ones, and the report on the columns updated to match."""
    if (column := next(iter(columns_for("id", columns)), None)) is None:
        return {}, fields.readings
    ids = stated_ids(column)
    # A dealer knows the cars by their stock numbers, even if these run 1, 2, 3.
    is_meant = column.chosen or "stock" in file_words("cells").find_all(header_words(column.header.name))
    files, days = np.zeros(len(ids), int), pd.Series(day, ids.index)
    if is_meant or not (doubt := why_not_ids(ids, fields.cars, files, days, dated=False)):
        return {"id": read_each(ids, str, None)}, fields.readings
    return {}, [
        replace(reading, field=None, how=doubt) if other is column else reading
        for other, reading in zip(columns, fields.readings, strict=True)
    ]


def _stock(
    columns: list[Column], cars: Features, unreadable: np.ndarray, options: ImportOptions
) -> tuple[Columns, np.ndarray]:
    """Read the columns that only a stock list has. Also return `unreadable` with their bad cells added."""
    readers = {
        "cost": _read_costs,
        "stocked": _read_past_dates,
        "repriced": _read_past_dates,
        "days_in_stock": _read_days,
    }
    stock = {}
    for field, read in readers.items():
        for column in columns_for(field, columns)[:1]:
            stock[field] = read(column, options)
            unreadable = with_complaints(unreadable, column, pd.notna(stock[field]))
    cars = cars.assign(**stock)
    came_in = dates(cars, "stocked" if "stocked" in cars else "posted")
    days = or_else(numbers(cars, "days_in_stock"), options.days_since(came_in))
    cost = numbers(cars, "cost")
    return stock | {
        "days_in_stock": np.where(days >= 0, days, np.nan),
        "days_at_price": options.days_since(dates(cars, "repriced")),
        "cost": np.where(cost > 0, cost, np.nan),
    }, unreadable


def _parsed(column: Column, parser_for: ParserChoice, options: ImportOptions) -> Features:
    return Features.of_columns(column.parsed(parser_for(column.sample(), options)), len(column.cells))


def _read_costs(column: Column, options: ImportOptions) -> np.ndarray:
    costs = _parsed(column, price_parser, options)
    if "price" not in options.scales and (scale := price_scale(costs, column.header.name, options)) != 1:
        return _read_costs(column, replace(options, scales={"price": scale}))
    return own_prices(costs, options.currency)


def _read_past_dates(column: Column, options: ImportOptions) -> np.ndarray:
    days = dates(_parsed(column, date_parser, options), str(column.field))
    return np.where(days <= np.datetime64(options.today), days, np.datetime64("NaT"))


def _read_days(column: Column, options: ImportOptions) -> np.ndarray:
    return numbers(_parsed(column, number_parser, options), "days_in_stock")


def _as_written(table: Table) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for at, (name, cells) in enumerate(zip(table.header, table.columns, strict=True), 1):
        column = pd.Series(cells, dtype=TEXT)
        if name or column.str.strip().any():
            columns[name if name and name not in columns else f"{name or 'column'} ({at})"] = column
    return pd.DataFrame(columns)
