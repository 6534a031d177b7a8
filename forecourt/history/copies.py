"""Finding adverts that offer one car at the same time: at several branches, or on several sites."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from forecourt.history.entry import ListedCar
from forecourt.history.lookup import Lookup
from forecourt.history.record import Status
from forecourt.history.register import Register
from forecourt.history.same_car import (
    FIXED_DETAILS,
    LEAST_MILEAGE,
    TELLING_DETAILS,
    Comparison,
    comparable,
    is_exact,
)
from forecourt.listings.arrays import UNSTATED, combine
from forecourt.sources.urls import site_of

# A car's highest price over its lowest.
PRICE_SPREAD = 1.1


def find_copies(register: Register) -> list[list[ListedCar]]:
    """Each group of live adverts that offer one car, and are not yet known to."""
    mileage, price = register["mileage"], register["price"]
    is_usable = (register["kind"] != UNSTATED) & (mileage >= LEAST_MILEAGE) & (price > 0)
    rows = np.flatnonzero(is_usable & (register["status"] == Status.LIVE.value))
    # A round reading is shared by many cars, so it needs the same price too.
    figures = mileage[rows], np.where(is_exact(mileage[rows]), 1.0, price[rows])
    keys = combine(register["kind"][rows], *(figure.view(np.uint64) for figure in figures))
    is_shared = pd.Index(keys).duplicated(keep=False)
    cars = register.read_cars(register.numbers(rows[is_shared]))
    groups = Lookup(zip(keys[is_shared].tolist(), cars.values(), strict=True)).groups.values()
    return [group for group in groups if len({car.entry.car for car in group}) > 1 and _are_one_car(group)]


def contradicts(copy: ListedCar, original: ListedCar) -> bool:
    """Two adverts that were taken for one car are two if one turns out to be red and the other blue."""
    return Comparison(original, copy).differs(["year", *FIXED_DETAILS])


def _are_one_car(adverts: Sequence[ListedCar]) -> bool:
    """A Golf with 84,312 km at six branches is one car. Two at one branch are two cars of a fleet.

    With a round reading, each advert must be on a site of its own, and some telling detail must agree.
    """
    if any(len(_spellings(adverts, name) - {None}) > 1 for name in FIXED_DETAILS):
        return False
    prices = [advert.entry.price for advert in adverts]
    outlets = Lookup((_outlet(advert), advert) for advert in adverts).groups.values()
    if max(prices) > PRICE_SPREAD * min(prices) or not all(map(_are_at_other_branches, outlets)):
        return False
    if is_exact(adverts[0].facts["mileage"]):
        return True
    is_told = any(
        len(said := _spellings(adverts, name)) == 1 and None not in said for name in TELLING_DETAILS
    )
    return is_told and len(outlets) == len(adverts) and len(_spellings(adverts, "location") - {None}) <= 1


def _are_at_other_branches(adverts: Sequence[ListedCar]) -> bool:
    """An advert that names no branch may be at any of them."""
    return len(adverts) == 1 or len(_spellings(adverts, "location") - {None}) == len(adverts)


def _spellings(adverts: Sequence[ListedCar], name: str) -> set:
    """What they say of one fact, with None if any leaves it out."""
    return {comparable(name, advert.facts.get(name)) for advert in adverts}


def _outlet(advert: ListedCar) -> tuple[str, str]:
    return advert.facts["site"], site_of(advert.facts.get("url", ""))
