"""Reads what a person types, with the readers of a file's cells. What cannot be read is refused."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.listings.currencies import currencies_in
from forecourt.listings.numbers import read_number
from forecourt.listings.record import COLUMNS, EXTRA, NUMBER, PANEL_STATES, PANELS, TEXT
from forecourt.listings.units import distance_factor, distance_unit, units_in
from forecourt.sources.files.cars import CarsReading, read_frame
from forecourt.sources.files.columns import Column
from forecourt.sources.files.fields import READERS
from forecourt.sources.files.headers import Header
from forecourt.sources.files.options import ImportOptions

LONGEST_VALUE = 2_000
# Above the price of any car in any currency.
LARGEST_NUMBER = 1e13
_FIGURES = ("price", "year", "mileage")
_EXAMPLES = {
    **{name: "a positive number" for name, kind in COLUMNS.items() if kind == NUMBER},
    **dict.fromkeys(PANELS, f"one of {', '.join(PANEL_STATES)}"),
    **{"year": "a year like 2018", "heavy_damage": "yes or no", "posted": "a date like 2026-07-01"},
}


def read_typed(typed: Mapping[str, str], options: ImportOptions) -> CarsReading:
    """One car. A name is that of a listing field or an extra, or `unit`."""
    known = [*COLUMNS, "unit", *(name.removeprefix(EXTRA) for name in options.extras)]
    refuse_unknown((name for name in typed if not name.startswith(EXTRA)), known, "detail")
    for name, text in typed.items():
        if len(text) > LONGEST_VALUE or "\0" in text:
            raise ForecourtError(f"Give the {name} as plain text of up to {LONGEST_VALUE:,} characters.")
    currency = typed.get("currency", options.currency)
    if options.currency not in (currency, *currencies_in(currency)):
        raise ForecourtError(f"The price is in {currency[:40]}: give it in {options.currency}.")
    if not distance_unit(units_in(typed.get("unit", options.unit))):
        raise ForecourtError(f"Give the unit as km or mi, not {typed['unit'][:40]!r}.")
    for name in typed.keys() & _FIGURES:
        read_figure(name, typed[name], options)
    fields = {
        name: name if name in (*COLUMNS, "unit") else EXTRA + name.removeprefix(EXTRA) for name in typed
    }
    read = read_frame(pd.DataFrame([typed]), replace(options, mapping=fields))
    for name in (name for name, rows in read.dropped.items() if name in _EXAMPLES and rows.any()):
        # A figure that no car has, such as 9,000 cc, is a site's own filler. The answer names it as unused.
        if COLUMNS[name] != NUMBER or name in _FIGURES or read_number(typed[name]) is None:
            raise ForecourtError(f"Give the {name} as {_EXAMPLES[name]}, not {typed[name]!r}.")
    return read


def read_figure(field: str, text: str, options: ImportOptions, label: str | None = None) -> float:
    """A price, a year or a mileage, in the market's currency and unit."""
    column = Column(Header(field), pd.Series([text], dtype=TEXT), field)
    read = {
        name: cells.iloc[0] for name, cells in READERS[field](column, options).values.items() if cells.count()
    }
    if (currency := read.get("currency", options.currency)) != options.currency:
        raise ForecourtError(f"The {label or field} is in {currency}: give it in {options.currency}.")
    figure = read.get(field, options.today.year - read.get("age", LARGEST_NUMBER))
    if not 0 <= figure < LARGEST_NUMBER:
        raise ForecourtError(f"Give the {label or field} as {_EXAMPLES[field]}, not {text[:40]!r}.")
    return figure * distance_factor(read.get("unit", options.unit), options.unit)
