"""Finding adverts that offer one car at the same time: at several branches, or on several sites."""

from collections import Counter
from collections.abc import Sequence
from itertools import product, starmap

import numpy as np
import pandas as pd

from forecourt.history.entry import ListedCar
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

# Among copies of one car, the highest price is at most this many times the lowest.
PRICE_SPREAD = 1.1
# A sample counts as a pasted page if its number of rows lies in this range. Fewer rows could match known
# adverts by chance.
SHORTEST_PAGE, LONGEST_PAGE = 3, 1_000
# If each row of a page has more live adverts of its model and price than this, a match could be chance.
MOST_LOOK_ALIKES = 20


def find_copies(register: Register) -> list[list[ListedCar]]:
    """Return the groups of live adverts that each offer one car."""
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
    """Pair the rows of a pasted page with the known adverts that they repeat.

    A user may paste a page once as markup and again as text, which has no ids and may lose mileages. The rows
    are matched by title and price, and no pair is returned unless most of the page matches.
    """
    if not SHORTEST_PAGE <= len(page) <= LONGEST_PAGE:
        return []
    is_like = (register["status"] == Status.LIVE.value) & np.isin(register["price"], register["price"][page])
    is_like &= pd.Index(register["family"], dtype=object).isin(register["family"][page])
    is_like[page] = False
    if not len(page) / 2 < is_like.sum() <= MOST_LOOK_ALIKES * len(page):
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
        others = theirs.find(key, MOST_LOOK_ALIKES) if None not in key else []
        by_car = Lookup((advert.entry.car, advert) for advert in [*others, *cars])
        fitting = [
            [car, by_car.find(other)[0]]
            for car in cars
            for other in dict.fromkeys(advert.entry.car for advert in others)
            if all(starmap(_may_be_read_twice, product(by_car.find(car.entry.car), by_car.find(other))))
        ]
        # An advert that fits two cars is one of a fleet.
        uses = Counter(advert.entry.number for pair in fitting for advert in pair)
        pairs += [pair for pair in fitting if all(uses[advert.entry.number] == 1 for advert in pair)]
    return pairs if 2 * len(pairs) > len(page) else []


def contradicts(copy: ListedCar, original: ListedCar) -> bool:
    """Whether two adverts disagree on the year or on a fixed detail.

    Two adverts that were taken for one car are two if one turns out to be red and the other blue.
    """
    return Comparison(original, copy).differs(["year", *FIXED_DETAILS])


def _may_be_read_twice(car: ListedCar, other: ListedCar) -> bool:
    comparison = Comparison(other, car)
    is_elsewhere = comparison.differs(["location", "url"])
    return not (is_elsewhere or contradicts(car, other) or abs(comparison.driven) >= ROUNDING)


def _are_one_car(adverts: Sequence[ListedCar]) -> bool:
    """Whether live adverts with the same model, year and mileage are all for one car.

    A Golf with 84,312 km at six branches is one car, but two at one branch are two cars of a fleet. A round
    mileage such as 84,000 is weaker evidence. Then each advert must be on a different site, and one telling
    detail, such as the town, must agree too.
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
    """Whether one site's adverts each name a different branch. One that names none could be at any."""
    return len(adverts) == 1 or len(_spellings(adverts, "location") - {None}) == len(adverts)


def _spellings(adverts: Sequence[ListedCar], name: str) -> set:
    """Return the distinct values that the adverts give for one fact, with None if any leaves it out."""
    return {comparable(name, advert.facts.get(name)) for advert in adverts}


def _outlet(advert: ListedCar) -> tuple[str, str]:
    return advert.facts["site"], site_of(advert.facts.get("url", ""))
