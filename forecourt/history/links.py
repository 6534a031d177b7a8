"""Keeps `car` the same for all the adverts of one car, whether they follow each other or stand together."""

import datetime as dt
from collections import Counter
from collections.abc import Collection, Iterable
from math import inf, isnan

import numpy as np
import pandas as pd

from forecourt.history.copies import contradicts, find_copies, find_repeated_page
from forecourt.history.entry import Entry, ListedCar
from forecourt.history.lookup import Lookup
from forecourt.history.record import Status
from forecourt.history.register import Register
from forecourt.history.reposts import find_reposts


def link_reposts(register: Register, date: dt.date) -> None:
    found = find_reposts(register, date)
    unlink(register, found.twins)
    for_writing = []
    for new, old in zip(register.read(found.links), register.read(found.links.values()), strict=True):
        for_writing += [_joined(new, old), old._replace(reposted_as=new.number)]
    register.write(for_writing)


def unlink(register: Register, numbers: Collection[int]) -> None:
    """Part these adverts from their re-posts, each of which becomes the first advert of a car."""
    linked = [entry for entry in register.read(numbers) if entry.reposted_as]
    register.write([entry._replace(reposted_as=0) for entry in linked])
    parted = [_on_its_own(repost) for repost in register.read([entry.reposted_as for entry in linked])]
    # Its own copies and later re-posts go with it.
    while parted:
        register.write(parted)
        leaders = {entry.number: entry for entry in parted}
        is_copy = register.is_open & pd.Index(register["copy_of"]).isin(leaders)
        copies = register.read(register.numbers(is_copy))
        register.write([_joined(copy, leaders[copy.copy_of]) for copy in copies])
        reposted = [entry for entry in parted if entry.reposted_as]
        parted = list(map(_joined, register.read([entry.reposted_as for entry in reposted]), reposted))


def link_copies(register: Register, samples: Iterable[np.ndarray]) -> set[int]:
    """Join the live adverts that offer one car, and return the numbers of those that were joined.

    `samples` has, for each of today's samples, the rows of its listings.
    """
    joined = _join_copies(register, find_copies(register))
    for rows in samples:
        joined |= _join_copies(register, find_repeated_page(register, np.unique(rows)))
    return joined


def part_copies(register: Register, described: Collection[int]) -> None:
    """An open copy that comes to contradict the advert beside which it stands is a car of its own."""
    is_copy = register.is_open & (register["copy_of"] != 0) & (register["reposted_as"] == 0)
    pairs = [
        (number, original)
        for number, original in zip(
            register.numbers(is_copy), register["copy_of"][is_copy].tolist(), strict=True
        )
        if number in described or original in described
    ]
    cars = register.read_cars({number for pair in pairs for number in pair})
    register.write(
        [
            _on_its_own(cars[number].entry)._replace(copy_of=0)
            for number, original in pairs
            if cars[original].entry.is_open and contradicts(cars[number], cars[original])
        ]
    )


def mark_doubles(register: Register) -> None:
    """Of a car's open adverts, the cheapest live one stands for it, and the others are doubles."""
    is_open = register.is_open
    register["is_double"][is_open] = False
    has_company = pd.Index(register["car"][is_open], dtype=object).duplicated(keep=False)
    entries = register.read(register["number"][is_open][has_company].tolist())

    without_mileage = set(register["number"][is_open & np.isnan(register["mileage"])].tolist())

    def preference(entry: Entry) -> tuple:
        price = inf if isnan(entry.price) else entry.price
        age = entry.status != Status.LIVE, -entry.last_seen.toordinal()
        return *age, price, entry.number in without_mileage, entry.first_seen, entry.key

    by_car = Lookup((entry.car, entry.number) for entry in sorted(entries, key=preference))
    doubles = [number for numbers in by_car.groups.values() for number in numbers[1:]]
    register["is_double"][register.rows(doubles)] = True


def _join_copies(register: Register, found: Iterable[list[ListedCar]]) -> set[int]:
    """Give each group's adverts one `car`, and return the numbers of those that changed."""
    groups = [[advert.entry for advert in group] for group in found]
    groups = [group for group in groups if len({entry.car for entry in group}) > 1]
    if not groups:
        return set()
    adverts_of_car = Counter(entry.car for group in groups for entry in group)
    copied_cars = set(register["car"][register.is_open & (register["copy_of"] != 0)].tolist())

    def is_alone(entry: Entry) -> bool:
        return entry.car == entry.key and adverts_of_car[entry.car] == 1 and entry.key not in copied_cars

    joined = []
    for group in groups:
        # An advert that is already linked keeps its car, since its earlier adverts may not be loaded and so
        # cannot be relabelled. Only unlinked adverts join it.
        leader, *others = sorted(group, key=lambda entry: (is_alone(entry), entry.car_first_seen, entry.key))
        joined += [
            _joined(entry, leader)._replace(copy_of=leader.number) for entry in others if is_alone(entry)
        ]
    register.write(joined)
    return {entry.number for entry in joined}


def _joined(entry: Entry, other: Entry) -> Entry:
    """The entry as an advert for the other's car."""
    return entry._replace(car=other.car, car_first_seen=other.car_first_seen)


def _on_its_own(entry: Entry) -> Entry:
    return entry._replace(car=entry.key, car_first_seen=entry.first_seen)
