"""One car's valuation as data: for `value --format csv|json` and for the API."""

from dataclasses import asdict
from typing import Any

from app.answers.listing_table import plain_names
from app.answers.valuation import ANSWERS, Valuation, caveats
from db.markets import MarketRow
from forecourt.display.tables import to_cell, to_records
from forecourt.liquidity.ladder import ASSOCIATION
from forecourt.listings.record import COLUMNS, EXTRA

COMPARABLE_COLUMNS = (
    *("id", "url", "title", "make", "model", "trim", "year", "mileage", "price", "status", "last_seen"),
)


def valuation_row(valuation: Valuation) -> dict[str, Any]:
    """What is stated of the car, then the answers."""
    car = {name: to_cell(value) for name, value in valuation.car.items()}
    names = [*COLUMNS, *sorted(name for name in car if name.startswith(EXTRA))]
    stated = [name for name in names if car[name] is not None]
    plain = plain_names([*stated, *ANSWERS])
    row = {plain.get(name, name): car[name] for name in [*stated, *ANSWERS]}
    return row | {"rating": row["rating"] or row["doubt"], "as_of": to_cell(valuation.valuer.day)}


def valuation_record(market: MarketRow, valuation: Valuation) -> dict[str, Any]:
    return valuation_row(valuation) | {
        "effects": [asdict(effect) | {"amount": round(effect.amount)} for effect in valuation.effects],
        "comparables": to_records(valuation.comparables[list(COMPARABLE_COLUMNS)]),
        "ladder": to_records(valuation.ladder),
        "suggestions": valuation.suggestions,
        "notes": caveats(valuation.valuer) + [ASSOCIATION] * bool(len(valuation.ladder)),
        "made_up": market.made_up,
    }
