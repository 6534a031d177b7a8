"""Valuing a user's cars: loading what the valuation needs, and laying its answers out."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
import sqlalchemy as sa
from pandas.api.extensions import ExtensionArray

from db.lookups import read_listing_history, read_matching
from db.markets import MarketRow
from db.ratings import load_valuer
from db.rivals import comparable_candidates
from forecourt.display.phrases import ASKING, as_of, count, fact_in_words
from forecourt.display.tables import first_row, to_cell, to_records
from forecourt.history.record import ListingHistory
from forecourt.history.same_car import Match
from forecourt.liquidity.ladder import ASSOCIATION
from forecourt.listings.arrays import Columns
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.frames import arrays_of, blanked, distinct_rows, joined_names, texts
from forecourt.listings.record import COLUMNS, EXTRA, NUMBER, TEXT, extra_columns
from forecourt.listings.resolver import as_stated, resolve, stated_arrays
from forecourt.listings.versions import FACTS
from forecourt.pricing.comparables import comparables
from forecourt.pricing.explanation import Effect
from forecourt.sources.files.cars import CarsReading
from forecourt.valuation.cars import identify
from forecourt.valuation.deals import caution
from forecourt.valuation.offers import NO_SALE_PRICES, offers
from forecourt.valuation.valuer import ANSWER_COLUMNS, Valuer
from forecourt.valuation.wider_search import wider_search_notes
from forecourt_app.answers.listing_table import plain_names

# How each car was read.
READING_COLUMNS = ("own_advert", "possible_advert", "from_advert", "unused", "problem", "read_as", "inferred")
COMPARABLE_COLUMNS = (
    *("id", "url", "title", "make", "model", "trim", "year", "mileage", "price", "status", "last_seen"),
)
COMPARABLES = 5
OWN = "your_"
# Enough to show how price falls with mileage, and few enough to be much the same car.
NEIGHBOURS = 40


@dataclass(frozen=True)
class Valuations:
    """A row for each car in each frame."""

    valuer: Valuer
    # As `Cars.matched`.
    matched: pd.DataFrame
    # As they were read and completed, with ANSWER_COLUMNS.
    cars: pd.DataFrame
    # The user's own cells, and what is answered.
    given: pd.DataFrame
    answers: pd.DataFrame
    # Sentences on what was given and not used.
    unused: list[str]
    notes: list[str]

    def stored_cars(self, at_least: Match) -> pd.Series:
        return self.matched["car"][self.matched["match"] >= at_least]

    @cached_property
    def first(self) -> dict[str, Any]:
        """The first car with its answers, to be shown."""
        return first_row(self.cars) | first_row(self.answers)

    @property
    def suggestions(self) -> list[str]:
        """Names that may have been meant for the first car."""
        stated = stated_arrays(arrays_of(self.cars, ("make", "model", "inferred")))
        return self.valuer.models.price.catalogue.choices(*(texts(cells)[0] for cells in stated.values()))

    @property
    def reading(self) -> str | None:
        """How the first car's name was read, unless just as it was given."""
        car = self.first
        given = " ".join(filter(None, [car["make"], car["model"]]))
        told = [fact_in_words(name, car[name]) for name in FACTS if name in (car["inferred"] or "")]
        if not car["read_as"] or (car["read_as"].startswith(given) and not car["inferred"]):
            return None
        return f"Read as {car['read_as']}{'; inferred: ' + ', '.join(told) if told else ''}."

    def in_order(self, rows: pd.Index) -> "Valuations":
        return replace(
            self, cars=self.cars.loc[rows], given=self.given.iloc[rows], answers=self.answers.loc[rows]
        )

    def with_offers(self) -> "Valuations":
        """And what else only a buyer needs."""
        told = offers(self.valuer, self.cars)
        told["caution"] = caution(self.cars)
        notes = [NO_SALE_PRICES] if told["walk_away"].notna().any() else []
        return replace(self, answers=pd.concat([self.answers, told], axis=1), notes=[*notes, *self.notes])

    @property
    def table(self) -> pd.DataFrame:
        """The given columns, then the answers. A given column with an answer's name gets OWN before it."""
        given = self.given.set_axis(self.answers.index)
        for name in given.columns.intersection(self.answers.columns):
            own = name
            while own in given or own in self.answers:
                own = OWN + own
            is_repeated = given[name].map(_as_text).equals(self.answers[name].map(_as_text))
            given = given.drop(columns=name) if is_repeated else given.rename(columns={name: own})
        table = pd.concat([given, self.answers], axis=1).set_axis(self.given.index)
        table.attrs["notes"] = self.unused + self.notes
        return table


@dataclass(frozen=True)
class Valuation:
    """One car, with the evidence."""

    valued: Valuations
    effects: list[Effect]
    # The most similar listings, nearest first.
    neighbours: pd.DataFrame
    ladder: pd.DataFrame
    # Names that the user may have meant.
    suggestions: list[str]
    days_supply: float
    # Its own advert's prices and re-posts, if it has one.
    history: ListingHistory | None

    @cached_property
    def car(self) -> dict[str, Any]:
        return self.valued.first

    @property
    def comparables(self) -> pd.DataFrame:
        return self.neighbours.head(COMPARABLES)

    @property
    def notes(self) -> list[str]:
        return [*self.valued.unused, *([ASSOCIATION] if len(self.ladder) else []), *self.valued.notes]

    def row(self) -> dict[str, Any]:
        """What is known of the car, then the answers."""
        stated = [name for name in (*COLUMNS, *extra_columns(self.valued.cars)) if self.car[name] is not None]
        plain = plain_names(names := [*stated, *self.valued.answers])
        return {plain.get(name, name): to_cell(self.car[name]) for name in names}

    def record(self, market: MarketRow) -> dict[str, Any]:
        return self.row() | {
            "effects": [asdict(effect) | {"amount": round(effect.amount)} for effect in self.effects],
            "comparables": to_records(self.comparables[list(COMPARABLE_COLUMNS)]),
            "ladder": to_records(self.ladder),
            "suggestions": self.suggestions,
            "notes": self.notes,
            "made_up": market.made_up,
        }


