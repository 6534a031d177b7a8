"""What moves one car's price, in money."""

from dataclasses import dataclass

import numpy as np

from forecourt.display.phrases import fact_in_words
from forecourt.listings.car import Car
from forecourt.listings.record import EXTRA
from forecourt.listings.units import distance_factor
from forecourt.pricing.features import DAMAGE, PANELS_UNSTATED, UNUSUAL, VERSION, PriceFeatures
from forecourt.pricing.model import PriceModel
from forecourt.pricing.naming import ENGINE

MILEAGE_STEP = 10_000
# Trees move in jumps, so slopes are measured over a span: this many years, and this many mileage steps, on
# each side of the car.
AGE_REACH = 1
MILEAGE_REACH = 2
# Smaller effects are within the model's own noise.
MIN_SHARE = 0.003
MAX_DETAILS = 6
# Details that are weighed together, and what to call them.
_DETAILS = {
    "trim": VERSION,
    "engine": ENGINE,
    "battery": ("battery_kwh",),
    **{name: (name,) for name in ("fuel", "gearbox", "body", "drive", "colour", "condition", "seller")},
    **{name: (name,) for name in ("location", "equipment")},
}


@dataclass(frozen=True)
class Effect:
    # Such as "mileage" or "gearbox".
    factor: str
    # Such as "Gearbox: automatic, against the usual for this model".
    text: str
    # Signed, in the market's currency.
    amount: float


class WhatIfs:
    """Variants of one car that each differ from it in one thing. They are estimated along with the car.

    Each effect compares two of the estimates, so the effects need not add up.
    """

    def __init__(self, model: PriceModel, car: Car, features: PriceFeatures) -> None:
        self._car, self._features, self._unit = car, features, model.reader.unit
        extras = {name.removeprefix(EXTRA): (name,) for name in model.reader.extras}
        extras |= {name.removeprefix(EXTRA): (UNUSUAL + name,) for name in model.reader.usual_answers}
        self._usual_answers = model.reader.usual_answers
        self._details = {
            factor: names
            for factor, names in (extras | _DETAILS).items()
            if any(features.stated(name)[0] for name in names)
        }
        # The car itself is the first of the rows.
        self.rows, self._mileage_steps = _variants(model, features, list(self._details.values()))

    def effects(self, log_prices: np.ndarray, fair_price: float) -> list[Effect]:
        """Turn the estimates of `rows` into effects: details, largest first, and then age and mileage."""
        if not fair_price > 0:
            return []
        own, *others, younger, older, less_driven, more_driven = log_prices
        gaps = dict(zip([*self._details, "damage"], np.array(others) - own, strict=True))
        gaps["age"] = (older - younger) / (2 * AGE_REACH)
        gaps["mileage"] = (more_driven - less_driven) / self._mileage_steps
        change = {factor: float(fair_price * np.expm1(gap)) for factor, gap in gaps.items()}

        added = [
            Effect(factor, self._describe(factor, names), -change[factor])
            for factor, names in self._details.items()
        ]
        if any(self._features.numbers[name][0] > 0 for name in ("panel_damage", "heavy_damage")):
            added.append(Effect("damage", "Damage and repairs, against an undamaged car", -change["damage"]))
        clear = [effect for effect in added if abs(effect.amount) >= MIN_SHARE * fair_price]
        return [
            *sorted(clear, key=lambda effect: -abs(effect.amount))[:MAX_DETAILS],
            Effect("age", "Each year older", change["age"]),
            Effect("mileage", f"Each {MILEAGE_STEP:,} {self._unit} more", change["mileage"]),
        ]

    def _describe(self, factor: str, names: tuple[str, ...]) -> str:
        heading = factor.replace("_", " ").capitalize()
        if (usual := self._usual_answers.get(EXTRA + factor)) is not None:
            return f"{heading}: no, against yes" if usual else f"{heading}: yes, against no"
        names = ("version",) if names == VERSION else names
        stated = {name: self._car[name] for name in names if self._car[name] is not None}
        values = [
            fact_in_words(name, value) if name in (*ENGINE, "battery_kwh") else str(value).replace("_", " ")
            for name, value in stated.items()
        ]
        if values and factor != "equipment":
            heading += f": {', '.join(values)}"
        return f"{heading}, against the usual for this model"


def _variants(
    model: PriceModel, car: PriceFeatures, details: list[tuple[str, ...]]
) -> tuple[PriceFeatures, float]:
    """Return the rows to estimate, and the distance between the last two in mileage steps.

    The rows are, in order: the car itself, the car without each detail, undamaged, younger, older, less
    driven and more driven.
    """
    variants = car[np.zeros(len(details) + 6, dtype=int)]
    for row, names in enumerate([*details, DAMAGE], start=1):
        variants.forget(names, np.array([row]))
    if car.numbers["panels_not_original"][0] < PANELS_UNSTATED or car.numbers["panel_damage"][0] > 0:
        variants.numbers["panels_not_original"][-5] = 0
    for name in ("age", "years_old"):
        variants.numbers[name][-4:-2] += [-AGE_REACH, AGE_REACH]
    step = MILEAGE_STEP * distance_factor(model.reader.unit, "km")
    mileages = np.maximum(max(car.numbers["mileage"][0], 0) + step * MILEAGE_REACH * np.array([-1, 1]), 0)
    variants.numbers["mileage"][-2:] = mileages
    return variants.with_numbers(), np.ptp(mileages) / step
