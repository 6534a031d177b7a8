"""Finds the stored snapshot that `import --replace` corrects, and refuses where that is in doubt."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import nan
from typing import NamedTuple

import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.history.identity import ID_FACTS, is_other_car
from forecourt.history.lookup import Lookup
from forecourt.history.same_car import Comparison, key_of
from forecourt.history.sightings import record
from forecourt.listings.arrays import known_values
from forecourt.listings.car import Facts
from forecourt.listings.snapshot import Snapshot

_MOST_NAMED_IN_ERROR = 5
_FIGURES = ["price", "year", "mileage"]
_BY_HAND = "use `forecourt remove import`, and leave --replace out. Nothing was changed."


class _Row(NamedTuple):
    facts: Facts
    price: float


@dataclass(frozen=True, eq=False)
class Earlier:
    """An imported snapshot of the correction's site, and of its day or of none."""

    number: int
    day: dt.date
    origin: str
    is_dated: bool
    import_number: int
    digest: str
    # The number of rows in its file, including any repeats.
    row_count: int
    # Its sightings: `id`, `price` and ID_FACTS.
    rows: pd.DataFrame

    @cached_property
    def cars(self) -> list[_Row]:
        return _cars(self.rows)


def earlier_readings(of_file: Sequence[Snapshot], earlier: Sequence[Earlier]) -> list[Earlier]:
    """Return the stored snapshots of this same file that an earlier release read differently."""
    digests = {snapshot.digest for snapshot in record(of_file).snapshots} if earlier else set()

    def is_read_again(old: Earlier) -> bool:
        of_day = [
            new.listings for new in of_file if new.day == old.day or new.date_assumed or not old.is_dated
        ]
        return bool(of_day) and _has_same_rows(old, pd.concat(of_day))

    readings = list(filter(is_read_again, earlier))
    if any(new.date_assumed for new in of_file):
        # A file may not have changed for days. Without a date, it is the last of those.
        readings = sorted(readings, key=lambda old: old.day)[-1:]
    return [old for old in readings if old.digest not in digests]


def _has_same_rows(old: Earlier, new: pd.DataFrame) -> bool:
    """Whether two readings could be of the same file.

    A better reader finds figures that the other left unknown, and hardly ever changes one. So for each of
    price, year and mileage, one reading must have all the values that the other has.
    """
    values = [(set(old.rows[name].dropna()), set(new[name].dropna())) for name in _FIGURES]
    figures_in_common = sum(bool(before & after) for before, after in values)
    agree = all(before <= after or after <= before for before, after in values)
    return len(new) == old.row_count and figures_in_common >= 2 and agree


def corrected(correction: Snapshot, earlier: Sequence[Earlier]) -> list[Earlier]:
    """Return the stored snapshots that the correction replaces.

    That is the one snapshot with mostly the same cars, or all the versions of one day's file. A replaced
    snapshot is lost for good, so any doubt raises an error that asks the user.
    """
    cars = _cars(correction.listings) if earlier else []
    by_id = [old for old in earlier if 2 * _same_ids(old.cars, cars) > min(len(old.cars), len(cars))]
    # A file may have no ids, or its ids may be what was corrected. Then it must match by its name and by its
    # figures.
    fitting = by_id or [
        old
        for old in earlier
        if old.origin == correction.origin
        and 2 * _same_figures(old.cars, cars) > min(len(old.cars), len(cars))
    ]
    if not correction.date_assumed:
        fitting = [old for old in fitting if old.day == correction.day] or fitting
    fitting = [old for old in fitting if old.origin == correction.origin] or fitting
    if len({old.day for old in fitting}) > 1:
        raise ForecourtError(
            f"{correction.origin} could correct any of {len(fitting)} imports ({_listed(fitting)}): "
            "say which day with --date. Nothing was changed."
        )
    if larger := [old for old in fitting if len(old.cars) > 2 * len(cars)]:
        raise ForecourtError(
            f"{correction.origin} has {len(cars):,} listings, and would replace all {len(larger[0].cars):,} "
            f"of {_listed(larger[:1])}: give the whole day corrected, or {_BY_HAND}"
        )
    namesakes = [old for old in earlier if (old.origin, old.day) == (correction.origin, correction.day)]
    are_versions = by_id and all(old.is_dated and old.origin == correction.origin for old in fitting)
    if len(fitting) > 1 and not are_versions:
        raise ForecourtError(f"{correction.origin} could correct any of {_listed(fitting)}: {_BY_HAND}")
    if namesakes and not fitting:
        raise ForecourtError(f"{correction.origin} has other cars than {_listed(namesakes)}: {_BY_HAND}")
    return fitting


def _cars(rows: pd.DataFrame) -> list[_Row]:
    """The first row with each id."""
    firsts = rows[["id", "price", *ID_FACTS]].drop_duplicates("id")
    return [_Row(facts, facts.get("price", nan)) for facts in known_values(firsts)]


def _same_ids(old: Sequence[_Row], new: Sequence[_Row]) -> int:
    by_id = Lookup((car.facts["id"], car) for car in new)
    pairs = (Comparison(car, other) for car in old for other in by_id.find(car.facts["id"]))
    return sum(not is_other_car(pair) for pair in pairs)


def _same_figures(old: Sequence[_Row], new: Sequence[_Row]) -> int:
    """Count the cars that match in two of price, year and mileage. The third may have been corrected."""
    counts = []
    for figures in combinations(_FIGURES, 2):
        shown = {key_of(car, figures) for car in new} - {(None, None)}
        counts.append(sum(key_of(car, figures) in shown for car in old))
    return max(counts)


def _listed(earlier: Sequence[Earlier]) -> str:
    newest = sorted(earlier, key=lambda old: old.day, reverse=True)
    names = [f"{old.origin} of {old.day} in import {old.import_number}" for old in newest]
    if len(names) > _MOST_NAMED_IN_ERROR:
        names = [*names[:_MOST_NAMED_IN_ERROR], "..."]
    return ", ".join(names)
