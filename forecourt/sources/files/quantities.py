"""Reads columns of numbers, years and dates, deciding for each column what a cell alone leaves open."""

import datetime as dt
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import median

import numpy as np
import pandas as pd

from forecourt.listings.currencies import currencies_in
from forecourt.listings.dates import read_date, read_year_month
from forecourt.listings.distinct import map_distinct
from forecourt.listings.numbers import (
    HP_PER_KW,
    decimal_mark,
    distance_factor,
    read_amounts,
    read_bounds,
    read_number,
)
from forecourt.listings.record import DAY, NUMBER, Unit
from forecourt.listings.vocabulary import read_fuel, read_word
from forecourt.sources.files.columns import Column
from forecourt.sources.files.headers import units_in
from forecourt.sources.files.options import ImportOptions

SCALES = {"thousand": 1e3, "lakh": 1e5, "million": 1e6}
_KM_PER_SWEDISH_MILE = 10
# No car's engine has this many litres, or so few cc.
_MOST_LITRES = 20
# Spreadsheets count days from here; the range is 1954 to 2064.
_SERIAL_EPOCH = dt.date(1899, 12, 30)
_SERIALS = range(20_000, 60_000)
# Where dates are written month first.
_MONTH_FIRST_CURRENCIES = ("USD", "PHP")


@dataclass(frozen=True)
class Parsed:
    """What one column gives: one or more listing columns, and how it was read."""

    values: pd.DataFrame
    how: str = ""


def parse_cells(cells: pd.Series, read: Callable[[str], dict[str, object]]) -> pd.DataFrame:
    """A column for each key that `read` returns, which is called once for each distinct cell."""
    codes, distinct = pd.factorize(cells)
    parsed = pd.DataFrame([*map(read, distinct.tolist()), {}], index=range(len(distinct) + 1))
    return parsed.take(codes).set_axis(cells.index)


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


def header_scale(column: Column) -> float:
    return max((SCALES.get(unit, 1) for unit in column.header.units), default=1)


def scaled(number: float, text: str, scale: float) -> float:
    """The number in its column's scale, unless the cell has a multiplier of its own."""
    return (
        number if scale == 1 or units_in(re.sub(r"\d", " ", text)) & set(SCALES) else round(number * scale, 6)
    )


def describe(*parts: str) -> str:
    return "; ".join(part for part in parts if part)


def read_numbers(column: Column, options: ImportOptions) -> Parsed:
    decimal, how = decide_decimal(column.cells)
    numbers = map_distinct(column.cells, partial(read_number, decimal=decimal), NUMBER)
    return Parsed(numbers.to_frame(column.field), how)


def distance_unit(units: frozenset[str]) -> Unit | None:
    if "mi" in units:
        return "mi"
    return "km" if units & {"km", "swedish_mile"} else None


def read_mileage(column: Column, options: ImportOptions) -> Parsed:
    """`mileage` as written, and `unit` where the cell or the column's name states one."""
    decimal, how = decide_decimal(column.cells)
    scale = header_scale(column)
    stated = distance_unit(column.header.units)

    def read(text: str) -> dict[str, object]:
        if text.isdecimal() and len(text) < 20 and scale == 1 and "swedish_mile" not in column.header.units:
            return {"mileage": float(text), "unit": stated}
        ends = [end for end in read_bounds(text, decimal) if end is not None]
        if not ends or currencies_in(text):
            return {}
        letters = re.sub(r"\d", " ", text)
        units = units_in(letters)
        mileage = scaled(sum(ends) / len(ends), text, scale)
        in_swedish_miles = "swedish_mile" in column.header.units or (
            options.currency == "SEK" and "mil" in letters.split()
        )
        if in_swedish_miles and not distance_unit(units):
            return {"mileage": mileage * _KM_PER_SWEDISH_MILE, "unit": "km"}
        return {"mileage": mileage, "unit": distance_unit(units) or stated}

    unit = stated or options.file_unit or options.unit
    converted = f"converted to {options.unit}" if distance_factor(unit, options.unit) != 1 else ""
    how = describe(
        f"in {unit} unless a cell says otherwise", converted, f"times {scale:,.0f}" * (scale > 1), how
    )
    return Parsed(parse_cells(column.cells, read), how)


def _measured(text: str, decimal: str | None) -> dict[str, float]:
    """The first number for each unit in '96 kW, 131 LE' or '300.0HP 3.7L V6'."""
    found: dict[str, float] = {}
    for amount in read_amounts(re.sub(r"(?i)cm[3³]", "cc", text), decimal):
        first_word = re.match(r"[\s-]*([^\W\d_]*)", amount.after)
        # In Polish, KM is horsepower.
        for unit in units_in(first_word[1] if first_word else ""):
            found.setdefault("hp" if unit == "km" else unit, amount.value)
    return found


def _with_bounds(field: str, bounds: tuple[float | None, float | None]) -> dict[str, object]:
    low, high = bounds
    return {field: low} if low == high else {f"{field}_low": low, f"{field}_high": high}


def _cc(size: float | None) -> float | None:
    return round(size * 1000) if size is not None and size < _MOST_LITRES else size


def read_engine_size(column: Column, options: ImportOptions) -> Parsed:
    def read(text: str) -> dict[str, object]:
        low, high = read_bounds(text)
        return {} if currencies_in(text) else _with_bounds("engine_cc", (_cc(low), _cc(high)))

    return Parsed(parse_cells(column.cells, read), f"in cc, or in litres if under {_MOST_LITRES}")


