"""A dealer's questions: what to do about the stock, and what to pay for a trade-in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd
import sqlalchemy as sa

from db.adverts import read_asked_prices
from forecourt.dictionary import table_named
from forecourt.display.phrases import count
from forecourt.history.matching import Likeness
from forecourt.markets import MarketRow
from forecourt.pricing.rating import Doubt
from forecourt.sources.files.cars import CarsReading
from forecourt.sources.files.given import GivenCar
from forecourt.sources.files.report import FileReport
from forecourt.valuation.advice import Action, Terms, usual_target
from forecourt.valuation.answer import Answer
from forecourt.valuation.answering import Answered
from forecourt.valuation.cars import Identified
from forecourt.valuation.charges import Charge
from forecourt.valuation.stock import StockLine, review, urgency
from forecourt.valuation.trade_in import HAGGLING, Costs, TradeIn, trade_ins
from forecourt.valuation.valuer import Valuer
from forecourt_app.answers.sheets import Sheet
from forecourt_app.answers.valuations import answer_cars, market_notes, unused_notes

# For each car, the likeliest.
_POSSIBLE_ADVERTS = 3
# Each is compared with every name in the market.
_NAMES_LOOKED_UP = 50
_SUGGESTED = [name for name in table_named("stock").columns if name.startswith("suggested_")]


class Appraisal(NamedTuple):
    """One typed car as a trade-in, with the evidence."""

    sheet: Sheet[TradeIn]
    comparables: list[Mapping[str, Any]]
    # Names that the user may have meant.
    suggestions: list[str]


def review_stock(
    connection: sa.Connection,
    market: MarketRow,
    valuer: Valuer,
    read: CarsReading,
    days: int | None,
    holding_cost: Charge,
) -> Sheet[StockLine]:
    """The cars in the order of what needs doing."""
    terms = Terms(usual_target(valuer.context.turn) if days is None else days, holding_cost)
    answered = answer_cars(connection, market, valuer, read.cars)
    if ids := _adverts_repriced_on_advice(connection, market, answered, terms):
        cars = [_stating(car, id=ids[place]) if place in ids else car for place, car in enumerate(read.cars)]
        answered = answer_cars(connection, market, valuer, cars)
    lines = _with_slips(_review(connection, market, answered, terms), read.cars, valuer)
    order = sorted(range(len(lines)), key=lambda place: urgency(lines[place]))
    return Sheet(
        "stock",
        read.table.iloc[order],
        [lines[place] for place in order],
        unused_notes(answered.answers, read.report),
        [*_notes(market, read, answered, terms), *market_notes(market, answered.valuer, answered.answers)],
        without=() if read.has_column("cost") else ("margin", "suggested_margin"),
    )


def appraise(
    market: MarketRow, answered: Answered, costs: Costs, cells: pd.DataFrame, report: FileReport | None
) -> Sheet[TradeIn]:
    """The cars as trade-ins."""
    notes = [HAGGLING, *market_notes(market, answered.valuer, answered.answers)]
    return Sheet("trade_in", cells, trade_ins(answered, costs), unused_notes(answered.answers, report), notes)


def _review(
    connection: sa.Connection, market: MarketRow, answered: Answered, terms: Terms
) -> list[StockLine]:
    asked = read_asked_prices(connection, market, (each.advert for each in answered.answers if each.advert))
    return review(answered, asked, terms, market.currency)


def _stating(car: GivenCar, **facts: object) -> GivenCar:
    """The car with these facts changed. One that is None becomes unknown."""
    stated = {**car.stated, **facts}
    return replace(car, stated={name: value for name, value in stated.items() if value is not None})


def _adverts_repriced_on_advice(
    connection: sa.Connection, market: MarketRow, answered: Answered, terms: Terms
) -> dict[int, str]:
    """By a car's place: the id of its possible advert, where the sheet has the very price advised for that.

    Until the site shows the new price, such a car would lose its advert's details, and get other advice.
    """
    possible = [
        (place, car.given, match)
        for place, car in enumerate(answered.identified)
        if car.advert is None and car.car["price"] and not _is_advertised_at_its_price(car)
        for match in [match for match in car.matches if match.is_live][:_POSSIBLE_ADVERTS]
        if match.price != car.car["price"]
    ]
    if not possible:
        return {}
    before = [_stating(car, id=match.id, price=match.price, days_at_price=None) for _, car, match in possible]
    advice = _review(connection, market, answer_cars(connection, market, answered.valuer, before), terms)
    ids: dict[int, str] = {}
    for (place, car, match), line in zip(possible, advice, strict=True):
        if line.action != Action.HOLD and line.suggested_price == car.stated["price"]:
            ids.setdefault(place, match.id)
    return ids


def _is_advertised_at_its_price(car: Identified) -> bool:
    """It may still have no advert of its own, where two fit it equally well."""
    return any(
        match.is_live and match.likeness == Likeness.SAME and match.price == car.car["price"]
        for match in car.matches
    )


def _with_slips(lines: list[StockLine], given: Sequence[GivenCar], valuer: Valuer) -> list[StockLine]:
    """The lines, with what a mistyped price, cost or name changes in them."""
    unknown = sorted({_name(line.answer) for line in lines if line.answer.doubt == Doubt.UNKNOWN_MODEL})
    meant = {name: valuer.models.price.catalogue.choices(*name) for name in unknown[:_NAMES_LOOKED_UP]}
    mended = []
    for line, car in zip(lines, given, strict=True):
        # The id is the dealer's own, even where the car was reviewed under that of its advert.
        answer, line = line.answer, replace(line, given_id=car.stated.get("id"))
        if answer.price is None and answer.problem:
            # Such a price is to be mended, not replaced.
            suggestions: dict[str, Any] = dict.fromkeys(_SUGGESTED)
            line = replace(line, **suggestions, reason="There is no advice until its row can be read.")
        elif "cost" in car.dropped and line.action == Action.CUT:
            reason = f"{line.reason.removesuffix('.')}; its cost could not be read, so check that first."
            line = replace(line, reason=reason)
        elif answer.doubt == Doubt.UNKNOWN_MODEL and (names := meant.get(_name(answer))):
            reason = f"The market does not know this model: did you mean {' or '.join(names)}?"
            line = replace(line, reason=reason)
        mended.append(line)
    return mended


def _name(answer: Answer) -> tuple[str, str]:
    return answer.car["make"] or "", answer.car["model"] or ""


def _notes(market: MarketRow, read: CarsReading, answered: Answered, terms: Terms) -> list[str]:
    cost = terms.holding_cost.in_words("the fair price", market.currency)
    notes = [f"The advice aims at {count(terms.days, 'day')} in stock, each of which costs {cost}."]
    if not read.has_column("price"):
        notes.append("No column was read as the price: name one, as with --map COLUMN=price.")
    if read.has_column("stocked"):
        notes.append(f"Days in stock count to {read.day}.")
    if unsure := sum(1 for each in answered.answers if each.possible_advert):
        notes.append(
            f"{count(unsure, 'car')} may be on offer here: advert ids or URLs would make the advice surer."
        )
    return [*notes, str(answered.valuer.models.hazard.cut_effect)]
