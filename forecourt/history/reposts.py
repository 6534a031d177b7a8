"""Finding the advert that a new one repeats. A wrong link hides a car, so doubt means no link."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from forecourt.history.entry import Entry, ListedCar
from forecourt.history.lookup import Lookup, MileageLine
from forecourt.history.register import Register
from forecourt.history.same_car import (
    FIXED_DETAILS,
    LEAST_MILEAGE,
    ROUNDING,
    TELLING_DETAILS,
    Comparison,
    surely_differ,
)
from forecourt.listings.arrays import UNSTATED, Columns, take

# A new advert is compared with those that were seen within this many days.
REPOST_DAYS = 30
# A re-post within this many days may show a slightly higher mileage. A later one must show the same.
PROMPT_DAYS = 7
# A price counts as cut if it is at most this share of the old one. Similar cars that a dealer prices by
# formula differ by less.
MAX_CUT_RATIO = 0.995
# Cars of a kind within this distance of each other may be twins from one fleet.
TWIN_MILEAGE = 2_000
# Among more such cars nobody can be told apart, and pairing them up would take quadratic time.
MAX_TWINS = 200
_POOL_COLUMNS = ("number", "kind", "mileage", "details", "last_seen")


class Reposts(NamedTuple):
    # For the number of each new advert that repeats an old one, the old one's.
    links: dict[int, int]
    # Adverts that turn out to have a twin, so that earlier links from them are in doubt.
    twins: set[int]


def repost_pool(register: Register, today: dt.date, among: np.ndarray) -> Columns:
    """Return the recent listings that a new advert could repeat, from the rows `among` and the archive."""
    is_usable = among & (register["kind"] != UNSTATED) & (register["mileage"] >= LEAST_MILEAGE)
    pool = {name: register[name][is_usable] for name in _POOL_COLUMNS}
    if register.archive is not None:
        departed = register.archive.departed
        departed = departed[~departed["number"].isin(register["number"])]
        pool = {
            name: np.append(column, departed[name].to_numpy(column.dtype)) for name, column in pool.items()
        }
    return take(pool, pool["last_seen"] >= np.datetime64(today - dt.timedelta(days=REPOST_DAYS)))


def find_reposts(register: Register, today: dt.date) -> Reposts:
    """Weigh today's new adverts against those of the last REPOST_DAYS."""
    pool = repost_pool(register, today, np.ones(len(register["number"]), bool))
    new_numbers = register["number"][register["first_seen"] == np.datetime64(today)]
    if not len(new_numbers) or (pool["last_seen"] == np.datetime64(today)).all():
        return Reposts({}, set())
    ours, theirs = _pairs_worth_reading(pool, new_numbers, today)
    cars = register.read_cars({*ours, *theirs})
    around = Lookup((number, cars[other]) for number, other in zip(ours, theirs, strict=True))

    links: dict[int, int] = {}
    twins: set[int] = set()
    for number, others in around.groups.items():
        car = cars[number]
        if forerunner := _forerunner(car, others, today):
            links[number] = forerunner.entry.number
        identical = [other.entry for other in others if _is_identical(other, car)]
        if any(entry.last_seen == today for entry in identical):
            twins.update(entry.number for entry in identical if _is_in_doubt(entry, car, register))
    claims = Counter(links.values())
    return Reposts({number: old for number, old in links.items() if claims[old] == 1}, twins)


def _pairs_worth_reading(
    pool: Columns, new_numbers: np.ndarray, today: dt.date
) -> tuple[list[int], list[int]]:
    """Pair new adverts with their possible twins, and return the two lists of listing numbers.

    A new advert is left out unless one of its twins is unseen today and has a mileage that a re-post allows.
    """
    line = MileageLine(pool["kind"], pool["mileage"])
    new = np.flatnonzero(np.isin(pool["number"], new_numbers))
    ours, theirs = line.pairs(new[line.count(new, TWIN_MILEAGE) <= MAX_TWINS], TWIN_MILEAGE)
    driven = pool["mileage"][ours] - pool["mileage"][theirs]
    is_alike = (driven == 0) | ~surely_differ(pool["details"][ours], pool["details"][theirs])
    ours, theirs, driven = ours[is_alike], theirs[is_alike], driven[is_alike]
    is_prompt = pool["last_seen"][theirs] >= np.datetime64(today - dt.timedelta(days=PROMPT_DAYS))
    could_repeat = (pool["last_seen"][theirs] < np.datetime64(today)) & _is_near(driven, is_prompt)
    is_kept = np.isin(ours, ours[could_repeat])
    return pool["number"][ours[is_kept]].tolist(), pool["number"][theirs[is_kept]].tolist()


