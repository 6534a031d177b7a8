"""Reads what a person types, with the parsers of a file's cells. What cannot be read is refused.

Each field has a name, so nothing is guessed. A parser sees the text as a column of that one cell.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from forecourt.dictionary import NUMBER
from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.listings.arrays import known_values
from forecourt.listings.currencies import currencies_in
from forecourt.listings.features import Features
from forecourt.listings.normalise import normalised_columns
from forecourt.listings.numbers import read_number
from forecourt.listings.record import COLUMNS, EXTRA, PANEL_STATES, PANELS, SEPARATOR
from forecourt.listings.stated_names import complete_name
from forecourt.listings.units import distance_factor, distance_unit, units_in
from forecourt.sources.files.cells import Sample, stated_text
from forecourt.sources.files.extras import extra_parser
from forecourt.sources.files.fields import PARSERS
from forecourt.sources.files.given import GivenCar
from forecourt.sources.files.headers import Header
from forecourt.sources.files.identity import read_id
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.words import papers_parser

LONGEST_VALUE = 2_000
# Above the price of any car in any currency.
LARGEST_NUMBER = 1e13
_FIGURES = ("price", "year", "mileage")
_FIELDS = (*COLUMNS, "unit")
_EXAMPLES = {
    **{name: "a positive number" for name, kind in COLUMNS.items() if kind == NUMBER},
    **dict.fromkeys(PANELS, f"one of {', '.join(PANEL_STATES)}"),
    **{"year": "a year like 2018", "heavy_damage": "yes or no", "posted": "a date like 2026-07-01"},
}


def read_typed(typed: Mapping[str, str], options: ImportOptions) -> GivenCar:
    """Read one typed car. Each key is a listing field, an extra or `unit`."""
    _refuse_unusable(typed, options)
    texts = {_field_named(name): text for name, raw in typed.items() if (text := stated_text(raw))}
    parsed = _parsed(texts, options)
    make, model, trim, title = map(parsed.get, ("make", "model", "trim", "title"))
    parsed |= complete_name(make, model, trim, title)._asdict()
    if "age" in parsed:
        parsed.setdefault("year", options.today.year - math.floor(parsed["age"]))
    parsed.setdefault("unit", options.file_unit or options.unit)
    [stated] = known_values(normalised_columns(Features([parsed]), options.currency, options.unit))
    if "posted" in stated and stated["posted"] <= options.today:
        stated["days_in_stock"] = float(options.days_since(np.datetime64(stated["posted"])))

    dropped = tuple(name for name in texts if name not in (*stated, "unit", "flags"))
    for name in (name for name in dropped if name in _EXAMPLES):
        # A figure that no car has, such as 9,000 cc, is a site's own filler. The answer names it as unused.
        if COLUMNS[name] != NUMBER or name in _FIGURES or read_number(typed[name]) is None:
            raise ForecourtError(f"Give the {name} as {_EXAMPLES[name]}, not {typed[name]!r}.")
    return GivenCar(stated, dropped)


def read_figure(field: str, text: str, options: ImportOptions, label: str | None = None) -> float:
    """Read a typed price, year or mileage, and return it in the market's currency and unit."""
    read = _parse(field, text, options)
    if (currency := read.get("currency", options.currency)) != options.currency:
        raise ForecourtError(f"The {label or field} is in {currency}: give it in {options.currency}.")
    # 'new' gives an age in place of a year. With neither, the figure is negative and is refused below.
    figure = read.get(field, options.today.year - math.floor(read.get("age", LARGEST_NUMBER)))
    if not 0 <= figure < LARGEST_NUMBER:
        raise ForecourtError(f"Give the {label or field} as {_EXAMPLES[field]}, not {text[:40]!r}.")
    return figure * distance_factor(read.get("unit", options.unit), options.unit)


def _refuse_unusable(typed: Mapping[str, str], options: ImportOptions) -> None:
    known = [*_FIELDS, *(name.removeprefix(EXTRA) for name in options.extras)]
    refuse_unknown((name for name in typed if not name.startswith(EXTRA)), known, "detail")
    for name, text in typed.items():
        if len(text) > LONGEST_VALUE or "\0" in text:
            raise ForecourtError(f"Give the {name} as plain text of up to {LONGEST_VALUE:,} characters.")
    currency = typed.get("currency", options.currency)
    if currency != options.currency and options.currency not in currencies_in(currency):
        raise ForecourtError(f"The price is in {currency[:40]}: give it in {options.currency}.")
    if not distance_unit(units_in(typed.get("unit", options.unit))):
        raise ForecourtError(f"Give the unit as km or mi, not {typed['unit'][:40]!r}.")
    for name in _FIGURES:
        if name in typed:
            read_figure(name, typed[name], options)


def _field_named(name: str) -> str:
    return name if name in _FIELDS else EXTRA + name.removeprefix(EXTRA)


def _parsed(texts: Mapping[str, str], options: ImportOptions) -> dict[str, Any]:
    """Parse each text. One may give several fields, as '03/2018' gives a month; the first value wins."""
    parsed: dict[str, Any] = {}
    flags = []
    extras = [name for name in texts if name not in _FIELDS]
    for field in (name for name in (*_FIELDS, *extras) if name in texts):
        values = _parse(field, texts[field], options)
        flags.append(values.pop("flags", ""))
        parsed = values | parsed
    return parsed | {"flags": SEPARATOR.join(flags)}


def _parse(field: str, text: str, options: ImportOptions) -> dict[str, Any]:
    sample = Sample(Header(field), field, {text: 1})
    values: dict[str, Any]
    if field in PARSERS:
        values = PARSERS[field](sample, options).parse(text)
    elif field.startswith(EXTRA):
        values = extra_parser(sample).parse(text) | papers_parser(sample).parse(text)
    else:
        values = {field: read_id(text) if field == "id" else text}
    return {name: value for name, value in values.items() if value is not None}
