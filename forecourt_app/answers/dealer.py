"""A dealer's questions: what to do about the stock, and what to pay for a trade-in."""

import datetime as dt
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.report import FileReport
from forecourt.valuation.advice import HOLDING_COST, Action, Terms, usual_target
from forecourt.valuation.answer import Answer
from forecourt.valuation.answering import Answered
from forecourt.valuation.cars import Identified
from forecourt.valuation.charges import GivenCharge
from forecourt.valuation.sheet_checks import has_odd_cost, with_row_problems
from forecourt.valuation.stock import StockLine, review, urgency
from forecourt.valuation.stock_notice import Undercut
from forecourt.valuation.trade_in import HAGGLING, Costs, TradeIn, trade_ins
from forecourt.valuation.unused import Unused, Why
from forecourt.valuation.valuer import Valuer
from forecourt_app.answers.sheets import Sheet
from forecourt_app.answers.valuations import answer_cars, market_notes, unused_notes

# How many of a car's possible adverts are tried, the likeliest first.
_POSSIBLE_ADVERTS = 3
# Only this many unknown names get a suggestion, since each is compared with every name in the market.
_NAMES_LOOKED_UP = 50
_SUGGESTED = [name for name in table_named("stock").columns if name.startswith("suggested_")]


@dataclass(frozen=True)
class Review:
    # For the kept stock, a line's `row` is its kept car's number.
    sheet: Sheet[StockLine]
    # Only the kept stock has these: the rivals that have just undercut it, and what a new list changed.
    undercuts: Sequence[Undercut] = ()
    update: str | None = None


class Appraisal(NamedTuple):
    """One typed car as a trade-in, with the evidence."""

    sheet: Sheet[TradeIn]
    comparables: list[Mapping[str, Any]]
    # Names that the user may have meant.
    suggestions: list[str]


def terms_in(market: MarketRow, valuer: Valuer, days: int | None, holding_cost: GivenCharge) -> Terms:
    cost = HOLDING_COST.replaced_by(holding_cost, "holding cost", ImportOptions(market.currency, market.unit))
    return Terms(usual_target(valuer.context.turn) if days is None else days, cost)


def review_stock(
    connection: sa.Connection, market: MarketRow, valuer: Valuer, read: CarsReading, terms: Terms
) -> Sheet[StockLine]:
    """Review a stock list, and return its cars with the most urgent first."""
    answered, lines = review_cars(connection, market, valuer, read.cars, terms)
    notes = unused_notes(answered.answers, read.report)
    if late := sum(car.stated.get("stocked", dt.date.min) > valuer.day for car in read.cars):
        notes.append(f"{count(late, 'car')} came in after the market's date, with no days in stock yet.")
    return stock_sheet(market, answered, lines, read.table, terms, notes, has_costs=read.has_column("cost"))


def review_cars(
    connection: sa.Connection, market: MarketRow, valuer: Valuer, given: Sequence[GivenCar], terms: Terms
) -> tuple[Answered, list[StockLine]]:
    """Value the cars and advise on each. Answers and lines keep the order given."""
    given = with_row_problems(given, market.currency)
    answered = answer_cars(connection, market, valuer, given)
    if ids := _adverts_repriced_on_advice(connection, market, answered, terms):
        cars = [_with_facts(car, id=ids[place]) if place in ids else car for place, car in enumerate(given)]
        answered = answer_cars(connection, market, valuer, cars)
    lines = _without_unsafe_advice(_review(connection, market, answered, terms), given, valuer)
    # A stock number is seldom an advert's id, and need not be.
    return replace(answered, answers=list(map(_without_unmatched_id, answered.answers))), lines


def stock_sheet(
    market: MarketRow,
    answered: Answered,
    lines: Sequence[StockLine],
    cells: pd.DataFrame,
    terms: Terms,
    unused: list[str],
    has_costs: bool,
) -> Sheet[StockLine]:
    order = sorted(range(len(lines)), key=lambda place: urgency(lines[place]))
    return Sheet(
        "stock",
        cells.iloc[order],
        [lines[place] for place in order],
        unused,
        [*_notes(market, answered, terms), *market_notes(market, answered.valuer, answered.answers)],
        without=() if has_costs else ("margin", "suggested_margin"),
    )


def summary(lines: Sequence[StockLine]) -> str:
    actions = Counter(line.action for line in lines)
    counts = {
        "to cut": actions[Action.CUT],
        "to raise": actions[Action.RAISE],
        "perhaps sold": actions[Action.ASK],
        "to hold": actions[Action.HOLD],
        "with no advice": actions[None],
    }
    listed = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    to_mend = sum(line.needs_mending for line in lines)
    sentence = f"{count(len(lines), 'car')}: {listed}." if lines else "There are no cars in stock."
    return f"{sentence} {count(to_mend, 'row')} to mend." if to_mend else sentence


