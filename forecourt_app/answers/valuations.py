"""Valuing a user's cars: loading what the valuation needs, and adding the evidence for one car."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import pandas as pd
import sqlalchemy as sa

from db.adverts import read_shown
from db.lookups import read_matching
from forecourt.dictionary import table_named
from forecourt.display.phrases import ASKING, as_of
from forecourt.display.tables import to_cell, with_notes
from forecourt.history.matching import Matcher
from forecourt.liquidity.ladder import ASSOCIATION, Rung
from forecourt.listings.car import CarReader
from forecourt.listings.record import COLUMNS, extra_columns
from forecourt.markets import MarketRow
from forecourt.pricing.comparables import COMPARABLES, NEIGHBOURS
from forecourt.pricing.explanation import Effect
from forecourt.sources.files.cars import CarsReading
from forecourt.sources.files.given import GivenCar
from forecourt.sources.files.report import FileReport
from forecourt.valuation.answer import Answer
from forecourt.valuation.answering import Answered, answer
from forecourt.valuation.cars import Identified, identify
from forecourt.valuation.differences import differences
from forecourt.valuation.later_values import LaterValue, later_values_note
from forecourt.valuation.offers import NO_SALE_PRICES
from forecourt.valuation.selling_plan import SellingPlan, Step, selling_plan
from forecourt.valuation.unused import unused_sentences
from forecourt.valuation.valuer import Valuer, sure_price
from forecourt.valuation.wider_search import wider_search_notes
from forecourt_app.answers.listing_table import plain_names
from forecourt_app.answers.sheets import Sheet, frame_of

# A large file is matched and valued in parts, so that the memory for that does not grow with it.
CARS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Valuation:
    """One car's answer, with the evidence."""

    answer: Answer
    valuer: Valuer
    effects: list[Effect]
    # The known columns of the most similar listings, nearest first.
    neighbours: list[Mapping[str, Any]]
    ladder: list[Rung]
    later_values: list[LaterValue]
    # For a car that has neither a price nor an advert.
    plan: SellingPlan | None
    # Names that the user may have meant.
    suggestions: list[str]
    # The days' supply of the car's model. It is NaN where too few have gone.
    days_supply: float
    # Sentences on what was given and not used, on the searches that would help, and on anything else.
    unused: list[str]
    searches: list[str]
    other_notes: list[str]

    @property
    def comparables(self) -> list[Mapping[str, Any]]:
        return self.neighbours[:COMPARABLES]

    @property
    def notes(self) -> list[str]:
        of_plan = self.plan.notes if self.plan else []
        return [*self.unused, *of_plan, *([ASSOCIATION] if self.ladder else []), *self.other_notes]

    def row(self) -> dict[str, Any]:
        """What is known of the car, then the answers."""
        facts = self.answer.car.facts
        known = {
            name: facts[name] for name in (*COLUMNS, *extra_columns(facts)) if facts.get(name) is not None
        }
        cells = known | self.answer.cells()
        plain = plain_names(list(cells))
        return {plain.get(name, name): to_cell(value) for name, value in cells.items()}

    def record(self, market: MarketRow) -> dict[str, Any]:
        """Return the whole valuation, ready for JSON."""
        shown = table_named("comparables").columns
        return self.row() | {
            "effects": [asdict(effect) | {"amount": round(effect.amount)} for effect in self.effects],
            "comparables": [{name: to_cell(other.get(name)) for name in shown} for other in self.comparables],
            "ladder": _as_cells(self.ladder),
            "later_values": _as_cells(self.later_values),
            "plan": _as_cells(self.plan.steps if self.plan else []),
            "suggestions": self.suggestions,
            "notes": self.notes,
            "made_up": market.made_up,
        }


def _as_cells(rows: Sequence[Rung | LaterValue | Step]) -> list[dict[str, Any]]:
    return [{name: to_cell(value) for name, value in asdict(row).items()} for row in rows]


def answer_cars(
    connection: sa.Connection,
    market: MarketRow,
    valuer: Valuer,
    given: Sequence[GivenCar],
    with_effects: bool = False,
    per_year: float | None = None,
) -> Answered:
    identified: dict[int, Identified] = {}
    for part in _in_parts(given):
        identified |= _identify(connection, market, valuer, part)
    return answer(valuer, [identified[place] for place in range(len(given))], with_effects, per_year)


def value_sheet(
    connection: sa.Connection, market: MarketRow, valuer: Valuer, read: CarsReading, per_year: float | None
) -> Sheet[Answer]:
    by_place: dict[int, Answer] = {}
    # PostgreSQL and LightGBM both release the GIL, so later parts are matched while this one is valued.
    with ThreadPoolExecutor(1) as matching:
        for part in matching.map(partial(_identify, connection, market, valuer), _in_parts(read.cars)):
            answered = answer(valuer, list(part.values()), per_year=per_year)
            by_place.update(zip(part, answered.answers, strict=True))
    answers = [by_place[place] for place in range(len(read.cars))]
    notes = buyers_notes(market, valuer, answers)
    return Sheet("value", read.table, answers, unused_notes(answers, read.report), notes)


