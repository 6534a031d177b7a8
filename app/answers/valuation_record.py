"""One car's valuation as data: for `value --format csv|json` and for the API."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from app.answers.valuation import ANSWERS, Valuation, caveats
from app.tabular import to_records, with_plain_extras
from db.markets import Market
from forecourt.liquidity.ladder import ASSOCIATION
from forecourt.listings.record import COLUMNS, extra_columns

COMPARABLE_COLUMNS = (
    *("id", "url", "title", "make", "model", "trim", "year", "mileage", "price", "status", "last_seen"),
)


def valuation_row(valuation: Valuation) -> pd.DataFrame:
    car = valuation.car.to_frame().T.infer_objects()
    stated = car[[*COLUMNS, *extra_columns(car)]].dropna(axis=1)
    row = with_plain_extras(pd.concat([stated, car[list(ANSWERS)]], axis=1))
    return row.assign(rating=row["rating"].fillna(row["doubt"]), as_of=valuation.appraiser.day)


def valuation_record(market: Market, valuation: Valuation) -> dict[str, Any]:
    return to_records(valuation_row(valuation))[0] | {
        "effects": [asdict(effect) | {"amount": round(effect.amount)} for effect in valuation.effects],
        "comparables": to_records(valuation.comparables[list(COMPARABLE_COLUMNS)]),
        "ladder": to_records(valuation.ladder),
        "suggestions": valuation.suggestions,
        "notes": caveats(valuation.appraiser) + [ASSOCIATION] * bool(len(valuation.ladder)),
        "made_up": market.made_up,
    }
