"""Reads columns of numbers and measures, deciding for each column what a cell alone leaves open."""

import re
from functools import partial
from statistics import median

import numpy as np
import pandas as pd

from forecourt.listings import units
from forecourt.listings.arrays import map_distinct
from forecourt.listings.currencies import currencies_in
from forecourt.listings.numbers import decimal_mark, read_bounds, read_number
from forecourt.listings.record import NUMBER
from forecourt.listings.vocabulary import read_fuel
from forecourt.sources.files.columns import Column, Parsed, describe, parse_cells
from forecourt.sources.files.options import ImportOptions


def decide_decimal(cells: pd.Series) -> tuple[str | None, str]:
    """The mark, if any, that is the decimal one in a cell like '5.700', and the reason."""
    distinct = cells.dropna().unique().tolist()
    marked = [text for text in distinct if "." in text or "," in text]
    open_cells = [text for text in marked if read_number(text, ".") != read_number(text, ",")]
    if not open_cells:
        return None, ""
    example = open_cells[0]
    mark = "." if read_number(example, ".") != read_number(example) else ","
    proof = next((text for text in marked if decimal_mark(text) == mark), None)
    if proof is not None:
        # '12500.5' beside '5.700' shows two formats in one column, not a car for 5.7.
        usual = _typical(set(distinct) - set(open_cells), None)
        if abs(_typical(set(open_cells), mark) - usual) < abs(_typical(set(open_cells), None) - usual):
            return mark, f"'{example}' is {read_number(example, mark):g}, as '{proof}' has decimals"
    return None, f"'{example}' is {read_number(example):.0f}"


def _typical(texts: set[str], decimal: str | None) -> float:
    return median(
        np.log1p(abs(number)) for text in texts if (number := read_number(text, decimal)) is not None
    )


def read_numbers(column: Column, options: ImportOptions) -> Parsed:
    decimal, how = decide_decimal(column.cells)
    numbers = map_distinct(column.cells, partial(read_number, decimal=decimal), NUMBER)
    return Parsed(numbers.to_frame(column.field), how)


def read_mileage(column: Column, options: ImportOptions) -> Parsed:
    """`mileage` as written, and `unit` where the cell or the column's name states one."""
    decimal, how = decide_decimal(column.cells)
    scale = units.scale_of(column.header.units)
    stated = units.distance_unit(column.header.units)

    def read(text: str) -> dict[str, object]:
        if text.isdecimal() and len(text) < 20 and scale == 1 and "swedish_mile" not in column.header.units:
            return {"mileage": float(text), "unit": stated}
        ends = [end for end in read_bounds(text, decimal) if end is not None]
        if not ends or currencies_in(text):
            return {}
        in_cell = units.distance_unit(units.units_beside(text))
        mileage = units.scaled(sum(ends) / len(ends), text, scale)
        in_swedish_miles = "swedish_mile" in column.header.units or units.is_in_swedish_miles(
            text, options.currency
        )
        if in_swedish_miles and not in_cell:
            return {"mileage": mileage * units.KM_PER_SWEDISH_MILE, "unit": "km"}
        return {"mileage": mileage, "unit": in_cell or stated}

    unit = stated or options.file_unit or options.unit
    converted = f"converted to {options.unit}" if units.distance_factor(unit, options.unit) != 1 else ""
    how = describe(
        f"in {unit} unless a cell says otherwise", converted, f"times {scale:,.0f}" * (scale > 1), how
    )
    return Parsed(parse_cells(column.cells, read), how)


def read_engine_size(column: Column, options: ImportOptions) -> Parsed:
    def read(text: str) -> dict[str, object]:
        low, high = read_bounds(text)
        return (
            {}
            if currencies_in(text)
            else units.size_fields("engine_cc", (units.in_cc(low), units.in_cc(high)))
        )

    return Parsed(parse_cells(column.cells, read), f"in cc, or in litres if under {units.MOST_LITRES}")


def read_power(column: Column, options: ImportOptions) -> Parsed:
    decimal, how = decide_decimal(column.cells)
    in_kw = "kw" in column.header.units and "hp" not in column.header.units

    def read(text: str) -> dict[str, object]:
        measured = units.engine_measures(text, decimal)
        if "hp" in measured and "kw" in measured:
            return {"power_hp": measured["hp"]}
        factor = units.HP_PER_KW if "kw" in measured or (in_kw and "hp" not in measured) else 1
        low, high = (
            end if end is None or factor == 1 else round(end * factor) for end in read_bounds(text, decimal)
        )
        return units.size_fields("power_hp", (low, high))

    how = describe(f"in {'kW' if in_kw else 'hp'} unless a cell says otherwise", how)
    return Parsed(parse_cells(column.cells, read), how)


def read_engine(column: Column, options: ImportOptions) -> Parsed:
    """Size, power and fuel from a description: '1956 cc', '1.9 dīzelis', '300.0HP 3.7L V6 Gasoline'."""

    def read(text: str) -> dict[str, object]:
        measured = units.engine_measures(text)
        litres = re.search(r"(?<![\d.,])\d[.,]\d(?!\d)|^\d[.,]?\d{0,3}$", text)
        size = measured.get("cc") or measured.get("litre") or (read_number(litres[0]) if litres else None)
        fuel = read_fuel(text) if len(text) > 2 else None
        return {"engine_cc": units.in_cc(size), "power_hp": units.horsepower(measured), "fuel": fuel}

    return Parsed(
        parse_cells(column.cells, read), "engine size, power and fuel, where no other column gives them"
    )
