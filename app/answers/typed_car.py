"""A car as a person types it."""

from collections.abc import Mapping

import pandas as pd

from db.markets import MarketRow
from forecourt.errors import ForecourtError
from forecourt.listings.normalise import normalise
from forecourt.listings.numbers import read_number
from forecourt.listings.record import COLUMNS, EXTRA, NUMBER, PANEL_STATES, PANELS, TEXT, Unit

REQUIRED = ("make", "model", "year", "mileage")
LONGEST_VALUE = 2_000
# Above the price of any car in any currency.
LARGEST_NUMBER = 1e13
_YES_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def fields_among(given: Mapping[str, str]) -> dict[str, str]:
    """Those of an address's parameters that describe a car. `other_panels` serves each panel not named."""
    named = {name: text for name, text in given.items() if name in COLUMNS or name.startswith(EXTRA)}
    return named | {panel: named.get(panel) or given.get("other_panels", "") for panel in PANELS}


def typed_car(fields: Mapping[str, str | None], market: MarketRow, unit: Unit | None = None) -> pd.DataFrame:
    """One normalised row. A name that is no listing field is taken as a column of the market's files."""
    given = {name: text.strip() for name, text in fields.items() if text and text.strip()}
    if missing := [name for name in REQUIRED if name not in given]:
        raise ForecourtError(f"Give the car's {', '.join(missing)} too.")
    if given.get("currency", market.currency).upper() != market.currency:
        raise ForecourtError(f"Give the price in {market.currency}, the currency of market {market.name}.")
    row = {
        name if name in COLUMNS else EXTRA + name.removeprefix(EXTRA): read_detail(name, text)
        for name, text in given.items()
    }
    car = normalise(pd.DataFrame([row | {"unit": unit}]), market.currency, market.unit)
    for name in given.keys() & set(PANELS):
        if car[name].isna().all():
            raise ForecourtError(f"Give {name} as one of {', '.join(PANEL_STATES)}.")
    return car


def read_detail(name: str, text: str) -> object:
    kind = COLUMNS.get(name, TEXT)
    if len(text) > LONGEST_VALUE:
        raise ForecourtError(f"The {name} is longer than {LONGEST_VALUE:,} characters: shorten it.")
    if "\0" in text:
        raise ForecourtError(f"The {name} holds a null character: take it out.")
    if kind == TEXT:
        return text
    if kind == NUMBER:
        number = read_number(text)
        if number is None or number < 0 or (number == 0 and name != "mileage"):
            raise ForecourtError(f"Give the {name} as a positive number, not {text!r}.")
        if number >= LARGEST_NUMBER:
            raise ForecourtError(f"No car has a {name} of {text}: check the figure.")
        return number
    if kind == "boolean":
        if text.lower() not in _YES_NO:
            raise ForecourtError(f"Give {name} as yes or no, not {text!r}.")
        return _YES_NO[text.lower()]
    if pd.isna(day := pd.to_datetime(text, format="%Y-%m-%d", errors="coerce")):
        raise ForecourtError(f"Give {name} as a date like 2026-07-01, not {text!r}.")
    return day
