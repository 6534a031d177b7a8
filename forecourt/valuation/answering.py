"""From a user's cars to their answers. One car is a batch of one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from forecourt.display.phrases import count
from forecourt.listings.arrays import Columns, records, take
from forecourt.listings.car import Car
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.features import Features
from forecourt.listings.record import EXTRA
from forecourt.pricing.explanation import Effect, WhatIfs
from forecourt.valuation.answer import Answer
from forecourt.valuation.cars import Identified
from forecourt.valuation.deals import caution
from forecourt.valuation.offers import offers
from forecourt.valuation.valuer import Valued, Valuer, sure_price

_DROPPED = "Not used, as impossible or unreadable"
_UNLEARNT = "Not used, as this market shows no effect of such a value"
_UNMATCHED = "Not used, as no stored advert of such a car has it"


@dataclass(frozen=True)
class Answered:
    """Some cars and their answers, in one order."""

    valuer: Valuer
    identified: Sequence[Identified]
    answers: list[Answer]
    # The same figures as arrays, for what a dealer's questions work out from them.
    valued: Valued
    # Sentences on the facts that were given and not used.
    unused: list[str]
    # What moves the price, if that was asked of a single car.
    effects: list[Effect]


def answer(valuer: Valuer, identified: Sequence[Identified], with_effects: bool = False) -> Answered:
    model = valuer.models.price
    cars = Features([each.as_listing(valuer.day) for each in identified])
    features = model.reader.read(cars)
    if with_effects:
        [only] = identified
        what_ifs = WhatIfs(model, only.car, features)
        estimates = model.estimates(cars, what_ifs.rows, source=np.zeros(len(what_ifs.rows), int))
        valued = valuer.value(cars, take(estimates, slice(1)))
        effects = what_ifs.effects(estimates["log_price"], sure_price(valued.cars).item())
    else:
        valued, effects = valuer.value(cars, model.estimates(cars, features)), []

    details = [_details_given(each) for each in identified]
    unlearnt = model.unlearnt(cars, features, set().union(*details))
    unused = [_unused_facts(each, row, details[row], unlearnt) for row, each in enumerate(identified)]
    answers = records(
        Answer,
        valued.cars.assign(caution=caution(valued.cars), **offers(valued)),
        car=[each.car for each in identified],
        advert=[each.advert for each in identified],
        as_of=[valuer.day] * len(identified),
        read_as=[_read_as(each.car, model.catalogue) for each in identified],
        possible_advert=[_possible_advert(each) for each in identified],
        from_advert=[_listed(each.from_advert) for each in identified],
        unused=[_listed(name for _, name in facts) for facts in unused],
        problem=[each.given.problem for each in identified],
    )
    return Answered(valuer, identified, answers, valued, _unused_notes(unused, list(unlearnt)), effects)


def _details_given(car: Identified) -> set[str]:
    """Of an advert that the user only named, just the facts that were typed beside it."""
    facts = car.given.stated if car.given.of_advert else car.as_read.facts
    return set(facts)


def _unused_facts(car: Identified, row: int, details: set[str], unlearnt: Columns) -> list[tuple[str, str]]:
    """The reason and the name of each."""
    stated = car.given.stated
    unused = [(_DROPPED, name) for name in car.given.dropped]
    unused += [(_UNLEARNT, name) for name, rows in unlearnt.items() if name in details and rows[row]]
    if "make" in stated and car.car["make"] is None:
        unused.append((_UNLEARNT, "make"))
    if car.advert is None:
        unused += [(_UNMATCHED, name) for name in ("id", "url") if name in stated]
    return unused


def _unused_notes(unused: list[list[tuple[str, str]]], order: list[str]) -> list[str]:
    counts = Counter(fact for facts in unused for fact in facts)
    places = {name: place for place, name in enumerate(order)}
    notes = []
    for reason in (_DROPPED, _UNLEARNT, _UNMATCHED):
        names = [name for its_reason, name in counts if its_reason == reason]
        if reason == _UNLEARNT:
            names.sort(key=lambda name: places.get(name, len(places)))
        if len(unused) > 1:
            names = [f"{name} ({count(counts[reason, name], 'car')})" for name in names]
        if names:
            notes.append(f"{reason}: {_listed(names)}.")
    return notes


def _listed(names: Iterable[str]) -> str | None:
    return ", ".join(name.removeprefix(EXTRA) for name in names) or None


def _possible_advert(car: Identified) -> str | None:
    return None if car.advert else next((match.key for match in car.matches if match.is_live), None)


def _read_as(car: Car, catalogue: Catalogue) -> str | None:
    """Such as 'BMW 3 Series, version 320d Touring'."""
    make, family, version = car["make"] or "", car["family"], car["version"]
    if not family:
        return None
    if version:
        return f"{make} {family}, version {version}".strip()
    return f"{make} {catalogue.whole_name(make, family)}".strip()
