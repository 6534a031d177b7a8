"""Gives cars their family and version, and the facts that only their titles state."""

from collections import Counter
from itertools import chain

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from forecourt.listings.catalogue import Catalogue, count_names, spellings
from forecourt.listings.families import read_name
from forecourt.listings.frames import Arrays, arrays_of, blanked, chosen, distinct_rows, joined_names, unknown
from forecourt.listings.names import name_key
from forecourt.listings.record import DESCRIPTION, RESOLVED
from forecourt.listings.versions import FACTS, read_version
from forecourt.listings.vocabulary import read_make

NAMING = ["make", "model", "trim", "title"]
# The fields that may be filled.
INFERABLE = [name for name in ("make", *FACTS) if name in DESCRIPTION]


def implied_facts(
    catalogue: Catalogue, make: str, model: str, trim: str, title: str, fuel: str
) -> dict[str, str | float]:
    """All that a name tells: the make, the family, the version and any details. Empty text is unknown.

    The model 'Golf 2.0 TDI' gives Volkswagen, Golf, the version '2.0 TDI', diesel and 2,000 cc.
    """
    name = catalogue.read(make, model, trim, title)
    details = read_version(name.make, name.version).facts
    if title and not (name.version and title.endswith(name.version)):
        # Only what follows the family, since a Wagon R is no estate.
        details = read_version(name.make, read_name(name.make, "", "", title).version).facts | details
    implied = {"make": name.make, "family": name.family, "version": name.version, **details}
    if fuel == "electric":
        # An electric car's '4.0' is no engine.
        implied.pop("engine_cc", None)
    return {fact: value for fact, value in implied.items() if value}


def resolve(cars: pd.DataFrame) -> pd.DataFrame:
    """The cars with RESOLVED, and with empty fields filled from their names. Stated details always stand."""
    return pd.DataFrame(resolved_arrays(stated_arrays(cars), len(cars), None), cars.index)


def resolved_arrays(stated: Arrays, count: int, others: pd.DataFrame | None) -> Arrays:
    """As `resolve`, for so many cars. The market's names are learnt from them and any resolved others."""
    typed = {name: _typed(stated, name, count) for name in {*NAMING, *INFERABLE}}
    codes, distinct = distinct_rows(*(typed[name] for name in (*NAMING, "fuel")))
    catalogue = _learn(distinct, np.bincount(codes), others)
    implied = [implied_facts(catalogue, *row) for row in distinct]

    def found(name: str) -> ExtensionArray:
        return pd.array([facts.get(name) for facts in implied], (DESCRIPTION | RESOLVED)[name]).take(codes)

    is_inferred = {
        name: typed[name].isna() & np.array([name in facts for facts in implied], bool)[codes]
        for name in INFERABLE
    }
    # A SEAT "Cupra Formentor" is a Cupra.
    is_sub_brand = [
        bool(make and "make" in facts and name_key(facts["make"]) != name_key(read_make(make) or make))
        for (make, *_), facts in zip(distinct, implied, strict=True)
    ]
    is_inferred["make"] |= np.array(is_sub_brand, bool)[codes]
    filled = {
        name: chosen(rows, found(name), typed[name]) if rows.any() else typed[name]
        for name, rows in is_inferred.items()
    }
    added = {name: found(name) for name in ("family", "version", "battery_kwh")}
    return stated | added | filled | {"inferred": joined_names(is_inferred.items(), count)}


def stated_arrays(cars: pd.DataFrame | Arrays) -> Arrays:
    arrays = arrays_of(cars) if isinstance(cars, pd.DataFrame) else cars
    inferred = _inferred_rows(arrays["inferred"]) if "inferred" in arrays else {}
    return {
        name: blanked(cells, inferred[name]) if name in inferred else cells
        for name, cells in arrays.items()
        if name not in RESOLVED
    }


def _inferred_rows(marks: ExtensionArray) -> dict[str, np.ndarray]:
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
        named[(*read_name(*row[: len(NAMING)])[:2], row[1])] += count
    return Catalogue(spellings(named))
