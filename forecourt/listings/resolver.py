"""Gives cars their family and version, and the facts that only their titles state."""

from collections import Counter
from itertools import chain

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from forecourt.listings.catalogue import Catalogue, count_names, spellings
from forecourt.listings.families import Name, read_name
from forecourt.listings.frames import Arrays, arrays_of, blanked, chosen, distinct_rows, joined_names, unknown
from forecourt.listings.names import name_key
from forecourt.listings.record import DESCRIPTION, RESOLVED
from forecourt.listings.versions import FACTS, read_version

NAMING = ["make", "model", "trim", "title"]
# The fields that may be filled.
INFERABLE = [name for name in ("make", *FACTS) if name in DESCRIPTION]


def resolve(cars: pd.DataFrame, known: Catalogue | pd.DataFrame | None = None) -> pd.DataFrame:
    """The cars with RESOLVED, and with empty fields filled from their names. What is stated always stands.

    `known` is the market's catalogue. Without one, it is learnt from the cars and any other resolved ones.
    """
    return pd.DataFrame(resolved_arrays(stated_arrays(cars), len(cars), known), cars.index)


def resolved_arrays(stated: Arrays, count: int, known: Catalogue | pd.DataFrame | None) -> Arrays:
    """As `resolve`, for what so many cars state."""
    typed = {name: _typed(stated, name, count) for name in {*NAMING, *INFERABLE}}
    codes, distinct = distinct_rows(*(typed[name] for name in NAMING))
    catalogue = known if isinstance(known, Catalogue) else _learn(distinct, np.bincount(codes), known)
    names = ["make", "family", "version", *FACTS]
    readings = np.array([_reading(catalogue.read(*row), title=row[-1]) for row in distinct], object)
    read = dict(zip(names, readings.reshape(-1, len(names)).T, strict=True))

    def found(name: str) -> ExtensionArray:
        return pd.array(read[name].tolist(), dtype=(DESCRIPTION | RESOLVED)[name]).take(codes)

    is_inferred = {name: typed[name].isna() & pd.notna(read[name])[codes] for name in INFERABLE}
    # An electric car's '4.0' is no engine.
    is_inferred["engine_cc"] &= typed["fuel"] != "electric"
    # Only a user's car can be known to the market under another make, or under none.
    makes = zip(distinct, read["make"], strict=True)
    is_other_make = np.array([name_key(row[0]) != name_key(make or "") for row, make in makes], bool)[codes]
    is_taken = is_inferred | {"make": is_inferred["make"] | is_other_make}
    filled = {
        name: chosen(rows, found(name), typed[name]) if rows.any() else typed[name]
        for name, rows in is_taken.items()
    }
    added = {name: found(name) for name in names if name not in INFERABLE}
    return stated | added | filled | {"inferred": joined_names(is_inferred.items(), count)}


def as_stated(cars: pd.DataFrame) -> pd.DataFrame:
    """Without what `resolve` added."""
    return pd.DataFrame(stated_arrays(cars), cars.index)


def stated_arrays(cars: pd.DataFrame | Arrays) -> Arrays:
    arrays = arrays_of(cars) if isinstance(cars, pd.DataFrame) else cars
    inferred = inferred_rows(arrays["inferred"]) if "inferred" in arrays else {}
    return {
        name: blanked(cells, inferred[name]) if name in inferred else cells
        for name, cells in arrays.items()
        if name not in RESOLVED
    }


def inferred_rows(marks: ExtensionArray) -> dict[str, np.ndarray]:
    """For each field that an `inferred` column names, the rows that do."""
    codes, distinct = marks.factorize()
    kinds = [names.split(", ") for names in distinct.tolist()]
    fields = dict.fromkeys(chain.from_iterable(kinds))
    return {name: np.array([*(name in kind for kind in kinds), False])[codes] for name in fields}


def _typed(stated: Arrays, name: str, count: int) -> ExtensionArray:
    if name not in stated:
        return unknown(count, DESCRIPTION[name])
    cells, kind = stated[name], DESCRIPTION[name]
    return cells if cells.dtype.name == kind else pd.Series(cells).astype(kind).array


def _learn(distinct: list[tuple[str, ...]], counts: np.ndarray, others: pd.DataFrame | None) -> Catalogue:
    named: Counter[tuple[str, ...]] = Counter() if others is None else count_names(others)
    for row, count in zip(distinct, counts.tolist(), strict=True):
        named[(*read_name(*row)[:2], row[1])] += count
    return Catalogue(spellings(named))


def _reading(name: Name, title: str) -> list[str | float | None]:
    facts = read_version(name.make, name.version).facts
    if title and not (name.version and title.endswith(name.version)):
        # Only what follows the family, since a Wagon R is no estate.
        facts = read_version(name.make, read_name(name.make, "", "", title).version).facts | facts
    return [name.make or None, name.family or None, name.version or None, *map(facts.get, FACTS)]
