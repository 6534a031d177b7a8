"""How a comparable differs from the car that it is shown beside."""

from collections.abc import Iterator
from textwrap import shorten

from forecourt.display.phrases import Described, count, distance, fact_in_words
from forecourt.listings.car import Car
from forecourt.listings.names import name_key
from forecourt.listings.versions import SAME_FIGURE, WORD_FACTS

# A smaller difference of mileage is not worth telling.
LEAST_DISTANCE = 1_000
_FIGURES = ("engine_cc", "power_hp", "battery_kwh")
_LONGEST_VERSION = 30


def differences(car: Car, other: Described, unit: str) -> str | None:
    """Say how `other` differs from the car, as in '1 year newer, 21,000 km more, diesel'.

    A fact that only the comparable states counts as a difference too.
    """
    return ", ".join(_differences(car, other, unit)) or None


def _differences(car: Car, other: Described, unit: str) -> Iterator[str]:
    def both_state(name: str) -> bool:
        return car[name] is not None and other.get(name) is not None

    if both_state("year") and (years := round(other["year"] - car["year"])):
        yield f"{count(abs(years), 'year')} {'newer' if years > 0 else 'older'}"
    if both_state("mileage") and abs(further := other["mileage"] - car["mileage"]) >= LEAST_DISTANCE:
        yield f"{distance(round(abs(further), -3), unit)} {'more' if further > 0 else 'less'}"
    for name in WORD_FACTS:
        if other.get(name) not in (None, "other", car[name]):
            yield fact_in_words(name, other[name])
        elif car[name] and not other.get(name):
            yield f"no {name} stated"
    for name in _FIGURES:
        theirs, own = other.get(name), car[name] or 0
        if theirs and max(theirs, own) > SAME_FIGURE * min(theirs, own):
            yield fact_in_words(name, theirs)
    if other.get("version") and name_key(other["version"]) != name_key(car["version"] or ""):
        yield shorten(other["version"], _LONGEST_VERSION, placeholder="…")
    if bool(other.get("heavy_damage")) != bool(car["heavy_damage"]):
        yield "heavy damage" if other.get("heavy_damage") else "no heavy damage"
