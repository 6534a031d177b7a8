"""Valuing a user's cars: loading what the valuation needs, and adding the evidence for one car."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from db.lookups import read_matching
from db.rivals import comparable_candidates
from forecourt.dictionary import table_named
from forecourt.display.phrases import ASKING, as_of
from forecourt.display.tables import to_cell
from forecourt.history.matching import Likeness, Matcher
from forecourt.liquidity.ladder import ASSOCIATION, Rung
from forecourt.listings.car import CarReader
from forecourt.listings.record import COLUMNS, extra_columns
from forecourt.markets import MarketRow
from forecourt.pricing.comparables import comparables
from forecourt.pricing.explanation import Effect
from forecourt.sources.files.given import GivenCar
from forecourt.sources.files.report import FileReport
from forecourt.valuation.answer import Answer
from forecourt.valuation.answering import Answered, answer
from forecourt.valuation.cars import Identified, identify
from forecourt.valuation.offers import NO_SALE_PRICES
from forecourt.valuation.valuer import Valuer
from forecourt.valuation.wider_search import wider_search_notes
from forecourt_app.answers.listing_table import plain_names
from forecourt_app.answers.sheets import Sheet

COMPARABLES = 5
# Enough to show how price falls with mileage, and few enough to be much the same car.
NEIGHBOURS = 40
# The stored adverts that might match a large file are many, so it is matched in parts.
CARS_MATCHED_AT_ONCE = 1_000


@dataclass(frozen=True)
class Valuation:
    """One car's answer, with the evidence."""

    answer: Answer
    valuer: Valuer
    effects: list[Effect]
    # The known columns of the most similar listings, nearest first.
    neighbours: list[Mapping[str, Any]]
    ladder: list[Rung]
    # Names that the user may have meant.
    suggestions: list[str]
    # That of its model. It is NaN where too few have gone.
    days_supply: float
    # Sentences on what was given and not used, on the searches that would help, and on all else.
    unused: list[str]
    searches: list[str]
    other_notes: list[str]

    @property
    def comparables(self) -> list[Mapping[str, Any]]:
        return self.neighbours[:COMPARABLES]

    @property
    def notes(self) -> list[str]:
        return [*self.unused, *([ASSOCIATION] if self.ladder else []), *self.other_notes]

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
        """As JSON holds it."""
        shown = table_named("comparables").columns
        return self.row() | {
            "effects": [asdict(effect) | {"amount": round(effect.amount)} for effect in self.effects],
            "comparables": [{name: to_cell(other.get(name)) for name in shown} for other in self.comparables],
            "ladder": [
                {name: to_cell(value) for name, value in asdict(rung).items()} for rung in self.ladder
            ],
            "suggestions": self.suggestions,
            "notes": self.notes,
            "made_up": market.made_up,
        }


def answer_cars(
    connection: sa.Connection,
    market: MarketRow,
    valuer: Valuer,
    given: Sequence[GivenCar],
    with_effects: bool = False,
) -> Answered:
    reader = CarReader(valuer.models.price.catalogue)
    identified: list[Identified] = []
    for start in range(0, len(given), CARS_MATCHED_AT_ONCE):
        part = given[start : start + CARS_MATCHED_AT_ONCE]
        cars = [reader.read({**each.of_advert, **each.stated}) for each in part]
        matcher = Matcher(read_matching(connection, market, cars))
        identified += (
            identify(each, car, matcher.match(car), reader) for each, car in zip(part, cars, strict=True)
        )
    return answer(valuer, identified, with_effects)


def value_sheet(
    market: MarketRow, answered: Answered, cells: pd.DataFrame, report: FileReport
) -> Sheet[Answer]:
    notes = buyers_notes(market, answered)
    return Sheet("value", cells, answered.answers, unused_notes(answered, report), notes)


def explain_car(connection: sa.Connection, market: MarketRow, valuer: Valuer, given: GivenCar) -> Valuation:
    answered = answer_cars(connection, market, valuer, [given], with_effects=True)
    [identified], [only] = answered.identified, answered.answers
    itself = identified.stored_cars(Likeness.SAME if only.advert else Likeness.POSSIBLE)
    candidates = comparable_candidates(connection, market, only.car, valuer.context.stock(only.car.model_key))
    return Valuation(
        only,
        valuer,
        answered.effects,
        comparables(only.car, [other for other in candidates if other["car"] not in itself], NEIGHBOURS),
        answered.valued.ladder(),
        valuer.suggestions(only.car),
        valuer.context.days_supply(only.car.model_key),
        answered.unused,
        wider_search_notes(answered.valued.cars),
        buyers_notes(market, answered),
    )


def unused_notes(answered: Answered, report: FileReport | None) -> list[str]:
    """Sentences on what was given and not used."""
    columns = report.columns if report else ()
    ignored = [f"{column.column} ({column.how})" for column in columns if not column.field]
    return answered.unused + ([f"Columns not used: {', '.join(ignored)}."] if ignored else [])


def market_notes(market: MarketRow, answered: Answered) -> list[str]:
    """What every answer for these cars comes with."""
    dated = as_of(market.name, answered.valuer.day, market.made_up)
    return [*wider_search_notes(answered.valued.cars), *answered.valuer.caveats, dated, ASKING]


def buyers_notes(market: MarketRow, answered: Answered) -> list[str]:
    has_offers = any(each.walk_away for each in answered.answers)
    return ([NO_SALE_PRICES] if has_offers else []) + market_notes(market, answered)
