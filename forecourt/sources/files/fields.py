"""Reads the columns of a file into normalised listing columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from forecourt.dictionary import NUMBER
from forecourt.listings.arrays import Columns, distinct_rows, each, numbers, or_else, read_each, take
from forecourt.listings.features import Features
from forecourt.listings.flags import join_flags
from forecourt.listings.normalise import normalised_columns
from forecourt.listings.record import COLUMNS, EXTRA, listing_frame, typed_frame
from forecourt.sources.files import dates, quantities, words
from forecourt.sources.files.car_names import complete_names
from forecourt.sources.files.cells import Parser, Sample, describe
from forecourt.sources.files.columns import Column, columns_for
from forecourt.sources.files.extras import extra_name, is_prose, read_extra, reason_to_ignore
from forecourt.sources.files.headers import field_names, file_words
from forecourt.sources.files.options import IGNORE, ImportOptions
from forecourt.sources.files.prices import currency_parser, price_parser, with_foreign_signs
from forecourt.sources.files.report import ColumnReading
from forecourt.sources.files.scales import mileage_scale, price_scale

# A function that looks at a column and makes the parser for its cells.
ParserChoice = Callable[[Sample, ImportOptions], Parser]
# The fields that need parsing. Any other is kept as text.
PARSERS: dict[str, ParserChoice] = {
    **dict.fromkeys((name for name, kind in COLUMNS.items() if kind == NUMBER), quantities.number_parser),
    **dict.fromkeys(("fuel", "gearbox", "body", "drive", "colour"), words.category_parser),
    **dict.fromkeys(("heavy_damage", "active"), words.yes_no_parser),
    **dict.fromkeys(("damaged", "sold"), words.flag_answer_parser),
    "price": price_parser,
    "condition": words.condition_parser,
    "currency": currency_parser,
    "year": dates.year_parser,
    "age": quantities.number_parser,
    "mileage": quantities.mileage_parser,
    "unit": words.unit_parser,
    "engine_cc": quantities.engine_size_parser,
    "power_hp": quantities.power_parser,
    "engine": quantities.engine_parser,
    "posted": dates.date_parser,
    "url": words.address_parser,
    "location": words.location_parser,
    "equipment": words.equipment_parser,
    "paintwork": words.paintwork_parser,
    "remarks": words.remarks_parser,
    "excluded": words.exclusion_parser,
}
# A cell here that cannot be read changes the answer for its car, so it is reported.
_REPORTED = ("price", "year", "mileage")
# Only a dealer's stock list uses these.
STOCK_FIELDS = ("cost", "days_in_stock", "stocked", "repriced")
# These fields are read, and reported on, by `identity.py`, `days.py` and `cars.py`.
_READ_ELSEWHERE = ("id", "date", *STOCK_FIELDS)
_SHOWN_CHARACTERS = 40


@dataclass(frozen=True)
class Fields:
    # `distinct` holds the normalised columns of the distinct rows. `codes` gives each row's place in them.
    distinct: Columns
    codes: np.ndarray
    # One for each column of the file, in the same order.
    readings: list[ColumnReading]
    # By row: a sentence on the cells that could not be read, or None.
    unreadable: np.ndarray
    # Rows that the file marks as no longer listed.
    inactive: np.ndarray
    totals: np.ndarray
    notes: list[str]

    @cached_property
    def columns(self) -> Columns:
        return take(self.distinct, self.codes)

    @cached_property
    def cars(self) -> pd.DataFrame:
        distinct = listing_frame(self.distinct, pd.RangeIndex(len(self.distinct["price"])))
        known = {
            name: cells.array.take(self.codes) for name, cells in distinct.items() if cells.notna().any()
        }
        return typed_frame(known, distinct.dtypes.to_dict(), pd.RangeIndex(len(self.codes)))


def read_fields(columns: Sequence[Column], years: np.ndarray, options: ImportOptions) -> Fields:
    """Parse and normalise a table's columns. `years` is the year in which each row was seen.

    Daily files repeat most of their rows, so rows that differ only in their id or day are read as one.
    """
    compared = (column.cells for column in columns if column.field not in (*_READ_ELSEWHERE, IGNORE))
    codes, firsts = distinct_rows(pd.Series(years), *compared)
    repeats = np.bincount(codes)
    distinct = [
        replace(column, cells=column.cells.take(firsts).reset_index(drop=True), repeats=repeats)
        for column in columns
    ]
    read = _read_rows(distinct, years[firsts], options)
    by_row = {name: getattr(read, name)[codes] for name in ("unreadable", "inactive", "totals")}
    return replace(read, codes=codes, **by_row)


def _read_rows(columns: Sequence[Column], years: np.ndarray, options: ImportOptions) -> Fields:
    columns = [
        replace(c, field="remarks") if c.field is None and (is_prose(c) or words.is_state(c.commonest)) else c
        for c in columns
    ]
    values, hows, unreadable, notes = _read_columns(columns, len(years), options)
    cars, of_names = complete_names(Features.of_columns(values, len(years)), int(years.max()))
    notes += of_names
    if "age" in cars:
        cars = cars.assign(year=or_else(numbers(cars, "year"), years - np.floor(numbers(cars, "age"))))
    scales, scale_notes = _unstated_scales(cars, columns, years, options)
    if scales:
        fields = _read_rows(columns, years, replace(options, scales={**options.scales, **scales}))
        return replace(fields, notes=list(dict.fromkeys([*fields.notes, *scale_notes])))
    cars = cars.assign(unit=each(cars, "unit", str, options.file_unit or options.unit))

    readings = []
    for column in columns:
        reading = ColumnReading(column.header.name, column.field, column.why)
        if column.field == IGNORE:
            reading = replace(reading, field=None)
        elif column.field is None or column.field.startswith(EXTRA):
            cars, reading = _with_extra(cars, column, options)
        readings.append(replace(reading, how=describe(reading.how, hows.get(id(column), ""))))
    read = normalised_columns(cars, options.currency, options.unit)
    totals = _totals(columns, np.isnan(read["year"]))
    inactive = numbers(cars, "active") == 0
    return Fields(read, np.arange(len(years)), readings, unreadable, inactive, totals, notes + scale_notes)


def _read_columns(
    columns: Sequence[Column], rows: int, options: ImportOptions
) -> tuple[Columns, dict[int, str], np.ndarray, list[str]]:
    """Parse each column that has a field.

    Returns the fields' values, how each column was read (keyed by `id(column)`), each row's complaint about
    unreadable cells, and notes for the user.
    """
    values: Columns = {}
    notes = []
    hows: dict[int, str] = {}
    unreadable = np.full(rows, None)
    given = {column.field for column in columns} - {*_READ_ELSEWHERE}
    for field in (name for name in field_names() if name in given and (name in PARSERS or name in COLUMNS)):
        understood = np.zeros(rows, bool)
        for column in (own := columns_for(field, columns)):
            parser = PARSERS.get(field, _text_parser)(column.sample(), options)
            parsed, hows[id(column)] = column.parsed(parser), parser.how
            # A note on a column that only fills another's gaps would be of little use.
            if parser.note and ("fuel" if field == "engine" else field) not in values:
                notes.append(parser.note)
            _fill(values, parsed, field)
            if field in _REPORTED:
                understood |= np.any([pd.notna(found) for found in parsed.values()], axis=0)
        if field in COLUMNS:
            values.setdefault(field, np.full(rows, None))
        if field in _REPORTED:
            unreadable = with_complaints(unreadable, own[0], understood)

    for column in columns:
        if (column.field or EXTRA).startswith(EXTRA):
            papers = column.parsed(words.papers_parser(column.commonest))
            if papers and (flagged := pd.notna(papers["flags"]).sum()):
                _fill(values, papers, "flags")
                hows[id(column)] = f"{flagged:,} cars that it calls salvage or parts are flagged"
    return with_foreign_signs(values, options.currency), hows, unreadable, notes


def _text_parser(sample: Sample, options: ImportOptions) -> Parser:
    return Parser(lambda text: {sample.field: text})


def _fill(values: Columns, found: Columns, field: str) -> None:
    """Adds what one column gives to what the columns before it gave."""
    found = dict(found)
    if field == "mileage" and "mileage" in values and "unit" in found:
        found["unit"] = np.where(pd.isna(values["mileage"]), found["unit"], np.array(None))
    if field == "year" and "year" in values and "month" in found:
        # The month of a registration in 2020 says nothing of model year 2019.
        is_same_year = or_else(values["year"], found["year"]) == found["year"]
        found["month"] = np.where(is_same_year, found["month"].astype(float), np.nan)
    for name, column in found.items():
        if name not in values:
            values[name] = column
        elif name == "flags":
            values[name] = join_flags(values[name], column)
        else:
            values[name] = or_else(values[name], column)


def with_complaints(earlier: np.ndarray, column: Column, understood: np.ndarray) -> np.ndarray:
    """Return the `earlier` complaints by row, plus one for each cell that was not understood."""
    field, complaints = str(column.field).replace("_", " "), earlier.copy()
    rows = np.flatnonzero(~understood & ~column.cells.array.isna())
    for row, text in zip(rows, column.cells.array.take(rows).tolist(), strict=True):
        added = f"cannot read the {field} {text[:_SHOWN_CHARACTERS]!r}"
        complaints[row] = f"{earlier[row]}; {added}" if earlier[row] else added
    return complaints


def _unstated_scales(
    cars: Features, columns: Sequence[Column], years: np.ndarray, options: ImportOptions
) -> tuple[dict[str, float], list[str]]:
    """Infer the scales of price and mileage from their size, with notes. One car is too few to tell."""
    if len(cars) == 1:
        return {}, []
    found: dict[str, tuple[float, str | None]] = {}
    if "price" not in options.scales and (own := columns_for("price", columns)):
        scale = price_scale(cars, own[0].header.name, options)
        note = f"Prices are read as {scale:,.0f}s, since cars do not cost so few {options.currency}."
        found["price"] = scale, None if scale == 1 else note
    if "mileage" not in options.scales and (own := columns_for("mileage", columns)):
        found["mileage"] = mileage_scale(cars, years, own[0].header.name, options)
    scales = {field: scale for field, (scale, _) in found.items() if scale != 1}
    return scales, [note for _, note in found.values() if note]


def _with_extra(cars: Features, column: Column, options: ImportOptions) -> tuple[Features, ColumnReading]:
    name, prices = column.field or extra_name(column), pd.Series(numbers(cars, "price"))
    reason = None if column.constant or name in options.extras else reason_to_ignore(column, prices)
    if reason or (name in cars and not column.constant):
        return cars, ColumnReading(column.header.name, None, reason or f"another column gives {name}")
    values, how = read_extra(column)
    filled = or_else(cars[name], read_each(values, str, None))
    return cars.assign(**{name: filled}), ColumnReading(column.header.name, name, describe(column.why, how))


def _totals(columns: Sequence[Column], is_undated: np.ndarray) -> np.ndarray:
    """Rows with no year whose first words are 'Total' or the like."""
    totals = np.zeros(len(is_undated), bool)
    if is_undated.any():
        cells = (read_each(column.cells[is_undated], str, None) for column in columns if not column.constant)
        totals[is_undated] = pd.notna(read_each(reduce(or_else, cells), file_words("rows").find, None))
    return totals