def _identify(
    connection: sa.Connection, market: MarketRow, valuer: Valuer, given: dict[int, GivenCar]
) -> dict[int, Identified]:
    reader = CarReader(valuer.models.price.catalogue)
    cars = {place: reader.read({**each.of_advert, **each.stated}) for place, each in given.items()}
    matcher = Matcher(read_matching(connection, market, list(cars.values())))
    return {place: identify(given[place], car, matcher.match(car), reader) for place, car in cars.items()}


def _in_parts(given: Sequence[GivenCar]) -> Iterator[dict[int, GivenCar]]:
    """Split the cars into parts, with like cars together. Each part is keyed by the cars' places.

    Each stored advert is then read about once, and the trees take much the same way for one car after
    another, which nearly halves their time.
    """

    def kind(place: int) -> tuple[str, str, float, float]:
        stated = given[place].stated
        return (
            stated.get("make", ""),
            stated.get("model", ""),
            stated.get("year", 0),
            stated.get("mileage", 0),
        )

    places = sorted(range(len(given)), key=kind)
    for start in range(0, len(places), CARS_AT_ONCE):
        yield {place: given[place] for place in places[start : start + CARS_AT_ONCE]}


def explain_car(
    connection: sa.Connection, market: MarketRow, valuer: Valuer, given: GivenCar, per_year: float | None
) -> Valuation:
    answered = answer_cars(connection, market, valuer, [given], with_effects=True, per_year=per_year)
    [only] = answered.answers
    is_for_sale = only.price or only.advert or given.of_advert
    plan = None if is_for_sale or only.doubt else selling_plan(answered, market.currency)
    return Valuation(
        only,
        valuer,
        answered.effects,
        read_neighbours(connection, market, answered),
        answered.valued.ladder(),
        answered.later.curve(only.car["mileage"]),
        plan if plan and plan.steps else None,
        valuer.suggestions(only.car),
        valuer.context.days_supply(only.car.model_key),
        unused_notes([only]),
        wider_search_notes([only]),
        buyers_notes(market, valuer, [only]),
    )


def plan_table(market: MarketRow, answered: Answered) -> pd.DataFrame:
    plan = selling_plan(answered, market.currency)
    table = frame_of([asdict(step) for step in plan.steps], table_named("plan").types)
    of_market = market_notes(market, answered.valuer, answered.answers)
    names = answered.valuer.suggestions(answered.answers[0].car)
    meant = [f"Did you mean {' or '.join(names)}?"] if names else []
    return with_notes(table, [*meant, *unused_notes(answered.answers), *plan.notes, *of_market])


def read_neighbours(
    connection: sa.Connection, market: MarketRow, answered: Answered
) -> list[Mapping[str, Any]]:
    """The adverts most like a single answered car. The first few get `differs` and `adjusted_price`."""
    [only] = answered.answers
    near = answered.valuer.pool.nearest(answered.valued.cars, market.unit, NEIGHBOURS)
    is_found = near.price[0] > 0
    numbers = near.listing[0][is_found].tolist()
    adjusted = (near.price_to_value[0][is_found] * sure_price(answered.valued.cars)).round().tolist()
    stored = read_shown(connection, market, numbers)
    # An import may have removed one since the day was rated.
    found = [
        (stored[number], price) for number, price in zip(numbers, adjusted, strict=True) if number in stored
    ]
    for other, price in found[:COMPARABLES]:
        other["differs"] = differences(only.car, other, market.unit)
        other["adjusted_price"] = price if price > 0 else None
    return [other for other, _ in found]


def unused_notes(answers: Sequence[Answer], report: FileReport | None = None) -> list[str]:
    """Sentences on what was given and not used."""
    columns = report.columns if report else ()
    ignored = [f"{column.column} ({column.how})" for column in columns if not column.field]
    of_facts = unused_sentences([each.unused_facts for each in answers])
    return of_facts + ([f"Columns not used: {', '.join(ignored)}."] if ignored else [])


def market_notes(market: MarketRow, valuer: Valuer, answers: Sequence[Answer]) -> list[str]:
    """Return the notes that come with any answer: searches that would help, caveats and the market's date."""
    dated = as_of(market.name, valuer.day, market.made_up)
    return [*wider_search_notes(answers), *valuer.caveats, dated, ASKING]


def buyers_notes(market: MarketRow, valuer: Valuer, answers: Sequence[Answer]) -> list[str]:
    notes = [NO_SALE_PRICES] if any(each.walk_away for each in answers) else []
    if any(each.value_1y or each.value_3y for each in answers):
        notes.append(later_values_note(answers[0].per_year, market.unit))
    return notes + market_notes(market, valuer, answers)