def appraise(
    market: MarketRow, answered: Answered, costs: Costs, cells: pd.DataFrame, report: FileReport | None
) -> Sheet[TradeIn]:
    """Value the cars as trade-ins."""
    notes = [HAGGLING, *market_notes(market, answered.valuer, answered.answers)]
    return Sheet("trade_in", cells, trade_ins(answered, costs), unused_notes(answered.answers, report), notes)


def _review(
    connection: sa.Connection, market: MarketRow, answered: Answered, terms: Terms
) -> list[StockLine]:
    asked = read_asked_prices(connection, market, (each.advert for each in answered.answers if each.advert))
    return review(answered, asked, terms, market.currency)


def _with_facts(car: GivenCar, **facts: object) -> GivenCar:
    """Return the car with these facts changed. A fact given as None becomes unknown."""
    stated = {**car.stated, **facts}
    return replace(car, stated={name: value for name, value in stated.items() if value is not None})


def _adverts_repriced_on_advice(
    connection: sa.Connection, market: MarketRow, answered: Answered, terms: Terms
) -> dict[int, str]:
    """Find the cars whose price in the sheet is just what we advised for one of their possible adverts.

    Say we advised a cut from 10,890 to 9,450. The dealer's sheet has 9,450, but the site still shows 10,890.
    The car would no longer match its advert, would lose the advert's details, and would get other advice.

    Returns the advert's id by the car's place in the list.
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
    before = [
        _with_facts(car, id=match.id, price=match.price, days_at_price=None) for _, car, match in possible
    ]
    advice = _review(connection, market, answer_cars(connection, market, answered.valuer, before), terms)
    ids: dict[int, str] = {}
    for (place, car, match), line in zip(possible, advice, strict=True):
        if line.action in (Action.CUT, Action.RAISE) and line.suggested_price == car.stated["price"]:
            ids.setdefault(place, match.id)
    return ids


def _is_advertised_at_its_price(car: Identified) -> bool:
    """Whether a live advert fits the car at its price. If two fit equally well, neither is its own."""
    return any(
        match.is_live and match.likeness == Likeness.SAME and match.price == car.car["price"]
        for match in car.matches
    )


def _without_unsafe_advice(
    lines: list[StockLine], given: Sequence[GivenCar], valuer: Valuer
) -> list[StockLine]:
    """Withhold or qualify the figures that a doubt, or a mistyped price, cost or name, makes unsafe."""
    unknown = sorted({_name(line.answer) for line in lines if line.answer.doubt == Doubt.UNKNOWN_MODEL})
    meant = {name: valuer.models.price.catalogue.choices(*name) for name in unknown[:_NAMES_LOOKED_UP]}
    no_advice: dict[str, Any] = dict.fromkeys(["action", *_SUGGESTED])
    mended = []
    for line, car in zip(lines, given, strict=True):
        answer = line.answer
        if answer.doubt:
            answer = replace(answer, fair_price=None, low=None, high=None)
        if (answer.price is None and answer.problem) or has_odd_cost(car):
            line = replace(line, **no_advice, reason="There is no advice until its row is mended.")
        elif "cost" in car.dropped and line.action == Action.CUT:
            reason = f"{line.reason.removesuffix('.')}; its cost could not be read, so check that first."
            line = replace(line, reason=reason)
        elif answer.doubt == Doubt.UNKNOWN_MODEL and (names := meant.get(_name(answer))):
            answer = replace(answer, problem=answer.problem or "its model may be misspelt")
            reason = f"The market does not know this model: did you mean {' or '.join(names)}?"
            line = replace(line, reason=reason)
        # The id is the dealer's own, even where the car was reviewed under that of its advert.
        mended.append(replace(line, answer=answer, given_id=car.stated.get("id")))
    return mended


def _without_unmatched_id(answer: Answer) -> Answer:
    others = tuple(fact for fact in answer.unused_facts if fact != Unused(Why.UNMATCHED, "id"))
    return answer if len(others) == len(answer.unused_facts) else replace(answer, unused_facts=others)


def _name(answer: Answer) -> tuple[str, str]:
    return answer.car["make"] or "", answer.car["model"] or ""


def _notes(market: MarketRow, answered: Answered, terms: Terms) -> list[str]:
    cost = terms.holding_cost.in_words("the fair price", market.currency)
    notes = [
        f"The advice aims at {count(terms.days, 'day')} in stock, each of which costs {cost}.",
        f"Days in stock count to {answered.valuer.day}, the market's date.",
    ]
    if unsure := sum(1 for each in answered.answers if each.possible_advert):
        notes.append(
            f"{count(unsure, 'car')} may be on offer here: advert ids or URLs would make the advice surer."
        )
    return [*notes, str(answered.valuer.models.hazard.cut_effect)]
