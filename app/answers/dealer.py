"""A dealer's questions: what to do about the stock, and what to pay for a trade-in."""

from dataclasses import replace

import pandas as pd
import sqlalchemy as sa

from app.answers.valuations import Valuations, value_cars
from db.listings import read_prices
from db.markets import MarketRow
from db.rivals import read_rivals
from forecourt.display.phrases import count
from forecourt.history.same_car import Match
from forecourt.sources.files.cars import CarsReading
from forecourt.valuation.advice import Terms, usual_target
from forecourt.valuation.charges import Charge
from forecourt.valuation.stock import by_urgency, review
from forecourt.valuation.trade_in import HAGGLING, Costs, trade_in

_OF_A_TRADE_IN = (
    "fair_price",
    "low",
    "high",
    "doubt",
    "own_advert",
    "from_advert",
    "unused",
    "problem",
    "as_of",
)


def review_stock(
    connection: sa.Connection, market: MarketRow, read: CarsReading, days: int | None, holding_cost: Charge
) -> Valuations:
    """The cars in the order of what needs doing."""
    valued = value_cars(connection, market, read)
    terms = Terms(usual_target(valued.valuer.context.turn) if days is None else days, holding_cost)
    offered = read_rivals(connection, market, valued.cars)
    rivals = offered[~offered["car"].isin(valued.stored_cars(Match.SAME))]
    prices = read_prices(connection, market, of=valued.cars.dropna(subset="key").set_index("listing"))
    told = review(valued.valuer, valued.cars, rivals, prices, terms, market.currency)
    # A price that was mistyped is to be mended, not replaced.
    is_mistyped = valued.cars["price"].isna() & read.problems.notna()
    told.loc[is_mistyped, told.filter(like="suggested_").columns] = None
    told.loc[is_mistyped, "reason"] = "There is no advice until its row can be read."
    answers = pd.concat([told, valued.answers], axis=1).assign(row=read.rows)
    cost = terms.holding_cost.in_words("the fair price", market.currency)
    notes = [
        f"The advice aims at {count(terms.days, 'day')} in stock, each of which costs {cost}.",
        str(valued.valuer.models.hazard.cut_effect),
    ]
    reviewed = replace(valued, answers=answers, notes=[*notes, *valued.notes])
    return reviewed.in_order(by_urgency(answers, valued.cars["price"]))


def appraise(valued: Valuations, costs: Costs) -> Valuations:
    """As trade-ins."""
    answers = trade_in(valued.valuer, valued.cars, costs).join(valued.answers[list(_OF_A_TRADE_IN)])
    return replace(valued, answers=answers, notes=[HAGGLING, *valued.notes])