def read_power(column: Column, options: ImportOptions) -> Parsed:
    decimal, how = decide_decimal(column.cells)
    in_kw = "kw" in column.header.units and "hp" not in column.header.units

    def read(text: str) -> dict[str, object]:
        measured = _measured(text, decimal)
        if "hp" in measured and "kw" in measured:
            return {"power_hp": measured["hp"]}
        factor = HP_PER_KW if "kw" in measured or (in_kw and "hp" not in measured) else 1
        low, high = (
            end if end is None or factor == 1 else round(end * factor) for end in read_bounds(text, decimal)
        )
        return _with_bounds("power_hp", (low, high))

    how = describe(f"in {'kW' if in_kw else 'hp'} unless a cell says otherwise", how)
    return Parsed(parse_cells(column.cells, read), how)


def read_engine(column: Column, options: ImportOptions) -> Parsed:
    """Size, power and fuel from a description: '1956 cc', '1.9 dīzelis', '300.0HP 3.7L V6 Gasoline'."""

    def read(text: str) -> dict[str, object]:
        measured = _measured(text, None)
        litres = re.search(r"(?<![\d.,])\d[.,]\d(?!\d)|^\d[.,]?\d{0,3}$", text)
        size = measured.get("cc") or measured.get("litre") or (read_number(litres[0]) if litres else None)
        power = measured.get("hp") or round(measured.get("kw", 0) * HP_PER_KW) or None
        return {"engine_cc": _cc(size), "power_hp": power, "fuel": read_fuel(text) if len(text) > 2 else None}

    return Parsed(
        parse_cells(column.cells, read), "engine size, power and fuel, where no other column gives them"
    )


def _counted_date(text: str) -> dt.date | None:
    """A spreadsheet's serial day, or Unix time in seconds or milliseconds."""
    count = re.fullmatch(r"(\d{5}|1\d{9})(?:\d{3})?(?:[.,]\d+)?", text)
    if count and len(count[1]) > 5:
        return dt.datetime.fromtimestamp(int(count[1]), dt.UTC).date()
    if count and int(count[1]) in _SERIALS and not text[5:6].isdigit():
        return _SERIAL_EPOCH + dt.timedelta(int(count[1]))
    return None


@dataclass(frozen=True)
class DateOrder:
    day_first: bool
    why: str = ""
    # A cell that could be either, when only the market's custom decided.
    doubt: str | None = None


def decide_date_order(texts: list[str], options: ImportOptions) -> DateOrder:
    """Whether 01/02/2026 is in February, from the dates around it."""
    numeric = [
        text for text in texts if re.match(r"\D*\d\d?\D{1,2}\d\d?\D{1,2}\d\d", text) and read_date(text)
    ]
    readings = {text: (read_date(text, True), read_date(text, False)) for text in numeric}
    open_cells = [text for text, (one, other) in readings.items() if one != other]
    if not open_cells:
        return DateOrder(True)
    pairs = [
        (int(first), int(second), text)
        for text in numeric
        for first, second, *_ in [re.findall(r"\d+", text)]
    ]
    proofs = {
        True: [text for first, _, text in pairs if first > 12],
        False: [text for _, second, text in pairs if second > 12],
    }
    names = {True: "day first", False: "month first"}
    if proofs[True] or proofs[False]:
        order = len(proofs[True]) >= len(proofs[False])
        return DateOrder(order, f"{names[order]}, as in '{proofs[order][0]}'")
    if re.match(r"\D*\d+\.", open_cells[0]):
        return DateOrder(True, "day first, as dates with dots are")
    days = {order: sorted(filter(None, (read_date(text, order) for text in texts))) for order in names}
    past = [order for order in names if days[order][-1] <= options.today]
    if len(past) == 1:
        return DateOrder(past[0], f"{names[past[0]]}, or some would be in the future")
    spans = {order: days[order][-1] - days[order][0] for order in names}
    # Days that follow each other, read the wrong way round, lie a month apart.
    for order in names:
        if len(set(days[order])) > 2 and 10 * spans[order] < spans[not order]:
            return DateOrder(order, f"{names[order]}, which puts the days close together")
    order = options.currency not in _MONTH_FIRST_CURRENCIES
    return DateOrder(order, f"{names[order]} assumed, as is usual with {options.currency}", open_cells[0])


def date_order(column: Column, options: ImportOptions) -> DateOrder:
    return decide_date_order(sorted(column.cells.dropna().unique().tolist()), options)


def read_dates(column: Column, options: ImportOptions) -> Parsed:
    order = date_order(column, options)
    dates = map_distinct(
        column.cells, lambda text: _counted_date(text) or read_date(text, order.day_first), DAY
    )
    return Parsed(dates.to_frame(column.field), order.why)


def read_year(column: Column, options: ImportOptions) -> Parsed:
    """`year` and `month`, or an `age` of 0 for a car that is only said to be new."""
    order = date_order(column, options)

    def read(text: str) -> dict[str, object]:
        text = re.sub(r"[.,]0+$", "", re.sub(r"^([12])[.,\s'’]([09]\d\d)(?!\d)", r"\1\2", text))
        if date := _counted_date(text):
            return {"year": date.year, "month": date.month}
        year, month = read_year_month(
            re.sub(r"^(\d{4})(\d\d)$", r"\1-\2", text), options.today, order.day_first
        )
        if year is None and read_word("condition", text) == "new":
            return {"age": 0}
        return {"year": year, "month": month}

    return Parsed(parse_cells(column.cells, read), order.why)
