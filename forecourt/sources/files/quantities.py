"""Parses numbers and measures, deciding for each column what a cell alone leaves open."""

import re
from collections.abc import Collection
from statistics import median

import numpy as np

from forecourt.listings import units
from forecourt.listings.currencies import currencies_in
from forecourt.listings.names import plain_words
from forecourt.listings.numbers import decimal_mark, is_range, read_amounts, read_bounds, read_number
from forecourt.listings.vocabulary import read_word
from forecourt.sources.files.cells import Parser, Sample, describe
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.wording import Wording, is_split_number
from forecourt.sources.files.words import note_on_words

# Only before three digits can a mark be of either kind.
_THREE_DIGITS = re.compile(r"[.,]\d{3}")


def decide_decimal(distinct: Collection[str]) -> tuple[str | None, str]:
    """Decide whether a cell like '5.700' has decimals. Return the decimal mark or None, and the reason.

    It is 5,700, unless other cells have decimals after the same mark and are nearer to 5.7 in size.
    """
    marked = [text for text in distinct if "." in text or "," in text]
    grouped = (text for text in marked if _THREE_DIGITS.search(text))
    open_cells = [text for text in grouped if read_number(text, ".") != read_number(text, ",")]
    if not open_cells:
        return None, ""
    example = open_cells[0]
    mark = "." if read_number(example, ".") != read_number(example) else ","
    proof = next((text for text in marked if decimal_mark(text) == mark), None)
    # A program that writes '10.0' does not write '114.000', so that one's dot groups thousands.
    is_padded = any(text.endswith("00") for text in open_cells)
    if proof is not None and not (is_padded and re.search(r"[.,]0$|\d[eE]", proof)):
        # '12500.5' beside '5.700' shows two formats in one column, not a car for 5.7.
        usual = _typical(set(distinct) - set(open_cells), None)
        if abs(_typical(set(open_cells), mark) - usual) < abs(_typical(set(open_cells), None) - usual):
            return mark, f"'{example}' is {read_number(example, mark):g}, as '{proof}' has decimals"
    return None, f"'{example}' is {read_number(example):.0f}"


def _typical(texts: set[str], decimal: str | None) -> float:
    return median(
        np.log1p(abs(number)) for text in texts if (number := read_number(text, decimal)) is not None
    )


def times(scale: float) -> str:
    return "" if scale == 1 else f"times {scale:,.12g}"


def number_parser(sample: Sample, options: ImportOptions) -> Parser:
    decimal, how = decide_decimal(sample.counts)
    return Parser(lambda text: {sample.field: read_number(text, decimal)}, how)


def mileage_parser(sample: Sample, options: ImportOptions) -> Parser:
    """Make a parser that gives `mileage`, and `unit` where the cell or the column's name states one."""
    decimal, how = decide_decimal(sample.counts)
    scale = options.scales.get("mileage", units.scale_of(sample.header.units))
    stated, wording = units.distance_unit(sample.header.units), Wording(sample, "mileage")
    all_in_mil = (scale == units.KM_PER_SWEDISH_MILE and options.file_unit != "mi") or (
        "mileage" not in options.scales
        and (
            "swedish_mile" in sample.header.units
            or units.is_in_swedish_miles(sample.header.name, options.currency)
        )
    )
    if all_in_mil:
        scale, stated = 1 if scale == units.KM_PER_SWEDISH_MILE else scale, "km"

    def read(text: str) -> dict[str, object]:
        if text.removesuffix(".0").isdecimal() and len(text) < 20 and scale == 1 and not all_in_mil:
            return {"mileage": float(text), "unit": stated}
        ends = [end for end in read_bounds(text, decimal) if end is not None]
        if not ends or currencies_in(text) or not _is_distance(text, decimal, wording):
            return {}
        in_cell = units.distance_unit(units.units_beside(text))
        mileage = sum(ends) / len(ends)
        if not in_cell and (all_in_mil or units.is_in_swedish_miles(text, options.currency)):
            return {"mileage": units.scaled(mileage, text, scale) * units.KM_PER_SWEDISH_MILE, "unit": "km"}
        return {"mileage": units.scaled(mileage, text, scale), "unit": in_cell or stated}

    unit = stated or options.file_unit or options.unit
    converted = f"converted to {options.unit}" if units.distance_factor(unit, options.unit) != 1 else ""
    name = "Swedish mil of 10 km" if all_in_mil else unit
    how = describe(f"in {name} unless a cell says otherwise", converted, times(scale), how)
    return Parser(read, how)


def _is_distance(text: str, decimal: str | None, wording: Wording) -> bool:
    """Whether the first number is a distance, unlike that in '1 owner', '2.0 TDI' or '2019, 45000 km'."""
    amounts = list(read_amounts(text, decimal))
    if is_range(amounts):
        amounts = amounts[1:]
    if not amounts or is_split_number(amounts):
        return False
    first_word = " ".join(plain_words(amounts[0].after).split()[:1])
    if amounts[0].scale > 1 or units.distance_unit(units.units_in(first_word)):
        return True
    return len(amounts) == 1 and wording.fits(text)


def engine_size_parser(sample: Sample, options: ImportOptions) -> Parser:
    def read(text: str) -> dict[str, object]:
        low, high = read_bounds(text)
        return (
            {}
            if currencies_in(text)
            else units.size_fields("engine_cc", (units.in_cc(low), units.in_cc(high)))
        )

    return Parser(read, f"in cc, or in litres if under {units.MOST_LITRES}")


def power_parser(sample: Sample, options: ImportOptions) -> Parser:
    decimal, how = decide_decimal(sample.counts)
    in_kw = "kw" in sample.header.units and "hp" not in sample.header.units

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
    return Parser(read, how)


def engine_parser(sample: Sample, options: ImportOptions) -> Parser:
    """Make a parser for size, power and fuel in '1956 cc', '1.9 dīzelis' or '300.0HP 3.7L V6 Gasoline'."""

    def read(text: str) -> dict[str, object]:
        measured = units.engine_measures(text)
        litres = re.search(r"^\d[\d\s.,']*(?:[eE]\+?\d+)?$|(?<![\d.,])\d[.,]\d(?!\d)", text)
        size = measured.get("cc") or measured.get("litre") or (read_number(litres[0]) if litres else None)
        fuel = read_word("fuel", text) if len(text) > 2 else None
        return {"engine_cc": units.in_cc(size), "power_hp": units.horsepower(measured), "fuel": fuel}

    names_fuels = sample.share(lambda text: read(text)["fuel"]) > 0.5
    note = note_on_words("fuel", sample) if names_fuels else ""
    return Parser(read, "engine size, power and fuel, where no other column gives them", note)
