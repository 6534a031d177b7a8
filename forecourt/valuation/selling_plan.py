"""What a private seller should ask for a quick sale and for a patient one, and when to cut."""

import math
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from forecourt.display.phrases import count, money
from forecourt.listings.arrays import numbers, plain_values
from forecourt.listings.car import Car
from forecourt.valuation.advice import FRESH_DAYS, LEAST_STEP, usual_target
from forecourt.valuation.answering import Answered, answer, freshly_listed
from forecourt.valuation.stages import Banded, Stage, most_to_ask

Pace = Literal["quick", "patient"]

PACES: dict[Pace, str] = {"quick": "Quick sale", "patient": "Patient sale"}
PRIVATE = "private"
ROOM_TO_HAGGLE = "These are prices to advertise, and a buyer may offer less."
_STAGES: dict[Pace, list[Stage]] = {
    "quick": [Stage.STALE, Stage.TO_GO],
    "patient": [Stage.IN_TIME, Stage.LATE, Stage.STALE],
}


@dataclass(frozen=True)
class Step:
    """A row of the dictionary's table `plan`."""

    pace: Pace
    day: int
    price: float
    median_days: float | None


@dataclass(frozen=True)
class SellingPlan:
    # There are none without a verdict.
    steps: list[Step]
    notes: list[str]

    def at(self, pace: Pace) -> list[Step]:
        return [step for step in self.steps if step.pace == pace]


def selling_plan(answered: Answered, currency: str) -> SellingPlan:
    """For a batch of one car."""
    if doubt := answered.answers[0].doubt:
        return SellingPlan([], [f"There is no plan without a verdict: {doubt}."])
    notes = [ROOM_TO_HAGGLE]
    if private := _as_private_sale(answered):
        answered = private
        fair_price = money(private.answers[0].fair_price, currency)
        notes.insert(0, f"The plan goes by what private sellers ask for such a car: about {fair_price}.")
    elif answered.answers[0].car["seller"] is None:
        notes.append(
            "This market does not show what private sellers ask, which is often less than dealers do."
        )
    return SellingPlan([step for pace in _STAGES for step in _steps(answered, pace)], notes)


def _steps(answered: Answered, pace: Pace) -> list[Step]:
    """A price stands for the whole weeks in which half of such adverts go, or for a dealer's usual target."""
    context, steps, day = answered.valuer.context, list[Step](), 0
    for stage in _STAGES[pace]:
        most = most_to_ask(cast(Banded, answered.answers[0]), stage)
        price = context.endings.nearest(most, most * (1 - LEAST_STEP), most)
        if steps and price > steps[-1].price * (1 - LEAST_STEP):
            continue
        [days] = plain_values(
            numbers(freshly_listed(answered, np.array([price])).cars, "median_days_left").round()
        )
        steps.append(Step(pace, day, price, None if steps else days))
        target = usual_target(context.turn)
        day += min(max(7 * math.ceil((days or target) / 7), FRESH_DAYS), target)
    return steps


def in_words(steps: list[Step], currency: str) -> str:
    """One pace's steps, less the first price."""
    first, *cuts = steps
    parts = (
        [f"Half of such adverts go within {count(int(first.median_days), 'day')}."]
        if first.median_days
        else []
    )
    if cuts:
        later = ", and ".join(f"to {money(cut.price, currency)} after {cut.day} days" for cut in cuts)
        parts.append(f"If it is still there, cut {later}.")
    return " ".join(parts)


def _as_private_sale(answered: Answered) -> Answered | None:
    """None if its seller is stated, or the market shows no effect of a private one."""
    [given], valuer = answered.identified, answered.valuer
    if given.car["seller"] or not any(term.by == ["seller"] for term in valuer.models.price.terms):
        return None
    car = Car({**given.car.stated, "seller": PRIVATE}, given.car.inferred)
    private = answer(valuer, [replace(given, as_read=car, car=car)])
    [only] = private.answers
    return None if only.doubt or any(fact.name == "seller" for fact in only.unused_facts) else private
