"""Gives listings their new descriptions, and resolves the names in them."""

from collections.abc import Sequence

import numpy as np

from forecourt.history.differences import Arrivals
from forecourt.history.register import Register
from forecourt.history.rival_rows import ChosenRow
from forecourt.listings.arrays import stacked
from forecourt.listings.car import Facts
from forecourt.listings.features import Features
from forecourt.listings.resolver import resolve


def describe(register: Register, arrived: np.ndarray, arrivals: Arrivals, seen: Sequence[ChosenRow]) -> None:
    """Store the descriptions of new and changed listings, with their names resolved.

    `arrived` holds the register's rows for `arrivals`. The market's names are learnt from the open listings
    alone, since a resumed ledger may hold no others.
    """
    changed = [each for each in seen if each.has_new_description]
    if not changed and not len(arrived):
        return
    known = [entry.number for entry, _ in changed if entry.digest]
    earlier = dict(zip(known, register.stated(known), strict=True))
    stated = [_updated(earlier.get(entry.number, {}), sighting.facts) for entry, sighting in changed]
    rows = register.rows(entry.number for entry, _ in changed)
    register["digest"][rows] = [sighting.digest for _, sighting in changed]
    resolved = resolve(stacked(arrivals.descriptions, Features(stated).columns), register.open_names())
    register.describe(np.append(arrived, rows), resolved)


def _updated(earlier: Facts, newer: Facts) -> Facts:
    """Merge a new description into the earlier one.

    A red car whose advert stops giving the colour is still red. Only flags lapse.
    """
    return {name: value for name, value in earlier.items() if name != "flags"} | dict(newer)
