"""Reads a list of cars to value, or a dealer's stock: a row out for every row in."""

import datetime as dt
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from forecourt.dictionary import DAY, NUMBER, TEXT
from forecourt.errors import ForecourtError
from forecourt.listings.arrays import known_values, map_distinct, plain_values
from forecourt.listings.record import Flag, has_flag
from forecourt.sources.files.columns import Column, columns_for, read_columns, require_mapped_columns
from forecourt.sources.files.dates import date_parser
from forecourt.sources.files.fields import Fields, read_fields, with_complaints
from forecourt.sources.files.figures import with_figures
from forecourt.sources.files.given import GivenCar
from forecourt.sources.files.grid import cell_text
from forecourt.sources.files.headers import file_words, header_words
from forecourt.sources.files.identity import stated_ids, why_not_ids
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.prices import price_parser
from forecourt.sources.files.quantities import number_parser
from forecourt.sources.files.report import FileReport, RowNote
from forecourt.sources.files.scales import price_scale
from forecourt.sources.files.table import Table, naming, read_table


@dataclass(frozen=True)
class CarsReading:
    # The columns and cells as they were given, and a car for each row.
    table: pd.DataFrame
    cars: list[GivenCar]
    report: FileReport
    # The day to which its dates are counted.
    day: dt.date

    def has_column(self, field: str) -> bool:
        return any(column.field == field for column in self.report.columns)


def read_cars(path: Path, options: ImportOptions) -> CarsReading:
    """Only empty rows, titles, repeated headers and totals are left out. A price is not needed."""
    if not path.exists() or path.is_dir():
        raise ForecourtError(f"There is no file {path}; check the path.")
    table = read_table(path, options)
    with naming(path):
        return _read(table, _as_written(table), options, is_file=True)


def read_frame(frame: pd.DataFrame, options: ImportOptions) -> CarsReading:
    """As `read_cars`, with each cell taken as text. No row is left out."""
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise ForecourtError(f"Two columns are named {repeated[0]!r}: drop one.")
    cells = frame.to_numpy(object, na_value=None).T
    columns = tuple(pa.chunked_array([list(map(cell_text, column))], pa.large_string()) for column in cells)
    table = Table(Path(), tuple(map(str, frame.columns)), columns, np.arange(len(frame)), (), (), ())
    return _read(table, frame, options, is_file=False)


def _read(table: Table, given: pd.DataFrame, options: ImportOptions, is_file: bool) -> CarsReading:
    require_mapped_columns([table], options)
    day = options.date or options.today
    files = np.zeros(len(table.row_numbers), dtype=int)
    if not (files.size and table.header):
        raise ForecourtError("there are no cars; give a header and one row a car.")
    columns = with_figures(read_columns([table], options), options)
    # A user's cars are not a scraper's search, so each row's model is judged by itself.
    fields = read_fields(columns, pd.Series(day.year, range(files.size)), np.arange(files.size), options)
    is_all_mapped = options.mapping.keys() >= set(table.header)
    if not is_all_mapped and fields.cars[["make", "model", "year", "url"]].isna().all(axis=None):
        raise ForecourtError("no make or model was found; name their columns, as with --map COLUMN=model.")
    stock, unreadable = _stock(columns, fields, options)
    cars = fields.cars.assign(**stock)
    readings = list(fields.readings)
    for column in columns_for("id", columns)[:1]:
        ids, days = stated_ids(column), pd.Series(day, index=cars.index)
        # A dealer knows the cars by their stock numbers, even if these run 1, 2, 3.
        is_meant = column.chosen or "stock" in file_words("cells").find_all(header_words(column.header.name))
        if doubt := None if is_meant else why_not_ids(ids, cars, files, days, dated=False):
            readings = [
                replace(reading, field=None, how=doubt) if other is column else reading
                for other, reading in zip(columns, readings, strict=True)
            ]
        else:
            cars["id"] = ids

    numbers = pd.Series(table.row_numbers)
    problems = unreadable
    if table.broken:
        broken = numbers.map({note.row: note.reason for note in table.broken}).astype(TEXT)
        # Cells that may be in the wrong columns must not be valued.
        cars, problems = cars.mask(broken.notna(), axis=0), broken.fillna(unreadable)
    if (foreign := problems.isna() & has_flag(cars, Flag.OTHER_CURRENCY)).any():
        problems = problems.mask(foreign, f"its price is not in {options.currency}")

    kept = ~(fields.totals & is_file)
    totals = [RowNote(number, "a total, not a car") for number in numbers[~kept].tolist()]
    noted = problems[kept].dropna()
    report = FileReport(
        table.path.name,
        int(kept.sum()),
        tuple(replace(r, field=None, how="it is not needed") if r.field == "date" else r for r in readings),
        tuple(sorted([*table.skipped, *totals], key=lambda note: note.row)),
        tuple(map(RowNote, numbers[noted.index].tolist(), noted.tolist())),
        (*table.notes, *fields.notes),
        table.encoding,
    )
    dropped: list[dict[str, None]] = [{} for _ in range(len(cars))]
    for column, reading in zip(columns, fields.readings, strict=True):
        if reading.field and reading.field in cars and reading.field != "flags":
            for row in np.flatnonzero(~column.cells.array.isna() & cars[reading.field].array.isna()):
                dropped[row][reading.field] = None
    stated = known_values({name: cells for name, cells in cars.items() if not cells.array.isna().all()})
    rows = zip(stated, dropped, plain_values(problems), numbers.tolist(), kept.tolist(), strict=True)
    read = [
        GivenCar(facts, tuple(lost), f"row {row}: {problem}" if problem and is_file else problem, row)
        for facts, lost, problem, row, is_kept in rows
        if is_kept
    ]
    return CarsReading(given if kept.all() else given[kept.to_numpy()], read, report, day)


