"""Which listing each sighting is. An id is believed only while it keeps naming one car."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf, isnan
from typing import NamedTuple

import pandas as pd

from forecourt.history.differences import Differences, Sighting
from forecourt.history.entry import Entry, ListedCar
from forecourt.history.lookup import Lookup
from forecourt.history.register import Register
from forecourt.history.same_car import LEAST_MILEAGE, ROUNDING, Comparison, key_of
from forecourt.history.sightings import fingerprints

# The facts that show whether an id still names the same car.
ID_FACTS = ("make", "model", "year", "mileage", "fuel", "gearbox", "colour")
# A car on offer may be driven this far between two sightings.
MOST_DRIVEN = 5_000
# Two mileages this far apart, in km or miles, are too different to be a correction.
FAR_MILEAGE_GAP = 25_000
# Namesakes are listings that share an id. If an id has more than this, a sighting is compared only with those
# of its own model and year, which keeps the work linear.
MOST_NAMESAKES = 20
# It takes at least this many ids to conclude that a whole snapshot is numbered differently.
FEWEST_TO_JUDGE = 3


class _Candidate(NamedTuple):
    """A new description, and a listing that has its id."""

    sighting: Sighting
    listing: Entry
    comparison: Comparison
    contradictions: int


def count_contradictions(comparison: Comparison) -> int:
    """Count the signs that two descriptions under one id are of different cars.

    A Golf of 2015 and a Golf of 2018 at twice its price have two. Another make counts twice, and so does a
    mileage more than FAR_MILEAGE_GAP away. An unchanged mileage takes one off the count.
    """
    contradictions = [
        comparison.differs(["make"]),
        comparison.differs(["make", "model"]),
        comparison.differs(["year"]),
        comparison.differs(["fuel", "gearbox", "colour"]),
        _cannot_have_been_driven(comparison),
        abs(comparison.driven) > FAR_MILEAGE_GAP,
        comparison.has_other_price,
    ]
    has_same_reading = comparison.driven == 0 and comparison.new.facts["mileage"] >= LEAST_MILEAGE
    return sum(contradictions) - has_same_reading


def is_other_car(comparison: Comparison) -> bool:
    """Whether two descriptions under one id are of different cars.

    Stock number 12 was a Golf at 9,000 on Monday, and is a Polo at 6,000 today: two cars. Another model or
    year takes two contradictions, itself included. Under the same name and year it takes three, since sellers
    do correct two things at once.
    """
    return count_contradictions(comparison) >= (2 if _is_other_kind(comparison) else 3)


def identify(differences: Differences, register: Register) -> Differences:
    """Give each sighting with a new description the listing that has its id, if that is still its car."""
    dearest_last = sorted(differences.sightings, key=lambda each: -inf if isnan(each.price) else each.price)
    unfamiliar = {each.digest: each for each in dearest_last if each.listing is None}
    by_id = Lookup((each.named, each) for each in unfamiliar.values()).groups
    adverts = {digest: advert for its in by_id.values() for digest, advert in _adverts(its).items()}
    candidates = _find_candidates(by_id, register)

    taken = {each.listing.number for each in differences.sightings if each.listing}
    other_numbering = _in_other_numbering(differences, candidates)
    listings: dict[int, Entry] = {}
    nearest: dict[int, Entry] = {}
    for of_id in candidates:
        pairs = {
            (adverts.get(each.sighting.digest, each.sighting.digest), each.listing.key) for each in of_id
        }
        claimed: dict[int, int] = {}
        for candidate in of_id:
            digest, listing = candidate.sighting.digest, candidate.listing
            advert = adverts.get(digest, digest)
            is_taken = listing.number in taken or digest in other_numbering
            is_its_car = _is_its_car(candidate, is_taken, is_shared=len(pairs) > 1)
            if is_its_car and claimed.setdefault(listing.number, advert) == advert:
                listings.setdefault(advert, listing)
            if not _is_other_kind(candidate.comparison):
                nearest.setdefault(advert, listing)

    def identified(sighting: Sighting) -> Sighting:
        advert = adverts.get(sighting.digest, sighting.digest)
        if sighting.digest not in adverts and advert not in listings and advert not in nearest:
            return sighting
        return sighting._replace(advert=advert, listing=listings.get(advert), nearest=nearest.get(advert))

    return replace(differences, sightings=list(map(identified, differences.sightings)))


def open_entries(unknown: Iterable[Sighting], register: Register, date: dt.date) -> dict[int, Entry]:
    """Make a new entry for each unknown advert, and return them by `Sighting.advert`.

    The second car under the id 12 gets the key 'site:12~2'.
    """
    waiting = list({each.advert: each for each in sorted(unknown, key=lambda each: each.digest)}.values())
    has_its_id = pd.Index(register["named"]).isin([each.named for each in waiting])
    namesakes = Counter(register["named"][has_its_id].tolist())
    entries: dict[int, Entry] = {}
    given: set[int] = set()
    # A key stays with its listing through a renumbering, so one that looks free may be taken.
    while waiting:
        keys = []
        for sighting in waiting:
            namesakes[sighting.named] += 1
            key, place = f"{sighting.facts['site']}:{sighting.facts['id']}", namesakes[sighting.named]
            keys.append(key if place == 1 else f"{key}~{place}")
        tries = list(zip(waiting, keys, fingerprints(keys).tolist(), strict=True))
        register.recall([number for sighting, _, number in tries if number != sighting.named])
        for sighting, key, number in tries:
            if number not in register and number not in given:
                given.add(number)
                entries[sighting.advert] = Entry(number, key, sighting.named, key, date, date, date)
        waiting = [sighting for sighting in waiting if sighting.advert not in entries]
    return entries


def _is_its_car(candidate: _Candidate, is_taken: bool, is_shared: bool) -> bool:
    """Whether the sighting shows the listing that has its id.

    Usually the id is believed unless the descriptions clash. But a resemblance may be chance in two cases,
    and then the mileage must fit too. `is_taken` means that another row matches the listing today, or that
    the snapshot is numbered differently. `is_shared` means that the id has had several cars.
    """
    comparison = candidate.comparison
    if is_taken and _has_other_reading(comparison):
        return False
    if is_taken or is_shared:
        return not (is_other_car(comparison) or _cannot_have_been_driven(comparison))
    return _is_corrected(candidate) or not is_other_car(comparison)


def _is_corrected(candidate: _Candidate) -> bool:
    """Whether the seller has only corrected the advert.

    An advert that stayed up with its name and year has been corrected, however much else changed. One that
    keeps its title or address may also correct its year, and one thing besides: 2017 and 150,000 km may
    become 2018 and 160,000 km.
    """
    comparison = candidate.comparison
    if candidate.listing.absences or comparison.differs(["make", "model"]):
        return False
    if not comparison.differs(["year"]):
        return True
    return candidate.contradictions <= 2 and comparison.agreements(["title", "url"]) > 0


def _is_other_kind(comparison: Comparison) -> bool:
    return comparison.differs(["make", "model", "year"])


def _cannot_have_been_driven(comparison: Comparison) -> bool:
    return comparison.driven <= -ROUNDING or comparison.driven > MOST_DRIVEN


def _has_other_reading(comparison: Comparison) -> bool:
    return abs(comparison.driven) >= ROUNDING


def _adverts(of_id: Sequence[Sighting]) -> dict[int, int]:
    """Group today's descriptions under one id by car, and map each digest to the first of its group."""
    if len(of_id) == 1:
        return {}

    def place(sighting: Sighting) -> tuple:
        figures = (sighting.facts.get(name, inf) for name in ("mileage", "year"))
        names = (sighting.facts.get(name, "") for name in ("make", "model"))
        return *figures, *names, sighting.digest

    # In this order the rows of one car are neighbours, so there is no need to compare every pair.
    ordered = sorted(of_id, key=place)
    adverts = {ordered[0].digest: ordered[0].digest}
    for before, sighting in pairwise(ordered):
        comparison = Comparison(before, sighting)
        begins = is_other_car(comparison) or _has_other_reading(comparison)
        adverts[sighting.digest] = sighting.digest if begins else adverts[before.digest]
    return adverts


