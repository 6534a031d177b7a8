"""Sentences that the command line and the web page share."""

import datetime as dt

from db.markets import MarketRow
from forecourt.display.phrases import MADE_UP, age_if_old, distance, money, whole
from forecourt.valuation.filters import BOUNDED, WORDS, CarFilter


def as_of(market: MarketRow, day: dt.date | None = None) -> str:
    """The date that an answer holds for, its age if it is old, and whether it is made up."""
    day = day or market.require_today()
    old = f", {age}" if (age := age_if_old(day)) else ""
    return f"Market {market.name} as of {day}{old}.{f' {MADE_UP}' if market.made_up else ''}"


def wanted(cars: CarFilter, market: MarketRow) -> str:
    """Such as "Toyota Corolla, hybrid, from 2018, up to €20,000"."""
    parts = [" ".join(filter(None, [cars.make, cars.model])) or "Any car"]
    parts += [word.replace("_", " ") for name in WORDS if (word := getattr(cars, name))]
    parts += [f"in {cars.location}"] if cars.location else []
    for name in BOUNDED:
        for lead, bound in zip(("from", "up to"), cars.bounds(name), strict=True):
            if bound is not None:
                spelt = {"price": money(bound, market.currency), "mileage": distance(bound, market.unit)}
                parts.append(f"{lead} {spelt.get(name, whole(bound))}")
    return ", ".join(parts)
