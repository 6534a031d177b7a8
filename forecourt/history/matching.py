"""Which stored adverts a user's car may be, and whether one of them is surely its own."""

import math
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import Any, NamedTuple

from forecourt.history import same_car
from forecourt.history.advert import Advert
from forecourt.listings.car import Car
from forecourt.listings.names import name_key
from forecourt.listings.versions import badge
from forecourt.sources.urls import address_key

# Among more adverts that fit a car, it cannot be told apart, and pairing them would take quadratic time.
MOST_MATCHES = 50
_NAME_AND_YEAR = frozenset(("make", "family", "year"))
_FIXED = frozenset((*same_car.FIXED_FIELDS, "badge"))
_TELLING = frozenset(same_car.TELLING_FIELDS)
_DETAILS = frozenset(same_car.DETAILS)


class Likeness(IntEnum):
    # The advert is no comparable of the car, and a model that learnt from it must not value the car.
    POSSIBLE = 1
    # Nor is it a rival.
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


class Matches(NamedTuple):
    # The likeliest first.
    possible: list[Match]
    # The advert that the car's id or address names, or else a live one that no other fits as well.
    own: Advert | None


class _Description(NamedTuple):
    """A car in the form in which it is compared. An unknown figure is NaN."""

    # Its id, address, name, year and details, spelt so that equal means the same. Unknown ones are left out.
    facts: dict[str, Any]
    model_key: str
    # Its make, model and trim as they were written.
    label: tuple[str, ...]
    year: float
    mileage: float
    price: float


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
        # Of a crowd under one key, the last are kept, which are the live and the recent ones.
        self._adverts = sorted(adverts, key=lambda one: (one.is_live, one["last_seen"], one["key"]))
        self._descriptions = [_describe(advert.described(), advert["site"]) for advert in self._adverts]
        self._places: dict[tuple, list[int]] = defaultdict(list)
        for place, description in enumerate(self._descriptions):
            for key in _keys(description, is_advert=True):
                self._places[key].append(place)

    def match(self, car: Car) -> Matches:
        ours = _describe(car, car["site"])
        crowds = (self._places.get(key, [])[-MOST_MATCHES:] for key in _keys(ours, is_advert=False))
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
        possible = [
            Match(fit.likeness, advert["id"], advert["key"], advert["car"], fit.is_live, advert["price"])
            for fit, advert in ranked
        ]
        return Matches(possible, likeliest if is_own else None)


def _describe(car: Car, site: str | None) -> _Description:
    # Inferred details are left out: an advert's '1.2' is no evidence against its own 1,149 cc.
    stated = {**car.stated, "site": site} if site else car.stated
    facts = {name: same_car.comparable_detail(name, stated[name]) for name in _DETAILS.intersection(stated)}
    for name, spelling in (("make", name_key), ("family", name_key), ("id", str), ("url", address_key)):
        if (text := car[name]) is not None:
            facts[name] = spelling(text)
    if "year" in stated:
        facts["year"] = stated["year"]
    if (number := badge(car["version"] or "")).isdigit():
        facts["badge"] = number
    label = tuple(name_key(car[name] or "") for name in ("make", "model", "trim"))
    figures = (stated.get(name, math.nan) for name in ("year", "mileage", "price"))
    return _Description(facts, car.model_key, label, *figures)


def _keys(car: _Description, is_advert: bool) -> list[tuple]:
    """A key for each way in which a car and an advert may fit. Only those that share one are compared."""
    keys: list[tuple] = [(name, car.facts[name]) for name in ("id", "url") if name in car.facts]
    if math.isnan(car.year) or math.isnan(car.mileage):
        return keys
    kind, rounded = (car.model_key, car.year), round(car.mileage, -3)
    keys += [
        ("mileage", kind, car.mileage),
        ("the advert rounded it", kind, rounded if not is_advert else car.mileage),
        ("the user rounded it", kind, rounded if is_advert else car.mileage),
    ]
    if not math.isnan(car.price):
        keys += [("price", kind, car.price), ("mileage and price", kind, car.mileage, car.price)]
    return keys


def _fit(ours: _Description, theirs: _Description, is_live: bool) -> _Fit | None:
    """None where the advert cannot be the car."""
    gap, ratio = abs(ours.mileage - theirs.mileage), ours.price / theirs.price
    is_near = gap < same_car.ROUNDING and ours.model_key == theirs.model_key and ours.year == theirs.year
    if not (is_near or "id" in ours.facts or "url" in ours.facts):
        return None
    agree, differ = _compare(ours, theirs)
    is_exact = is_near and gap == 0 and bool(same_car.is_exact(ours.mileage))
    is_alike = is_near and not differ & _FIXED
    is_named = _is_named(agree, differ)
    if is_named or (is_alike and _has_same_figures(gap, ratio, is_exact, agree, differ)):
        likeness = Likeness.SAME
    elif "url" in agree or _has_its_id(agree, differ) or is_exact:
        likeness = Likeness.POSSIBLE
    elif is_alike and (same_car.in_price_range(ratio) or (gap == 0 and not differ & _TELLING)):
        # A round mileage at another price could as well be a rival's like car.
        likeness = Likeness.POSSIBLE
    else:
        return None
    nearness = (0.0 if math.isnan(distance) else -distance for distance in (gap, abs(ratio - 1)))
    in_mileage, in_price = nearness
    return _Fit(
        likeness, is_named, is_exact, is_live, ratio == 1, in_mileage, len(agree & _DETAILS), in_price
    )


def _compare(ours: _Description, theirs: _Description) -> tuple[set[str], set[str]]:
    """Of the facts that both have: those that agree, and those that differ."""
    shared = ours.facts.keys() & theirs.facts.keys()
    agree = {name for name in shared if ours.facts[name] == theirs.facts[name]}
    # The market may have learnt to read a name otherwise since the advert was stored.
    if ours.label == theirs.label and "family" in theirs.facts:
        agree.add("family")
    return agree, shared - agree


def _has_its_id(agree: set[str], differ: set[str]) -> bool:
    """A dealer's stock number can be another advert's id, so an id needs the car's name or year beside it."""
    return "id" in agree and bool(agree & _NAME_AND_YEAR) and not differ & {"make", "family"}


def _is_named(agree: set[str], differ: set[str]) -> bool:
    """By its id or address. Beside an address, one of make, family and year may be a correction."""
    if "site" in differ:
        return False
    if "url" in agree and len(agree & _NAME_AND_YEAR) > 1:
        return True
    return ("url" in agree or _has_its_id(agree, differ)) and not differ & _NAME_AND_YEAR


def _has_same_figures(gap: float, ratio: float, is_exact: bool, agree: set[str], differ: set[str]) -> bool:
    """Whether the mileage and the price make two like cars one.

    People write their own titles and equipment lists, so of the telling details only the location counts
    against an equal mileage.
    """
    is_elsewhere = "location" in differ
    if ratio != 1:
        # An exact reading, such as 84,312, still tells the car once its price has moved or is left out.
        return is_exact and not is_elsewhere and (math.isnan(ratio) or bool(same_car.in_price_range(ratio)))
    if is_exact or (gap == 0 and not is_elsewhere):
        return True
    # One side has rounded the reading.
    return len(agree & _TELLING) >= same_car.TELLING_AGREEMENTS and not differ & _TELLING