def value_cars(
    connection: sa.Connection, market: MarketRow, read: CarsReading | None, advert: pd.DataFrame | None = None
) -> Valuations:
    """Values the cars that were read, or the advert. Given both, what was read overrides the advert."""
    valuer = load_valuer(connection, market)
    catalogue = valuer.models.price.catalogue
    given = resolve(_as_given(read, advert), catalogue)
    identified = identify(given, read_matching(connection, market, given), valuer.day, catalogue)
    valued = valuer.value(identified.described)
    has_advert = ~valued["key"].array.isna()
    dropped: Columns = {}
    unlearnt: Columns = {}
    unmatched: Columns = {}
    if read:
        typed = given if advert is None else read.cars
        dropped = {name: rows.to_numpy() for name, rows in read.dropped.items()}
        unlearnt = valuer.models.price.unlearnt(valued, typed)
        unlearnt["make"] = ~read.cars["make"].array.isna() & valued["make"].array.isna()
        unmatched = {name: ~read.cars[name].array.isna() & ~has_advert for name in ("id", "url")}
    ignored = [f"{c.column} ({c.how})" for c in read.report.columns if not c.field] if read else []
    answered = arrays_of(valued, ANSWER_COLUMNS) | {
        "own_advert": valued["key"].array,
        "car": blanked(valued["car"].array, ~has_advert),
        "possible_advert": blanked(identified.possible_advert, has_advert),
        "from_advert": _names(len(given), identified.from_advert),
        "unused": _names(len(given), dropped, unlearnt, unmatched),
        "problem": read.problems if read else None,
        "as_of": valuer.day,
        "read_as": _read_as(valued, catalogue),
        "inferred": valued["inferred"].array,
    }
    answers = pd.DataFrame(answered, given.index)
    reasons = {
        "Not used, as impossible or unreadable": _counts(dropped),
        "Not used, as this market shows no effect of such a value": _counts(unlearnt),
        "Not used, as no stored advert of such a car has it": _counts(unmatched),
        "Columns not used": ignored,
    }
    unused = [f"{reason}: {', '.join(names)}." for reason, names in reasons.items() if names]
    notes = [
        *wider_search_notes(valued),
        *valuer.caveats,
        as_of(market.name, valuer.day, market.made_up),
        ASKING,
    ]
    return Valuations(
        valuer, identified.matched, valued, read.table if read else given, answers, unused, notes
    )


def explain_car(connection: sa.Connection, market: MarketRow, valued: Valuations) -> Valuation:
    valuer, car = valued.valuer, valued.cars
    candidates = comparable_candidates(connection, market, car)
    has_advert = car["key"].notna().any()
    itself = valued.stored_cars(Match.SAME if has_advert else Match.POSSIBLE)
    return Valuation(
        valued,
        valuer.effects(car),
        comparables(car, candidates[~candidates["car"].isin(itself)], NEIGHBOURS),
        valuer.ladder(car),
        valued.suggestions,
        float(valuer.context.days_supply(car).iloc[0]),
        read_listing_history(connection, market, car) if has_advert else None,
    )


def _as_given(read: CarsReading | None, advert: pd.DataFrame | None) -> pd.DataFrame:
    if advert is None:
        assert read
        return read.cars
    car = as_stated(advert).filter([*COLUMNS, *extra_columns(advert), "site"]).reset_index(drop=True)
    typed = read.cars.dropna(axis=1) if read else {}
    return car.assign(**{"days_in_stock": pd.Series([None], dtype=NUMBER), **typed})


def _as_text(value: object) -> str:
    return "" if (cell := to_cell(value)) is None else str(cell).strip()


def _names(cars: int, *marked: Columns) -> ExtensionArray:
    """For each car, the names of the columns in which it is marked."""
    return joined_names(
        ((name.removeprefix(EXTRA), rows) for part in marked for name, rows in part.items()), cars
    )


def _read_as(cars: pd.DataFrame, catalogue: Catalogue) -> ExtensionArray:
    """Such as 'BMW 3 Series, version 320d Touring'."""

    def in_words(make: str, family: str, version: str) -> str | None:
        name = f"{make} {family if version else catalogue.whole_name(make, family)}".strip()
        return name + f", version {version}" * bool(version) if family else None

    codes, names = distinct_rows(*arrays_of(cars, ("make", "family", "version")).values())
    return pd.array([in_words(*name) for name in names], dtype=TEXT).take(codes)


def _counts(marked: Columns) -> list[str]:
    return [
        name.removeprefix(EXTRA) + f" ({count(int(rows.sum()), 'car')})" * (len(rows) > 1)
        for name, rows in marked.items()
        if rows.any()
    ]
