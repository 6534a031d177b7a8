"""Figures and cars in words, the same on a page, in a terminal and in a notification."""

import datetime as dt
import math
from functools import cache
from typing import Any, Protocol

from forecourt.system import clock

MADE_UP = "Made-up data: none of these cars exists."
ASKING = "These are asking prices, not sale prices."
UNKNOWN = "–"
# A daily crawl leaves yesterday's data for most of the day.
CURRENT_DAYS = 1
_UNITS = {"engine_cc": "cc", "power_hp": "hp", "battery_kwh": "kWh"}


class Described(Protocol):
    """A car, an advert or a table's row: anything that gives its columns by name."""

    def __getitem__(self, name: str, /) -> Any: ...

    def get(self, name: str, /) -> Any: ...


def money(amount: float | None, currency: str, signed: bool = False) -> str:
    if amount is None or math.isnan(amount):
        return UNKNOWN
    units = round(amount)
    plus = "+" if signed else ""
    return f"{'−' if units < 0 else plus}{_symbol(currency)}{abs(units):,}"


def distance(mileage: float | None, unit: str) -> str:
    return UNKNOWN if mileage is None or math.isnan(mileage) else f"{mileage:,.0f} {unit}"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None or math.isnan(share) else f"{share:.0%}"


def chance(share: float | None) -> str:
    """Format a probability. It never reads 0% or 100%, since no advert is sure to go or to stay."""
    text = percent(share)
    return {"0%": "<1%", "100%": ">99%"}.get(text, text)


def whole(number: float | None) -> str:
    return UNKNOWN if number is None or math.isnan(number) else f"{number:.0f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def age_if_old(day: dt.date) -> str | None:
    age = (clock.today() - day).days
    return f"{age:,} days ago" if age > CURRENT_DAYS else None


def as_of(market: str, day: dt.date | None, made_up: bool) -> str:
    """The date that an answer holds for, its age if it is old, and whether it is made up."""
    if day is None:
        return f"Market {market} has no listings yet."
    old = f", {age}" if (age := age_if_old(day)) else ""
    return f"Market {market} as of {day}{old}.{f' {MADE_UP}' if made_up else ''}"


def fact_in_words(name: str, value: str | float) -> str:
    """Put a fact in words, such as 'diesel', '1968 cc' or 'all wheel drive'."""
    if isinstance(value, str):
        words = value.replace("_", " ")
        return f"{words} drive" if name == "drive" else words
    return f"{value:.0f} {_UNITS[name]}"


def car_name(car: Described) -> str:
    model, trim = car.get("model"), car.get("trim")
    # Where a source gave no model, its trim holds all that followed the make, perhaps run together. The
    # resolved family and version read better.
    if not isinstance(model, str) and isinstance(car.get("family"), str):
        model, trim = car.get("family"), car.get("version")
    # A BMW 320 with the trim '320d', or a SEAT with the model 'Cupra Leon', would say it twice.
    words = [
        whole(car.get("year")),
        _unless_it_leads(car.get("make"), model),
        _unless_it_leads(model, trim),
        trim,
    ]
    return " ".join(word for word in words if isinstance(word, str) and word != UNKNOWN) or "A car"


def _unless_it_leads(name: object, following: object) -> object:
    """Return `name`, or None if the next part of the car's name already starts with it."""
    is_repeated = isinstance(name, str) and isinstance(following, str) and len(name) > 1
    return None if is_repeated and str(following).lower().startswith(str(name).lower()) else name


@cache
def _symbol(currency: str) -> str:
    # Every command imports this module, and few need Babel.
    from babel.numbers import get_currency_symbol

    symbol = get_currency_symbol(currency, "en")
    return f"{symbol}\N{NO-BREAK SPACE}" if symbol.isalpha() else symbol
