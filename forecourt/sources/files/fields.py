"""Reads the columns of a file into normalised listing columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecourt.dictionary import NUMBER, TEXT
from forecourt.listings.arrays import map_distinct, numbers
from forecourt.listings.flags import join_flags
from forecourt.listings.normalise import normalise
from forecourt.listings.record import COLUMNS, EXTRA
from forecourt.sources.files import dates, quantities, words
from forecourt.sources.files.car_names import complete_names
from forecourt.sources.files.cells import Parser, Sample, describe
from forecourt.sources.files.columns import Column, Parsed, columns_for
from forecourt.sources.files.extras import extra_name, is_prose, read_extra, reason_to_ignore
from forecourt.sources.files.headers import field_names, file_words
from forecourt.sources.files.options import IGNORE, ImportOptions
from forecourt.sources.files.prices import price_parser
from forecourt.sources.files.report import ColumnReading
from forecourt.sources.files.scales import mileage_scale, price_scale

# For each field whose cells are more than text: what chooses the parser for a column of them.
PARSERS: dict[str, Callable[[Sample, ImportOptions], Parser]] = {
    **dict.fromkeys((name for name, kind in COLUMNS.items() if kind == NUMBER), quantities.number_parser),
    **dict.fromkeys(("fuel", "gearbox", "body", "drive", "colour"), words.category_parser),
    **dict.fromkeys(("heavy_damage", "active"), words.yes_no_parser),
    **dict.fromkeys(("damaged", "sold"), words.flag_answer_parser),
    "price": price_parser,
    "condition": words.condition_parser,
    "currency": words.currency_parser,
    "year": dates.year_parser,
    "age": quantities.number_parser,
    "mileage": quantities.mileage_parser,
    "unit": words.unit_parser,
    "engine_cc": quantities.engine_size_parser,
    "power_hp": quantities.power_parser,
    "engine": quantities.engine_parser,
    "posted": dates.date_parser,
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
# Whoever reads the file for these says how.
_READ_ELSEWHERE = ("id", "date", *STOCK_FIELDS)
_SHOWN_CHARACTERS = 40


@dataclass(frozen=True)
class Fields:
    cars: pd.DataFrame
    # One for each column, in the same order.
    readings: list[ColumnReading]
    # By row: the cells that could not be read.
    unreadable: pd.Series
    # Rows that the file marks as no longer listed.
    inactive: pd.Series
    totals: pd.Series
    notes: list[str]


def read_fields(
    columns: Sequence[Column], years: pd.Series, files: np.ndarray, options: ImportOptions
) -> Fields:
    """`years` is the year in which each row was seen, and `files` numbers each row's file."""
    columns = [
        replace(c, field="remarks") if c.field is None and (is_prose(c) or words.is_state(c.commonest)) else c
        for c in columns
    ]
    values, hows, unreadable = _read_columns(columns, years.index, options)
    cars, notes = complete_names(pd.DataFrame(values, index=years.index), files, int(years.max()))
    if "age" in cars:
        from_age = years - np.floor(cars["age"].astype(NUMBER))
        cars["year"] = cars.get("year", from_age).astype(NUMBER).fillna(from_age)
    scales, scale_notes = _unstated_scales(cars, columns, years, options)
    if scales:
        fields = read_fields(columns, years, files, replace(options, scales={**options.scales, **scales}))
        return replace(fields, notes=list(dict.fromkeys([*fields.notes, *scale_notes])))
    notes += scale_notes
    if "mileage" in cars:
        unit = options.file_unit or options.unit
        cars["unit"] = cars["unit"].astype(TEXT).fillna(unit) if "unit" in cars else unit

    prices = pd.Series(numbers(cars, "price"), cars.index)
    readings = []
    for column in columns:
        reading = ColumnReading(
            column.header.name, column.field, describe(column.why, hows.get(id(column), ""))
        )
        if column.field == IGNORE:
            reading = replace(reading, field=None)
        elif column.field is None or column.field.startswith(EXTRA):
            reading = _add_extra(cars, column, prices, options)
            reading = replace(reading, how=describe(reading.how, hows.get(id(column), "")))
        readings.append(reading)
    inactive = cars["active"].eq(False).fillna(False).astype(bool) if "active" in cars else years < 0
    cars = normalise(cars, options.currency, options.unit)
    return Fields(cars, readings, unreadable, inactive, _totals(columns, cars), notes)


