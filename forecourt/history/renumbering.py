"""Recognises known cars under new ids: where a site renumbers, and where a sample repeats an earlier one."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from forecourt.history.coverage import LEAST_RECURRING_SHARE, RECURRING_SHARE
from forecourt.history.differences import Differences, Sighting, is_unseen, with_like_figures
from forecourt.history.entry import Entry, ListedCar
from forecourt.history.identity import FEWEST_TO_JUDGE
from forecourt.history.lookup import Lookup
from forecourt.history.register import Register
from forecourt.history.same_car import FIXED_DETAILS, TELLING_DETAILS, Comparison, key_of
from forecourt.history.sightings import RecordedSnapshot
from forecourt.listings.snapshot import Kind

_KIND = ("site", "make", "model", "year", "mileage")
_DETAILS = ("month", "fuel", "gearbox", "colour", "trim", "title", "location")
# What a pair must share, the surest way first.
_WAYS = ([*_KIND, *_DETAILS, "price"], [*_KIND, "price"], [*_KIND, *_DETAILS], _KIND)


class _Needed(NamedTuple):
    """How many of a snapshot's unknown rows must turn out to be known cars."""

    # At their old prices, for the site to have renumbered.
    for_renumbering: float
    # At any like price, for a sample to repeat an earlier one.
    for_repeat: float


def find_renumbered(differences: Differences, register: Register) -> dict[int, Entry]:
    """The open listing that each unknown `advert` is, with its new id. All the sightings must be on offer.

    A site is renumbered when more of its cars are known by their description and price than by their id.
    A row without an id gets a new one whenever it changes, so a sample need only be mostly of known cars.
    """
    unknown = Lookup((each.snapshot, each) for each in differences.sightings if each.listing is None).groups
    identified = Lookup((each.snapshot, each) for each in differences.sightings if each.listing)
    needed = {
        snapshot: _needed(
            snapshot, len(differences.unchanged[snapshot]) + len(identified.find(snapshot)), len(its)
        )
        for snapshot, its in unknown.items()
    }
    suspect = {snapshot: its for snapshot, its in unknown.items() if len(its) >= min(needed[snapshot])}
    if not suspect:
        return {}
    last_first = sorted((each for its in suspect.values() for each in its), key=_order, reverse=True)
    new = sorted({each.advert: each for each in last_first}.values(), key=_order)
    unseen = is_unseen(register, differences.unchanged.values(), differences.sightings)
    pairs = _pair_up(with_like_figures(register, unseen, new, "mileage"), new)

    found: dict[int, Entry] = {}
    for snapshot, its in suspect.items():
        paired = [(each, pairs[each.advert]) for each in its if each.advert in pairs]
        renewed = [(sighting, car) for sighting, car in paired if _renews(sighting, car)]
        if sum(sighting.price == car.price for sighting, car in paired) < needed[snapshot].for_renumbering:
            paired = renewed if len(renewed) >= needed[snapshot].for_repeat else []
        found |= {sighting.advert: car.entry._replace(named=sighting.named) for sighting, car in paired}
    return found


def _needed(snapshot: RecordedSnapshot, known: int, unknown: int) -> _Needed:
    size = known + unknown
    of_sample = max(RECURRING_SHARE * size, FEWEST_TO_JUDGE) - known
    return _Needed(
        max(known + 1, LEAST_RECURRING_SHARE * size, FEWEST_TO_JUDGE),
        of_sample if snapshot.kind == Kind.SAMPLE else inf,
    )


def _renews(sighting: Sighting, car: ListedCar) -> bool:
    """Yesterday's pasted Golf, now 300 cheaper, is renewed. A watched listing's id can be trusted."""
    return car.entry.scope is None and not Comparison(car, sighting).differs(TELLING_DETAILS)


def _pair_up(old: Sequence[ListedCar], new: Sequence[Sighting]) -> dict[int, ListedCar]:
    """By `advert`. Twins that agree in everything are paired in any order, which changes nothing."""
    pairs: dict[int, ListedCar] = {}
    new = [sighting for sighting in new if "year" in sighting.facts or "mileage" in sighting.facts]
    for way in _WAYS if old else ():
        taken = {car.entry.number for car in pairs.values()}
        cars = Lookup((key_of(car, way), car) for car in old if car.entry.number not in taken)
        sightings = Lookup((key_of(each, way), each) for each in new if each.advert not in pairs)
        for key, twins in sightings.groups.items():
            for sighting, car in zip(twins, cars.find(key), strict=False):
                comparison = Comparison(car, sighting)
                if not comparison.differs(FIXED_DETAILS) and not comparison.has_other_price:
                    pairs[sighting.advert] = car
    return pairs


def _order(sighting: Sighting) -> tuple[int, float]:
    """One that the order of loading cannot change."""
    return sighting.digest, sighting.price if sighting.price > 0 else inf