def _stock(
    columns: list[Column], fields: Fields, options: ImportOptions
) -> tuple[dict[str, pd.Series], pd.Series]:
    """What only a stock list states, and `fields.unreadable` with the cells that these add."""
    readers = {
        "cost": _read_costs,
        "stocked": _read_past_dates,
        "repriced": _read_past_dates,
        "days_in_stock": _read_days,
    }
    stock, unreadable, today = {}, fields.unreadable, pd.Timestamp(options.date or options.today)
    for field, read in readers.items():
        for column in columns_for(field, columns)[:1]:
            stock[field] = read(column, options)
            unreadable = with_complaints(unreadable, column, stock[field].notna())

    def days_since(dates: pd.Series) -> pd.Series:
        return (today - dates.astype(DAY)).dt.days.astype(NUMBER)

    days = days_since(stock.get("stocked", fields.cars["posted"]))
    days = stock.get("days_in_stock", days).fillna(days)
    if "repriced" in stock:
        stock["days_at_price"] = days_since(stock["repriced"])
    if "cost" in stock:
        stock["cost"] = stock["cost"].where(stock["cost"] > 0)
    return stock | {"days_in_stock": days.where(days >= 0)}, unreadable


def _read_costs(column: Column, options: ImportOptions) -> pd.Series:
    costs = column.parsed(price_parser(column.sample(), options)).values.reindex(
        columns=["price", "currency"]
    )
    if "price" not in options.scales and (scale := price_scale(costs, column.header.name, options)) != 1:
        return _read_costs(column, replace(options, scales={"price": scale}))
    own = costs["currency"].isna() | (costs["currency"] == options.currency)
    return costs["price"].astype(NUMBER).where(own)


def _read_past_dates(column: Column, options: ImportOptions) -> pd.Series:
    parser = date_parser(column.sample(), options)
    dates = map_distinct(column.cells, lambda text: parser.parse(text)[str(column.field)], DAY)
    return dates.where(dates <= pd.Timestamp(options.date or options.today))


def _read_days(column: Column, options: ImportOptions) -> pd.Series:
    parser = number_parser(column.sample(), options)
    return map_distinct(column.cells, lambda text: parser.parse(text)["days_in_stock"], NUMBER)


def _as_written(table: Table) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for at, (name, cells) in enumerate(zip(table.header, table.columns, strict=True), 1):
        column = pd.Series(cells, dtype=TEXT)
        if name or column.str.strip().any():
            columns[name if name and name not in columns else f"{name or 'column'} ({at})"] = column
    return pd.DataFrame(columns)
