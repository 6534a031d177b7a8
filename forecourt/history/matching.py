"""Which stored adverts a user's car may be, and whether one of them is surely its own."""

import datetime as dt
import math
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from forecourt.history import same_car
from forecourt.history.advert import Advert
from forecourt.history.lookup import Lookup
from forecourt.history.record import DAYS_TO_GONE, Status
from forecourt.history.same_car import FIXED_DETAILS, TELLING_DETAILS, Comparison, comparable
from forecourt.listings.car import Car, Facts
from forecourt.listings.names import name_key
from forecourt.listings.versions import badge

# Among more adverts that fit a car, it cannot be told apart, and pairing them would take quadratic time.
MOST_MATCHES = 50
_NAME_AND_YEAR = ("make", "family", "year")
_FIXED = ("site", *FIXED_DETAILS, "badge")
_DETAILS = sorted({"site", *FIXED_DETAILS, *TELLING_DETAILS})


class Likeness(IntEnum):
    # The advert is no comparable of the car, and a model that learnt from it must not value the car.
    POSSIBLE = 1
    # As for POSSIBLE, and the advert does not count as the car's rival either.
    SAME = 2


class Match(NamedTuple):
    """An advert that a car may be. A large file has many, so only these few of its columns are kept."""

    likeness: Likeness
    id: str
    key: str
    # What all the adverts for that advert's car share.
    car_key: str
    is_live: bool
    price: float | None
    last_seen: dt.date
    # Whether it is absent from a source that shows its cars every day, or has been absent for long.
    has_left: bool


class Matches(NamedTuple):
    # The likeliest first.
    possible: list[Match]
    # The advert that the car's id or address names, or else a live one that no other fits as well.
    own: Advert | None


class _Description(NamedTuple):
    """A car in the form in which it is compared."""

    # What it states, with its make, its family and any `badge`, such as the 320 of a BMW.
    facts: Facts
    price: float
    model_key: str
    # Its make, model and trim as they were written.
    label: tuple[str, ...]


class _Fit(NamedTuple):
    """How well an advert fits a car. Earlier fields count for more, and higher is better."""

    likeness: Likeness
    is_named: bool
    is_exact: bool
    is_live: bool
    has_same_price: bool
    mileage_nearness: float
    agreements: int
    price_nearness: float


class Matcher:
    """Matches cars with some stored adverts."""

    def __init__(self, adverts: Iterable[Advert]) -> None:
        # `Lookup.find` keeps the last adverts under a crowded key, so the live and recent ones go last.
        self._adverts = sorted(adverts, key=lambda one: (one.is_live, one["last_seen"], one["key"]))
        self._descriptions = [_describe(advert.described(), advert["site"]) for advert in self._adverts]
        self._places = Lookup(
            (key, place)
            for place, description in enumerate(self._descriptions)
            for key in _keys(description, is_advert=True)
        )

    def match(self, car: Car) -> Matches:
        ours = _describe(car, car["site"])
        crowds = (self._places.find(key, MOST_MATCHES) for key in _keys(ours, is_advert=False))
        ranked = []
        for place in set().union(*crowds):
            advert = self._adverts[place]
            if fit := _fit(ours, self._descriptions[place], advert.is_live):
                ranked.append((fit, advert))
        if not ranked:
            return Matches([], None)
        ranked.sort(key=lambda pair: pair[1]["key"])
        ranked.sort(key=lambda pair: (pair[0], pair[1]["last_seen"], pair[1]["car"]), reverse=True)
        best, likeliest = ranked[0]
        is_tied = any(fit == best and advert["car"] != likeliest["car"] for fit, advert in ranked)
        is_own = best.likeness == Likeness.SAME and (best.is_named or (best.is_live and not is_tied))
        possible = [_as_match(advert, fit.likeness) for fit, advert in ranked]
        return Matches(possible, likeliest if is_own else None)


def _as_match(advert: Advert, likeness: Likeness) -> Match:
    flickers = (advert["wait_days"] or 0) >= DAYS_TO_GONE
    has_left = advert["status"] == Status.GONE or not (advert.is_live or flickers)
    return Match(
        likeness,
        advert["id"],
        advert["key"],
        advert["car"],
        advert.is_live,
        advert["price"],
        advert["last_seen"],
        has_left,
    )


