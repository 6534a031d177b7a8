"""Valuing a user's cars and building their answers. A single car takes the same path as a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecourt.listings.arrays import Cars, Columns, records, take
from forecourt.listings.car import Car
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.features import Features
from forecourt.pricing.explanation import Effect, WhatIfs
from forecourt.valuation.answer import Answer
from forecourt.valuation.cars import Identified
from forecourt.valuation.deals import caution
from forecourt.valuation.later_values import YEARS, LaterValues
from forecourt.valuation.offers import offers
from forecourt.valuation.unused import Unused, Why, listed
from forecourt.valuation.valuer import Valued, Valuer, sure_price


@dataclass(frozen=True)
class Answered:
    """Some cars and their answers, all in the same order."""

    valuer: Valuer
    identified: Sequence[Identified]
    answers: list[Answer]
    # The same figures as arrays, for what a dealer's questions work out from them.
    valued: Valued
    # What moves the price, if that was asked of a single car.
    effects: list[Effect]
    later: LaterValues

    @property
    def facts(self) -> Cars:
        """The cars themselves, without their adverts' dates and history."""
        return Features([each.car.facts | {"posted": None} for each in self.answers])


def answer(
    valuer: Valuer,
    identified: Sequence[Identified],
    with_effects: bool = False,
    per_year: float | None = None,
) -> Answered:
    """Value the cars. `with_effects` adds what moves the price, and needs a batch of one car.

    `per_year` is the distance that the cars will go each year. It defaults to the market's usual one.
    """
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

    per_year = model.yearly_distance if per_year is None else per_year
    later = LaterValues.of(valued.cars, model.value_kept(cars, features, YEARS, per_year), per_year)
    details = [_details_given(each) for each in identified]
    unlearnt = model.unlearnt(cars, features, set().union(*details))
    answers = records(
        Answer,
        valued.cars.assign(caution=caution(valued.cars), **offers(valued), **later.columns),
        car=[each.car for each in identified],
        advert=[each.advert for each in identified],
        as_of=[valuer.day] * len(identified),
        read_as=[_read_as(each.car, model.catalogue) for each in identified],
        possible_advert=[_possible_advert(each) for each in identified],
        from_advert=[listed(each.from_advert) for each in identified],
        unused_facts=[_unused(each, row, details[row], unlearnt) for row, each in enumerate(identified)],
        problem=[each.given.problem for each in identified],
    )
    return Answered(valuer, identified, answers, valued, effects, later)


def _details_given(car: Identified) -> set[str]:
    """Return the names of the facts that the user gave. Those of an advert that was named do not count."""
    facts = car.given.stated if car.given.of_advert else car.as_read.facts
    return set(facts)


def _unused(car: Identified, row: int, details: set[str], unlearnt: Columns) -> tuple[Unused, ...]:
    stated = car.given.stated
    unused = [Unused(Why.DROPPED, name) for name in car.given.dropped]
    unused += [Unused(Why.UNLEARNT, name) for name, rows in unlearnt.items() if name in details and rows[row]]
    if "make" in stated and car.car["make"] is None:
        unused.append(Unused(Why.UNLEARNT, "make"))
    if car.advert is None:
        unused += [Unused(Why.UNMATCHED, name) for name in ("id", "url") if name in stated]
    return tuple(unused)


def _possible_advert(car: Identified) -> str | None:
    return None if car.advert else next((match.key for match in car.matches if match.is_live), None)


def _read_as(car: Car, catalogue: Catalogue) -> str | None:
    """Return the name as it was understood, such as 'BMW 3 Series, version 320d Touring'."""
    make, family, version = car["make"] or "", car["family"], car["version"]
    if not family:
        return None
    if version:
        return f"{make} {family}, version {version}".strip()
    return f"{make} {catalogue.whole_name(make, family)}".strip()