def _read_columns(
    columns: Sequence[Column], index: pd.Index, options: ImportOptions
) -> tuple[dict[str, pd.Series], dict[int, str], pd.Series]:
    """The fields' values, how each column was read (by its `id`), and each row's unreadable cells."""
    values: dict[str, pd.Series] = {}
    hows: dict[int, str] = {}
    unreadable = pd.Series(index=index, dtype=TEXT)
    given = {column.field for column in columns} - {*_READ_ELSEWHERE}
    for field in (name for name in field_names() if name in given and (name in PARSERS or name in COLUMNS)):
        understood = pd.Series(False, index=index)
        for column in (own := columns_for(field, columns)):
            parsed = _read_column(column, field, options)
            hows[id(column)] = parsed.how
            _fill(values, parsed.values, field)
            if field in _REPORTED:
                understood |= parsed.values.notna().to_numpy().any(axis=1)
        if own and field in _REPORTED:
            unreadable = with_complaints(unreadable, own[0], understood)

    for column in columns:
        if (column.field or EXTRA).startswith(EXTRA):
            papers = column.parsed(words.papers_parser(column.commonest)).values
            if flagged := papers.count().sum():
                _fill(values, papers, "flags")
                hows[id(column)] = f"{flagged:,} cars that it calls salvage or parts are flagged"
    return values, hows, unreadable


def _read_column(column: Column, field: str, options: ImportOptions) -> Parsed:
    if field in PARSERS:
        return column.parsed(PARSERS[field](column.sample(), options))
    return Parsed(column.cells.to_frame(field))


def _fill(values: dict[str, pd.Series], found: pd.DataFrame, field: str) -> None:
    """Adds what one column gives to what the columns before it gave."""
    if field in COLUMNS and field not in found:
        found = found.assign(**{field: np.nan})
    if field == "mileage" and "mileage" in values and "unit" in found:
        found = found.assign(unit=found["unit"].where(values["mileage"].isna()))
    if field == "year" and "year" in values and "month" in found:
        # The month of a registration in 2020 says nothing of model year 2019.
        found = found.assign(
            month=found["month"].where(values["year"].fillna(found["year"]) == found["year"])
        )
    for name in found:
        column = found[name].astype(COLUMNS.get(name, found[name].dtype))
        if name not in values:
            values[name] = column
        elif name == "flags":
            values[name] = join_flags(values[name], column)
        else:
            values[name] = values[name].where(values[name].notna(), column)


def with_complaints(earlier: pd.Series, column: Column, understood: pd.Series) -> pd.Series:
    """Adds one for each of the column's cells that was not understood."""
    if understood.all():
        return earlier
    field = str(column.field).replace("_", " ")
    added = map_distinct(
        column.cells.where(~understood), lambda text: f"cannot read the {field} {text[:_SHOWN_CHARACTERS]!r}"
    )
    return (earlier + "; " + added).fillna(earlier).fillna(added)


def _unstated_scales(
    cars: pd.DataFrame, columns: Sequence[Column], years: pd.Series, options: ImportOptions
) -> tuple[dict[str, float], list[str]]:
    """The scales that only the size of the figures shows, and notes on them. One car shows none."""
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


def _add_extra(
    cars: pd.DataFrame, column: Column, prices: pd.Series, options: ImportOptions
) -> ColumnReading:
    name = column.field or extra_name(column)
    reason = None if column.constant or name in options.extras else reason_to_ignore(column, prices)
    if reason or (name in cars and not column.constant):
        return ColumnReading(column.header.name, None, reason or f"another column gives {name}")
    values, how = read_extra(column)
    cars[name] = cars[name].fillna(values) if name in cars else values
    return ColumnReading(column.header.name, name, describe(column.why, how))


def _totals(columns: Sequence[Column], cars: pd.DataFrame) -> pd.Series:
    """Rows with no year whose first words are 'Total' or the like."""
    undated = cars.index[cars["year"].isna()]
    if undated.empty:
        return pd.Series(False, cars.index)
    first = pd.Series(index=undated, dtype=TEXT)
    for column in columns:
        if not column.constant:
            first = first.fillna(column.cells[undated])
    return map_distinct(first, file_words("rows").find).notna().reindex(cars.index, fill_value=False)