def _find_candidates(by_id: Mapping[int, list[Sighting]], register: Register) -> list[list[_Candidate]]:
    """For each known id, pair its new descriptions with its listings, the likeliest pair first."""
    known = register.read_cars(register.numbers(pd.Index(register["named"]).isin(list(by_id))))
    by_key = sorted(known.values(), key=lambda car: car.entry.key, reverse=True)
    latest_last = sorted(by_key, key=lambda car: car.entry.last_seen)
    return [
        _candidates_of_id(by_id[named], cars)
        for named, cars in Lookup((car.entry.named, car) for car in latest_last).groups.items()
    ]


def _candidates_of_id(sightings: list[Sighting], cars: list[ListedCar]) -> list[_Candidate]:
    shared = ("model", "year") if len(cars) > MOST_NAMESAKES else ()
    namesakes = Lookup((key_of(car, shared), car) for car in cars)
    candidates = []
    for sighting in sightings:
        for car in namesakes.find(key_of(sighting, shared), MOST_NAMESAKES):
            comparison = Comparison(car, sighting)
            candidates.append(_Candidate(sighting, car.entry, comparison, count_contradictions(comparison)))

    def unlikeliness(candidate: _Candidate) -> tuple:
        gap, listing = abs(candidate.comparison.driven), candidate.listing
        latest_first = -listing.last_seen.toordinal(), listing.key
        return candidate.contradictions, inf if isnan(gap) else gap, *latest_first, candidate.sighting.digest

    return sorted(candidates, key=unlikeliness)


def _in_other_numbering(differences: Differences, candidates: Iterable[list[_Candidate]]) -> set[int]:
    """Return the digests in snapshots where most known ids show a clearly different car.

    A second dealer's stock numbers 1 to 30 clash with the first dealer's in this way. Then even a
    car that happens to look alike needs more proof.
    """
    least: dict[int, int] = {}
    for of_id in candidates:
        for candidate in of_id:
            least.setdefault(candidate.sighting.digest, candidate.contradictions)
    known = Counter({snapshot: len(rows) for snapshot, rows in differences.unchanged.items()})
    known.update(each.snapshot for each in differences.sightings if each.listing or each.digest in least)
    others = Counter(each.snapshot for each in differences.sightings if least.get(each.digest, 0) > 1)
    renumbered = {
        snapshot
        for snapshot, count in others.items()
        if count >= FEWEST_TO_JUDGE and 2 * count > known[snapshot] and not snapshot.accepted
    }
    return {each.digest for each in differences.sightings if each.snapshot in renumbered}
