"""A buyer's few cars, side by side and ranked."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.history.record import days_on_market
from forecourt.valuation.deals import ranks
from forecourt_app.answers.valuations import Valuations

# Each may have to be fetched, at a polite pace.
LONGEST_SHORTLIST = 10
IN_ORDER = ("make", "model", "year", "mileage", "price")
EXAMPLE = "Toyota, Corolla, 2018, 90000, 15500"
FACTS = ("id", "site", "url", "make", "model", "trim", "year", "mileage", "price", "status")
RANKING = "Deals come first, the best buy at the top; then the others, by their price against the fair one."
# A comma between digits, as in 90,000, parts nothing if the line has other separators.
_SEPARATORS = (r"[;\t]", r",\s+", ",")
_SHOWN_CHARACTERS = 200

Entry = str | Mapping[str, object]


@dataclass(frozen=True)
class Shortlist:
    # Best first, and labelled by each entry's place in the question: `rank`, `given`, FACTS, `saving`,
    # `days_on_market` and the answers of `value`.
    table: pd.DataFrame
    notes: list[str]


def shortlist(entries: Sequence[Entry], value: Callable[[dict[str, str]], Valuations]) -> Shortlist:
    """An entry that cannot be valued keeps its row, with a `problem`."""
    if isinstance(entries, str) or not 1 <= len(entries) <= LONGEST_SHORTLIST:
        raise ForecourtError(f"Give a list of 1 to {LONGEST_SHORTLIST} cars; `value --file` takes more.")
    valued, problems = {}, {}
    for place, entry in enumerate(entries):
        try:
            valued[place] = value(typed_car(entry))
        except ForecourtError as error:
            problems[place] = str(error)
    if not valued:
        raise ForecourtError(problems[0])
    cars, answers = (
        pd.concat([getattr(each, part) for each in valued.values()]).set_axis(list(valued))
        for part in ("cars", "answers")
    )
    compared = {"saving": (cars["fair_price"] - cars["price"]).where(cars["score"].notna())}
    compared["days_on_market"] = days_on_market(cars)
    table = pd.concat([cars[list(FACTS)].assign(**compared), answers], axis=1).reindex(range(len(entries)))
    table["problem"] = table["problem"].astype(object).fillna(pd.Series(problems, dtype=object))
    table.insert(0, "given", [_in_words(entry)[:_SHOWN_CHARACTERS] for entry in entries])
    table.insert(0, "rank", ranks(cars))
    notes = dict.fromkeys(note for each in valued.values() for note in each.unused + each.notes)
    meant = [f"Did you mean {' or '.join(names)}?" for each in valued.values() if (names := each.suggestions)]
    return Shortlist(table.sort_values("rank", kind="stable"), [*meant, RANKING, *notes])


def typed_car(entry: Entry) -> dict[str, str]:
    """An address, an advert's id, or IN_ORDER and then any NAME=VALUE."""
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
    if len(plain) != len(IN_ORDER):
        raise ForecourtError(f"Give a car as its address, its id, or its {', '.join(IN_ORDER)}: {EXAMPLE}.")
    named = (part.partition("=") for part in parts if "=" in part)
    return dict(zip(IN_ORDER, plain, strict=True)) | {name.strip(): value for name, _, value in named}


def _in_words(entry: Entry) -> str:
    return ", ".join(map(str, entry.values())) if isinstance(entry, Mapping) else str(entry).strip()
