"""A buyer's few cars, side by side and ranked."""

import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from forecourt.dictionary import table_named
from forecourt.display.tables import with_notes
from forecourt.errors import ForecourtError
from forecourt.history.record import days_on_market
from forecourt.listings.arrays import plain_values
from forecourt.markets import MarketRow
from forecourt.sources.files.given import GivenCar
from forecourt.valuation.answer import Answer
from forecourt.valuation.answering import Answered
from forecourt.valuation.deals import ranks
from forecourt_app.answers.sheets import frame_of
from forecourt_app.answers.valuations import buyers_notes, unused_notes

# A shortlist is kept short, since each car may have to be fetched at a polite pace.
LONGEST_SHORTLIST = 10
LINE_FIELDS = ("make", "model", "year", "mileage", "price")
EXAMPLE = "Toyota, Corolla, 2018, 90000, 15500"
RANKING = "Deals come first, the best buy at the top; then the others, by their price against the fair one."
# A line is split at the first of these that it has. So '90,000' stays whole if ', ' parts the fields.
_SEPARATORS = (r"[;\t]", r",\s+", ",")
_SHOWN_CHARACTERS = 200

Entry = str | Mapping[str, object]


@dataclass(frozen=True)
class Contender:
    """One entry of a shortlist. If it could not be valued, it has a `problem` and no answer."""

    # Its place in the user's list, and what the user wrote there.
    place: int
    given: str
    answer: Answer | None = None
    problem: str | None = None
    rank: float | None = None
    days_on_market: float | None = None

    @property
    def saving(self) -> float | None:
        answer = self.answer
        if answer is None or answer.doubt or not (answer.price and answer.fair_price):
            return None
        return answer.fair_price - answer.price

    def cells(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("rank", "given", "saving", "days_on_market", "problem")}
        if self.answer is None:
            return own
        advert = self.answer.advert
        of_advert = {name: advert and advert[name] for name in ("site", "status")}
        return self.answer.car.facts | of_advert | self.answer.cells() | own


@dataclass(frozen=True)
class Shortlist:
    # The best first.
    contenders: list[Contender]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """The contenders as a frame, indexed by each one's place in the user's list."""
        types = table_named("shortlist").types | table_named("value").types
        table = frame_of([each.cells() for each in self.contenders], types)
        return with_notes(table.set_axis([each.place for each in self.contenders]), self.notes)


def shortlist(
    market: MarketRow,
    entries: Sequence[Entry],
    read: Callable[[dict[str, str]], GivenCar],
    value: Callable[[list[GivenCar]], Answered],
) -> Shortlist:
    if isinstance(entries, str | pd.DataFrame) or not 1 <= len(entries) <= LONGEST_SHORTLIST:
        raise ForecourtError(f"Give a list of 1 to {LONGEST_SHORTLIST} cars; `value --file` takes more.")
    words = [_in_words(entry)[:_SHOWN_CHARACTERS] for entry in entries]
    cars, contenders = {}, []
    for place, entry in enumerate(entries):
        try:
            cars[place] = read(entry_fields(entry))
        except ForecourtError as error:
            contenders.append(Contender(place, words[place], problem=str(error)))
    if not cars:
        raise ForecourtError(contenders[0].problem)
    answered = value(list(cars.values()))
    if repeats := _repeats(dict(zip(cars, answered.answers, strict=True))):
        cars = {place: car for place, car in cars.items() if place not in repeats}
        answered = value(list(cars.values()))
    valued = answered.valued.cars
    in_order = ranks(valued, answered.valuer.day, answered.valuer.usual_odds)
    figures = zip(plain_values(in_order), plain_values(days_on_market(valued)), strict=True)
    for place, answer, (rank, days) in zip(cars, answered.answers, figures, strict=True):
        contenders.append(Contender(place, words[place], answer, None, rank, days))
    contenders.sort(key=lambda each: (each.rank or math.inf, each.place))
    suggestions = (answered.valuer.suggestions(answer.car) for answer in answered.answers)
    meant = [f"Did you mean {' or '.join(names)}?" for names in suggestions if names]
    notes = unused_notes(answered.answers) + buyers_notes(market, answered.valuer, answered.answers)
    twice = [
        f"{words[place]} is the same car as {words[first]}, and is shown once."
        for place, first in repeats.items()
    ]
    return Shortlist(contenders, [*twice, *meant, RANKING, *notes])


def _repeats(answers: Mapping[int, Answer]) -> dict[int, int]:
    """Map the place of each entry that repeats an earlier car, price and mileage to the earlier place."""
    first_places: dict[Hashable, int] = {}
    repeats = {}
    for place, answer in answers.items():
        car = answer.advert["car"] if answer.advert else frozenset(answer.car.stated.items())
        if (first := first_places.setdefault((car, answer.price, answer.car["mileage"]), place)) != place:
            repeats[place] = first
    return repeats


def entry_fields(entry: Entry) -> dict[str, str]:
    """Turn one entry into typed fields.

    It is a dict, an address, an advert's id, or a line such as 'Toyota, Corolla, 2018, 90000, 15500,
    fuel=petrol'.
    """
    if isinstance(entry, Mapping):
        return {name: str(value) for name, value in entry.items() if pd.notna(value)}
    line = str(entry).strip()
    if "://" in line:
        return {"url": line}
    separator = next((pattern for pattern in _SEPARATORS if re.search(pattern, line)), None)
    if separator is None and " " not in line:
        return {"id": line}
    parts = [part.strip() for part in re.split(separator or ",", line)]
    plain = [part for part in parts if "=" not in part]
    if len(plain) != len(LINE_FIELDS):
        raise ForecourtError(
            f"Give a car as its address, its id, or its {', '.join(LINE_FIELDS)}: {EXAMPLE}."
        )
    named = (part.partition("=") for part in parts if "=" in part)
    return dict(zip(LINE_FIELDS, plain, strict=True)) | {name.strip(): value for name, _, value in named}


def _in_words(entry: Entry) -> str:
    return ", ".join(map(str, entry.values())) if isinstance(entry, Mapping) else str(entry).strip()