def _describe(car: Car, site: str | None) -> _Description:
    # Inferred details are left out: an advert's '1.2' is no evidence against its own 1,149 cc.
    number = badge(car["version"] or "")
    names = {"site": site, "make": car["make"], "family": car["family"], "badge": number.isdigit() and number}
    facts = {name: value for name, value in car.stated.items() if name not in names}
    facts |= {name: value for name, value in names.items() if value}
    label = tuple(name_key(car[name] or "") for name in ("make", "model", "trim"))
    return _Description(facts, facts.get("price", math.nan), car.model_key, label)


def _keys(car: _Description, is_advert: bool) -> list[tuple]:
    """A key for each way in which a car and an advert may fit. Only those that share one are compared."""
    facts = car.facts
    keys: list[tuple] = [(name, comparable(name, facts[name])) for name in ("id", "url") if name in facts]
    if "year" not in facts or "mileage" not in facts:
        return keys
    kind, mileage, rounded = (car.model_key, facts["year"]), facts["mileage"], round(facts["mileage"], -3)
    keys += [
        ("mileage", kind, mileage),
        ("the advert rounded it", kind, rounded if not is_advert else mileage),
        ("the user rounded it", kind, rounded if is_advert else mileage),
    ]
    if not math.isnan(car.price):
        keys += [("price", kind, car.price), ("mileage and price", kind, mileage, car.price)]
    return keys


def _fit(ours: _Description, theirs: _Description, is_live: bool) -> _Fit | None:
    """Score how well an advert fits the car, or return None if it cannot be the car."""
    is_same_model = ours.model_key == theirs.model_key
    # The market may have learnt to read a name otherwise since the advert was stored.
    if not is_same_model and ours.label == theirs.label and "family" in theirs.facts:
        ours = ours._replace(facts={**ours.facts, "family": theirs.facts["family"]})
    comparison = Comparison(theirs, ours)
    gap, ratio = abs(comparison.driven), comparison.price_ratio
    is_near = is_same_model and gap < same_car.ROUNDING and comparison.agreements(["year"]) > 0
    is_exact = is_near and comparison.has_exact_reading
    is_alike = is_near and not comparison.differs(_FIXED)
    is_named = _is_named(comparison)
    if is_named or (is_alike and _has_same_figures(comparison)):
        likeness = Likeness.SAME
    elif is_exact or comparison.agreements(["url"]) or _has_its_id(comparison):
        likeness = Likeness.POSSIBLE
    elif is_alike and (comparison.has_like_price or (gap == 0 and not comparison.differs(TELLING_DETAILS))):
        # A round mileage at another price could as well be a rival's like car.
        likeness = Likeness.POSSIBLE
    else:
        return None
    in_mileage, in_price = (0.0 if math.isnan(distance) else -distance for distance in (gap, abs(ratio - 1)))
    agreements = comparison.agreements(_DETAILS)
    return _Fit(likeness, is_named, is_exact, is_live, ratio == 1, in_mileage, agreements, in_price)


def _has_its_id(comparison: Comparison) -> bool:
    """Whether the ids match and the name or year agrees. A stock number alone may match by chance."""
    if not comparison.agreements(["id"]):
        return False
    return comparison.agreements(_NAME_AND_YEAR) > 0 and not comparison.differs(["make", "family"])


def _is_named(comparison: Comparison) -> bool:
    """Whether the car's id or address identifies this advert.

    With the same address, one of make, family and year may differ, since the seller may have corrected it.
    """
    has_its_address = comparison.agreements(["url"]) > 0
    if not (has_its_address or _has_its_id(comparison)) or comparison.differs(["site"]):
        return False
    return not comparison.differs(_NAME_AND_YEAR) or (
        has_its_address and comparison.agreements(_NAME_AND_YEAR) > 1
    )


def _has_same_figures(comparison: Comparison) -> bool:
    """Whether the mileage and the price make two like cars one.

    People write their own titles and equipment lists, so of the telling details only the location counts
    against an equal mileage.
    """
    is_elsewhere = comparison.differs(["location"])
    if comparison.price_ratio != 1:
        # An exact reading, such as 84,312, still tells the car once its price has moved or is left out.
        return comparison.has_exact_reading and not is_elsewhere and not comparison.has_other_price
    if comparison.has_exact_reading or (comparison.driven == 0 and not is_elsewhere):
        return True
    # One side has rounded the reading.
    return comparison.has_telling_details
