"""What a private seller should ask for a quick sale and for a patient one, and when to cut."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from forecourt.display.phrases import count, money
from forecourt.listings.arrays import numbers, plain_values
from forecourt.listings.car import Car
from forecourt.valuation.advice import FRESH_DAYS, LEAST_STEP, Ceiling, usual_target
from forecourt.valuation.answering import Answered, answer

Pace = Literal["quick", "patient"]

PACES: dict[Pace, str] = {"quick": "Quick sale", "patient": "Patient sale"}
PRIVATE = "private"
ROOM_TO_HAGGLE = "These are prices to advertise, and a buyer may offer less."
# A plan steps down a dealer's ceilings. A quick sale starts on the lowest, and then has one more cut.
_CEILINGS: dict[Pace, list[Ceiling]] = {
    "quick": [Ceiling.GOOD_PRICE, Ceiling.GOOD_PRICE],
    "patient": [Ceiling.FAIR_BAND, Ceiling.FAIR_PRICE, Ceiling.GOOD_PRICE],
}
# Each price of a plan is at least this share below the one before.
LEAST_CUT = 0.04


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
    """Plan the sale of one car. Any price that its owner asks today is ignored.

    If the market's adverts say who is selling, the car is valued as a private seller's unless it states
    otherwise.
    """
    [given], valuer = answered.identified, answered.valuer
    notes, seller = [ROOM_TO_HAGGLE], given.car["seller"]
    has_sellers = any(term.by == ["seller"] for term in valuer.models.price.terms)
    if given.car["price"] or (has_sellers and not seller):
        stated = {name: value for name, value in given.car.stated.items() if name != "price"}
        car = Car(({"seller": PRIVATE} if has_sellers else {}) | stated, given.car.inferred)
        answered = answer(valuer, [replace(given, as_read=car, car=car)])
    [only] = answered.answers
    if only.doubt:
        return SellingPlan([], [f"There is no plan without a verdict: {only.doubt}."])
    if has_sellers and not any(fact.name == "seller" for fact in only.unused_facts):
        sellers = "private sellers" if only.car["seller"] == PRIVATE else "dealers"
        notes.insert(
            0,
            f"The plan goes by what {sellers} ask for such a car: about {money(only.fair_price, currency)}.",
        )
    else:
        notes.append(
            "This market does not show what private sellers ask, which is often less than dealers do."
        )
    steps = [step for pace in PACES for step in _steps(answered, pace)]
    if not any(step.median_days for step in steps):
        notes.append("The market's history cannot yet say how many days each would take.")
    return SellingPlan(steps, notes)


def _steps(answered: Answered, pace: Pace) -> list[Step]:
    """Return the prices of one pace, each with the day on which to start asking it.

    A price stands until half of such adverts would have gone, rounded up to whole weeks, and for FRESH_DAYS
    at least. Without selling odds, it stands for a dealer's usual target.
    """
    [only], context = answered.answers, answered.valuer.context
    steps, day, target = list[Step](), 0, usual_target(context.turn)
    for ceiling in _CEILINGS[pace]:
        most = min(ceiling.price(only), steps[-1].price * (1 - LEAST_CUT) if steps else math.inf)
        price = context.endings.nearest(most, most * (1 - LEAST_STEP), most)
        if steps and price < (only.low or 0):
            break
        listed = answered.valuer.freshly_listed(answered.facts, answered.valued.cars, np.array([price]))
        [days] = plain_values(numbers(listed.cars, "median_days_left").round())
        steps.append(Step(pace, day, price, None if steps else days))
        day += max(7 * math.ceil(days / 7), FRESH_DAYS) if days else target
    return steps


def in_words(steps: list[Step], currency: str) -> str:
    """Say how long one pace's first price should take, and when to cut. The caller states that price."""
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