def _is_near(driven: Any, is_prompt: Any) -> Any:
    """A car may have been driven a little between its adverts, but then the second follows promptly."""
    return (driven == 0) | (is_prompt & (driven > 0) & (driven < ROUNDING))


def _forerunner(new: ListedCar, around: Sequence[ListedCar], today: dt.date) -> ListedCar | None:
    """Return the one earlier advert that the new one re-posts, or None.

    If two cars fit equally well, they are twins and we cannot tell which came back. Only the price tells
    twins apart: of three similar Golfs, the one at 17,450 is the one that came back at 17,450.
    """
    alike = [other for other in around if _may_be_one_car(other, new)]
    rivals = [other for other in alike if Comparison(other, new).has_exact_reading] or [
        other for other in alike if not Comparison(other, new).differs(TELLING_DETAILS)
    ]
    at_its_price = [other for other in rivals if other.price == new.price]
    cars = {other.entry.car for other in at_its_price or rivals}
    if len(cars) != 1:
        return None

    def likeness(old: ListedCar) -> tuple:
        comparison = Comparison(old, new)
        agreements = comparison.agreements(["site"]), comparison.agreements(TELLING_DETAILS)
        return *agreements, old.entry.last_seen, old.entry.number

    # All that fit are adverts of one car, and the one most like the new advert is the one that it repeats.
    fitting = (other for other in rivals if other.entry.car in cars and _fits(other, new, today))
    return max(fitting, key=likeness, default=None)


def _may_be_one_car(old: ListedCar, new: ListedCar) -> bool:
    """Whether nothing rules out that the two adverts are for one car.

    Across sites, that takes an exact mileage, and the old advert must be absent. If it is still there, the
    new one may be a copy and not a re-post.
    """
    comparison = Comparison(old, new)
    if comparison.differs(FIXED_DETAILS) and not _is_same_offer(comparison):
        return False
    return not comparison.differs(["site"]) or (comparison.has_exact_reading and old.entry.absences > 0)


def _is_same_offer(comparison: Comparison) -> bool:
    """The same title, 12,000 km and 44,970 make one car, even if its petrol has become a mild hybrid."""
    has_same_figures = comparison.driven == 0 and comparison.price_ratio == 1
    return (
        has_same_figures and comparison.agreements(["title"]) > 0 and not comparison.differs(TELLING_DETAILS)
    )


def _has_left(old: Entry, new: Entry) -> bool:
    """Whether the old advert is absent, or its scope has shown the new one in its place.

    Even a partial snapshot will do, because the link is undone if the old advert comes back.
    """
    is_replaced = old.scope is not None and old.scope == new.scope and old.last_seen < new.first_seen
    return old.absences > 0 or is_replaced


def _fits(old: ListedCar, new: ListedCar, today: dt.date) -> bool:
    """Whether the new advert is a re-post of the old one.

    A Golf with 84,312 km leaves, and three weeks later one with 84,312 km comes at a similar price. That is
    enough. With a round 84,000 km, or with 84,500 km a few days later, two telling details such as the title
    and the town must agree too, and the price must be the same or cut.
    """
    if not _has_left(old.entry, new.entry) or old.entry.reposted_as or not _may_be_one_car(old, new):
        return False
    comparison = Comparison(old, new)
    ratio, driven = comparison.price_ratio, comparison.driven
    if comparison.has_exact_reading:
        return not comparison.has_other_price
    is_prompt = (today - old.entry.last_seen).days <= PROMPT_DAYS
    # A fleet's next car has every detail of the last, but seldom its price, or its price cut.
    has_its_price = ratio == 1 or (comparison.has_like_price and ratio <= MAX_CUT_RATIO)
    return _is_near(driven, is_prompt) and has_its_price and comparison.has_telling_details


def _is_identical(old: ListedCar, new: ListedCar) -> bool:
    comparison = Comparison(old, new)
    return comparison.driven == 0 and not comparison.differs(["site", *FIXED_DETAILS, *TELLING_DETAILS])


def _is_in_doubt(old: Entry, twin: ListedCar, register: Register) -> bool:
    """Whether a new twin puts this advert's link in doubt. It does not if the price tells them apart."""
    if not old.reposted_as:
        return False
    [repost] = register.read([old.reposted_as])
    return repost.first_price != old.known_price or twin.price == old.known_price
