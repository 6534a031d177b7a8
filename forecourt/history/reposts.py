"""Finding the advert that a new one repeats. A wrong link hides a car, so doubt means no link."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forecourt.history.entry import ListedCar
from forecourt.history.lookup import Lookup, MileageLine
from forecourt.history.register import Register
from forecourt.history.same_car import (
    FIXED_DETAILS,
    LEAST_MILEAGE,
    ROUNDING,
    TELLING_DETAILS,
    Comparison,
    in_price_range,
    is_exact,
)
from forecourt.listings.arrays import UNSTATED, Columns, take

REPOST_DAYS = 30
# One advert that ends within so many days before its like begins is evidence in itself.
PROMPT_DAYS = 7
# The new price over the old, at most, for a seller's cut. Like cars priced by formula differ by less.
CUT = 0.995
# Cars of a kind within this distance of each other may be twins from one fleet.
TWIN_MILEAGE = 2_000
# Among more such cars nobody can be told apart, and pairing them up would take quadratic time.
CROWD = 200
_POOL_COLUMNS = ("number", "kind", "mileage", "known_price", "last_seen", "absences")


class Reposts(NamedTuple):
    # For the number of each new advert that repeats an old one, the old one's.
    links: dict[int, int]
    # Adverts that turn out to have a twin, so that earlier links from them are in doubt.
    twins: set[int]


def repost_pool(register: Register, today: dt.date, among: np.ndarray) -> Columns:
    """Just enough of those rows, and of the archive, to say which a new advert could repeat."""
    is_usable = among & (register["kind"] != UNSTATED) & (register["mileage"] >= LEAST_MILEAGE)
    pool = {name: register[name][is_usable] for name in _POOL_COLUMNS}
    if register.archive is not None:
        departed = register.archive.departed
        departed = departed[~departed["number"].isin(register["number"])]
        pool = {
            name: np.append(column, departed[name].to_numpy(column.dtype)) for name, column in pool.items()
        }
    return take(pool, pool["last_seen"] >= np.datetime64(today - dt.timedelta(days=REPOST_DAYS)))


def find_reposts(register: Register, today: dt.date, new_numbers: Sequence[int]) -> Reposts:
    """Weigh today's new adverts against those of the last REPOST_DAYS."""
    pool = repost_pool(register, today, np.ones(len(register["number"]), bool))
    if not pool["absences"].any():
        return Reposts({}, set())
    line = MileageLine(pool["kind"], pool["mileage"])
    new = np.flatnonzero(np.isin(pool["number"], new_numbers))
    new = new[line.count(new, TWIN_MILEAGE, TWIN_MILEAGE) <= CROWD]

    def read(ours: np.ndarray, theirs: np.ndarray) -> dict[int, tuple[ListedCar, list[ListedCar]]]:
        numbers = pool["number"][ours].tolist(), pool["number"][theirs].tolist()
        cars = register.read_cars({*numbers[0], *numbers[1]})
        found = Lookup((number, cars[other]) for number, other in zip(*numbers, strict=True))
        return {number: (cars[number], others) for number, others in found.groups.items()}

    # Most new adverts have no likely forerunner, so the cars around them are read only for those that do.
    ours, theirs = line.pairs(new, ROUNDING, 0)
    likely = _could_be_forerunners(take(pool, ours), take(pool, theirs), today)
    hopeful = [
        number
        for number, (car, others) in read(ours[likely], theirs[likely]).items()
        if any(_fits(other, car, today) or _is_identical(other, car) for other in others)
    ]
    around = read(*line.pairs(new[np.isin(pool["number"][new], hopeful)], TWIN_MILEAGE, TWIN_MILEAGE))

    links: dict[int, int] = {}
    twins: set[int] = set()
    for number, (car, others) in around.items():
        if forerunner := _forerunner(car, others, today):
            links[number] = forerunner.entry.number
        identical = [other.entry for other in others if _is_identical(other, car)]
        if any(entry.last_seen == today for entry in identical):
            twins.update(entry.number for entry in identical)
    claims = Counter(links.values())
    return Reposts({number: old for number, old in links.items() if claims[old] == 1}, twins)


def _could_be_forerunners(new: Columns, old: Columns, today: dt.date) -> np.ndarray:
    """For pairs from the pool. It spares reading the many that `_fits` would refuse on these figures."""
    is_prompt = old["last_seen"] >= np.datetime64(today - dt.timedelta(days=PROMPT_DAYS))
    has_like_price = in_price_range(new["known_price"] / old["known_price"].clip(min=1))
    return (old["absences"] > 0) & ((new["mileage"] == old["mileage"]) | (is_prompt & has_like_price))


def _forerunner(new: ListedCar, around: Sequence[ListedCar], today: dt.date) -> ListedCar | None:
    """A second car that fits as well as the first means twins, and we cannot tell which one came back."""
    alike = [other for other in around if _may_be_one_car(other, new)]
    rivals = [other for other in alike if Comparison(other, new).has_exact_reading] or [
        other for other in alike if not Comparison(other, new).differs(TELLING_DETAILS)
    ]
    if len({other.entry.car for other in rivals}) != 1:
        return None

    def likeness(old: ListedCar) -> tuple:
        comparison = Comparison(old, new)
        agreements = comparison.agreements(["site"]), comparison.agreements(TELLING_DETAILS)
        return *agreements, old.entry.last_seen, old.entry.number

    # All that fit are adverts of one car, and the one most like the new advert is the one that it repeats.
    return max((other for other in rivals if _fits(other, new, today)), key=likeness, default=None)


def _may_be_one_car(old: ListedCar, new: ListedCar) -> bool:
    """Only an exact reading follows a car to another site. An advert that is still there may be a copy."""
    comparison = Comparison(old, new)
    if comparison.differs(FIXED_DETAILS):
        return False
    return not comparison.differs(["site"]) or (comparison.has_exact_reading and old.entry.absences > 0)


def _fits(old: ListedCar, new: ListedCar, today: dt.date) -> bool:
    """A Golf with 84,312 km leaves, and three weeks later one with 84,312 km comes at a like price.

    With 84,000 km, or 84,500 km a few days later, its title, place or other telling details must agree too.
    """
    if not old.entry.absences or old.entry.reposted_as or not _may_be_one_car(old, new):
        return False
    comparison = Comparison(old, new)
    ratio, driven = comparison.price_ratio, comparison.driven
    if comparison.has_exact_reading:
        return not comparison.has_other_price
    is_prompt = (today - old.entry.last_seen).days <= PROMPT_DAYS
    is_near = driven == 0 or (is_prompt and 0 < driven < ROUNDING)
    # A fleet's cars often share a round reading and every detail. Then the price must be the same, or cut.
    is_unrounded = is_exact(old.facts["mileage"]) and is_exact(new.facts["mileage"])
    has_its_price = comparison.has_like_price and (is_unrounded or ratio == 1 or ratio <= CUT)
    return is_near and has_its_price and comparison.has_telling_details


def _is_identical(old: ListedCar, new: ListedCar) -> bool:
    comparison = Comparison(old, new)
    return comparison.driven == 0 and not comparison.differs(["site", *FIXED_DETAILS, *TELLING_DETAILS])
