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
# The sets of facts by which an unknown row is paired with an old listing. They are tried in this order,
# strictest first.
_MATCH_ON = ([*_KIND, *_DETAILS, "price"], [*_KIND, "price"], [*_KIND, *_DETAILS], _KIND)


class _Needed(NamedTuple):
    """How many of a snapshot's unknown rows must turn out to be known cars."""

    # This many at their old prices show that the site has renumbered.
    for_renumbering: float
    # This many at a similar price show that a sample repeats an earlier one.
    for_repeat: float


def find_renumbered(differences: Differences, register: Register) -> dict[int, Entry]:
    """Find the open listings that unknown adverts really are, and give them their new ids.

    The result is keyed by `Sighting.advert`. All the sightings must be on offer.

    A site has renumbered when more of its cars are known by their description and price than by their id. A
    row without an id gets a new one whenever it changes, so for a sample it is enough that half of its cars
    are known.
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
    """Whether a sample's row repeats an earlier sample's car, such as a pasted Golf that is now cheaper.

    A listing from a search or file never qualifies, because its id can be trusted.
    """
    return car.entry.scope is None and not Comparison(car, sighting).differs(TELLING_DETAILS)


def _pair_up(old: Sequence[ListedCar], new: Sequence[Sighting]) -> dict[int, ListedCar]:
    """Pair sightings with old listings, keyed by `Sighting.advert`. Identical twins pair in any order."""
    pairs: dict[int, ListedCar] = {}
    new = [sighting for sighting in new if "year" in sighting.facts or "mileage" in sighting.facts]
    for way in _MATCH_ON if old else ():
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
    """Return a sort key that does not depend on the order of loading."""
    return sighting.digest, sighting.price if sighting.price > 0 else inf
