"""A dealer's questions: what to do about the stock, and what to pay for a trade-in."""

from dataclasses import replace
from itertools import islice

import pandas as pd
import sqlalchemy as sa

from db.listings import read_prices
from db.markets import MarketRow
from db.rivals import read_rivals
from forecourt.display.phrases import count
from forecourt.history.record import Status
from forecourt.history.same_car import Match
from forecourt.pricing.rating import Doubt
from forecourt.sources.files.cars import CarsReading
from forecourt.valuation.advice import Action, Terms, usual_target
from forecourt.valuation.charges import Charge
from forecourt.valuation.stock import by_urgency, review
from forecourt.valuation.trade_in import HAGGLING, Costs, trade_in
from forecourt_app.answers.valuations import Valuations, value_cars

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
    "firmness",
    "read_as",
    "inferred",
)
# For each car, the likeliest.
_POSSIBLE_ADVERTS = 3
# Each is compared with every name in the market.
_NAMES_LOOKED_UP = 50


def review_stock(
    connection: sa.Connection, market: MarketRow, read: CarsReading, days: int | None, holding_cost: Charge
) -> Valuations:
    """The cars in the order of what needs doing."""
    valued = value_cars(connection, market, read)
    terms = Terms(usual_target(valued.valuer.context.turn) if days is None else days, holding_cost)
    if len(ids := _adverts_repriced_on_advice(connection, market, read, valued, terms)):
        with_ids = read.cars.assign(id=ids.combine_first(read.cars["id"]))
        valued = value_cars(connection, market, replace(read, cars=with_ids))
    told = _review(connection, market, valued, terms)
    answers = pd.concat([told, valued.answers], axis=1).assign(row=read.rows)
    answers = answers.assign(**_with_slips(answers, valued, read))
    reviewed = replace(valued, answers=answers, notes=[*_notes(market, read, valued, terms), *valued.notes])
    return reviewed.in_order(by_urgency(answers, valued.cars["price"]))


def appraise(valued: Valuations, costs: Costs) -> Valuations:
    """As trade-ins."""
    answers = trade_in(valued.valuer, valued.cars, costs).join(valued.answers[list(_OF_A_TRADE_IN)])
    return replace(valued, answers=answers, notes=[HAGGLING, *valued.notes])


def _review(connection: sa.Connection, market: MarketRow, valued: Valuations, terms: Terms) -> pd.DataFrame:
    offered = read_rivals(connection, market, valued.cars)
    rivals = offered[~offered["car"].isin(valued.stored_cars(Match.SAME))]
    prices = read_prices(connection, market, of=valued.cars.dropna(subset="key").set_index("listing"))
    return review(valued.valuer, valued.cars, rivals, prices, terms, market.currency)


def _adverts_repriced_on_advice(
    connection: sa.Connection, market: MarketRow, read: CarsReading, valued: Valuations, terms: Terms
) -> pd.Series:
    """The id of each car's possible advert, where the sheet has the very price that was advised for it.

    Until the site shows the new price, such a car would lose its advert's details, and get other advice.
    """
    is_unplaced = valued.cars["key"].isna() & valued.cars["price"].notna()
    possible = valued.matched[valued.matched.index.isin(valued.cars.index[is_unplaced])]
    possible = possible[possible["status"] == Status.LIVE].groupby(level=0).head(_POSSIBLE_ADVERTS)
    if possible.empty:
        return possible["id"]
    sheet = read.take(possible.index)
    before = sheet.cars.assign(
        id=possible["id"].array, price=possible["price"].array, days_at_price=float("nan")
    )
    told = _review(connection, market, value_cars(connection, market, replace(sheet, cars=before)), terms)
    was_followed = (told["action"] != Action.HOLD) & (told["suggested_price"] == sheet.cars["price"])
    return possible["id"][was_followed.to_numpy()].groupby(level=0).first()


def _with_slips(answers: pd.DataFrame, valued: Valuations, read: CarsReading) -> dict[str, pd.Series]:
    """The columns that a mistyped price, cost or name changes."""
    cars, reason = valued.cars, answers["reason"]
    # Such a price is to be mended, not replaced.
    lacks_price = cars["price"].isna() & read.problems.notna()
    lacks_cost = read.dropped.get("cost", False) & (answers["action"] == Action.CUT)
    reason = reason.mask(
        lacks_cost, reason.str.removesuffix(".") + "; its cost could not be read, so check that first."
    )
    unknown = cars.loc[cars["doubt"] == Doubt.UNKNOWN_MODEL, ["make", "model"]].fillna("")
    for (make, model), alike in islice(unknown.groupby(["make", "model"]), _NAMES_LOOKED_UP):
        if meant := valued.valuer.models.price.catalogue.choices(make, model):
            reason[alike.index] = f"The market does not know this model: did you mean {' or '.join(meant)}?"
    suggested = answers.filter(like="suggested_").mask(lacks_price, axis=0)
    return {**suggested, "reason": reason.mask(lacks_price, "There is no advice until its row can be read.")}


def _notes(market: MarketRow, read: CarsReading, valued: Valuations, terms: Terms) -> list[str]:
    cost = terms.holding_cost.in_words("the fair price", market.currency)
    notes = [f"The advice aims at {count(terms.days, 'day')} in stock, each of which costs {cost}."]
    if "price" not in read.dropped:
        notes.append("No column was read as the price: name one, as with --map COLUMN=price.")
    if "stocked" in read.cars:
        notes.append(f"Days in stock count to {read.day}.")
    if unsure := valued.answers["possible_advert"].count():
        notes.append(
            f"{count(unsure, 'car')} may be on offer here: advert ids or URLs would make the advice surer."
        )
    return [*notes, str(valued.valuer.models.hazard.cut_effect)]
