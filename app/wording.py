"""Figures in words, the same from the command line and the web page."""

import datetime as dt
import math
from collections.abc import Mapping
from typing import Any

from babel.numbers import format_currency

from db.markets import Market
from forecourt import clock

MADE_UP = "Made-up data: none of these cars exists."
# A daily crawl leaves yesterday's data for most of the day.
CURRENT_DAYS = 1
UNKNOWN = "–"


def money(amount: float | None, market: Market, signed: bool = False) -> str:
    if amount is None or math.isnan(amount):
        return UNKNOWN
    pattern = "+¤#,##0;−¤#,##0" if signed else "¤#,##0"
    text = format_currency(amount, market.currency, pattern, locale="en", currency_digits=False)
    return text.replace(market.currency, f"{market.currency}\N{NO-BREAK SPACE}")


def distance(mileage: float | None, market: Market) -> str:
    return UNKNOWN if mileage is None or math.isnan(mileage) else f"{mileage:,.0f} {market.unit}"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None or math.isnan(share) else f"{share:.0%}"


def whole(number: float | None) -> str:
    return UNKNOWN if number is None or math.isnan(number) else f"{number:.0f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def car_name(car: Mapping[str, Any]) -> str:
    words = [whole(car["year"]), car["make"], car["model"], car["trim"]]
    return " ".join(word for word in words if isinstance(word, str) and word != UNKNOWN) or "A car"


def as_of(market: Market, day: dt.date | None = None) -> str:
    """The date that an answer holds for, its age if it is old, and whether it is made up."""
    day = day or market.require_today()
    age = (clock.today() - day).days
    old = f", {age:,} days ago" if age > CURRENT_DAYS else ""
    return f"Market {market.name} as of {day}{old}.{f' {MADE_UP}' if market.made_up else ''}"
