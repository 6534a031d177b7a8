"""Finding adverts that offer one car at the same time: at several branches, or on several sites."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from forecourt.history.entry import ListedCar
from forecourt.history.identity import FEWEST_TO_JUDGE, MOST_NAMESAKES
from forecourt.history.lookup import Lookup
from forecourt.history.record import Status
from forecourt.history.register import Register
from forecourt.history.same_car import (
    FIXED_DETAILS,
    LEAST_MILEAGE,
    ROUNDING,
    TELLING_DETAILS,
    Comparison,
    comparable,
    is_exact,
    key_of,
)
from forecourt.listings.arrays import UNSTATED, combine
from forecourt.sources.urls import site_of

# A car's highest price over its lowest.
PRICE_SPREAD = 1.1
# A sample of more rows is no pasted page.
LONGEST_PAGE = 1_000


def find_copies(register: Register) -> list[list[ListedCar]]:
    """Each group of live adverts that offer one car."""
    mileage, price = register["mileage"], register["price"]
    is_usable = (register["kind"] != UNSTATED) & (mileage >= LEAST_MILEAGE) & (price > 0)
    rows = np.flatnonzero(is_usable & (register["status"] == Status.LIVE.value))
    # A round reading is shared by many cars, so it needs the same price too.
    figures = mileage[rows], np.where(is_exact(mileage[rows]), 1.0, price[rows])
    keys = combine(register["kind"][rows], *(figure.view(np.uint64) for figure in figures))
    is_shared = pd.Index(keys).duplicated(keep=False)
    cars = register.read_cars(register.numbers(rows[is_shared]))
    groups = Lookup(zip(keys[is_shared].tolist(), cars.values(), strict=True)).groups.values()
    return [group for group in groups if _are_one_car(group)]


def find_repeated_page(register: Register, page: np.ndarray) -> list[list[ListedCar]]:
    """Pairs of adverts for one car, where most rows of a sample have the title and price of a known advert.

    A page that is pasted as markup and again as text does. The text has no ids, and may lose the mileages.
    """
    if not FEWEST_TO_JUDGE <= len(page) <= LONGEST_PAGE:
        return []
    is_like = (register["status"] == Status.LIVE.value) & np.isin(register["price"], register["price"][page])
    is_like &= pd.Index(register["family"], dtype=object).isin(register["family"][page])
    is_like[page] = False
    if 2 * is_like.sum() <= len(page):
        return []
    ours, theirs = (
        Lookup(
            (key_of(car, ["title", "price"]), car)
            for car in register.read_cars(register.numbers(rows)).values()
        )
        for rows in (page, is_like)
    )
    pairs = []
    for key, cars in ours.groups.items():
        others = theirs.find(key, MOST_NAMESAKES) if None not in key else []
        fitting = [[car, other] for car in cars for other in others if _may_be_read_twice(car, other)]
        # A car that fits two adverts is one of a fleet.
        uses = Counter(car.entry.number for pair in fitting for car in pair)
        pairs += [pair for pair in fitting if all(uses[car.entry.number] == 1 for car in pair)]
    return pairs if 2 * len(pairs) > len(page) else []


def contradicts(copy: ListedCar, original: ListedCar) -> bool:
    """Two adverts that were taken for one car are two if one turns out to be red and the other blue."""
    return Comparison(original, copy).differs(["year", *FIXED_DETAILS])


def _may_be_read_twice(car: ListedCar, other: ListedCar) -> bool:
    return not contradicts(car, other) and not abs(Comparison(other, car).driven) >= ROUNDING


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
