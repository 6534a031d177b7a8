"""Gives cars their family and version, and the facts that only their titles state."""

from itertools import chain

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from forecourt.listings.arrays import objects
from forecourt.listings.catalogue import Catalogue, spellings
from forecourt.listings.families import Name, read_name
from forecourt.listings.names import name_keys
from forecourt.listings.record import DESCRIPTION, RESOLVED, TEXT
from forecourt.listings.versions import FACTS, read_version

NAMING = ["make", "model", "trim", "title"]
# The fields that may be filled.
INFERABLE = [name for name in ("make", *FACTS) if name in DESCRIPTION]


def resolve(cars: pd.DataFrame, known: Catalogue | pd.DataFrame | None = None) -> pd.DataFrame:
    """The cars with RESOLVED, and with empty fields filled from their names. What is stated always stands.

    `known` is the market's catalogue. Without one, it is learnt from the cars and any other resolved ones.
    """
    cars = as_stated(cars)
    texts = [_column(cars, name).to_numpy(object, na_value="") for name in NAMING]
    codes, distinct = pd.factorize(objects(list(zip(*texts, strict=True))))
    catalogue = known if isinstance(known, Catalogue) else _learn(distinct, np.bincount(codes), known)
    names = ["make", "family", "version", *FACTS]
    readings = np.array([_reading(catalogue.read(*row), title=row[-1]) for row in distinct], object)
    read = dict(zip(names, readings.reshape(-1, len(names)).T, strict=True))
    places = dict.fromkeys(names, codes)
    stated = {name: _column(cars, name) for name in INFERABLE}
    # An electric car's '4.0' is no engine.
    places["engine_cc"] = np.where(stated["fuel"] == "electric", -1, codes)
    found = {name: _typed(read[name], name).take(places[name], allow_fill=True) for name in names}
    is_inferred = {name: stated[name].isna() & ~found[name].isna() for name in INFERABLE}
    # Only a user's car can be known to the market under another make, or under none.
    is_other_make = name_keys(pd.Series(stated["make"])) != name_keys(pd.Series(found["make"]))
    is_taken = is_inferred | {"make": is_inferred["make"] | is_other_make.to_numpy()}
    filled = {
        name: pd.Series(stated[name]).mask(is_taken[name], found[name]).array
        for name in INFERABLE
        if is_taken[name].any()
    }
    unfilled = {
        name: stated[name] for name in INFERABLE if name not in cars or cars[name].dtype != stated[name].dtype
    }
    added = {name: found[name] for name in names if name not in INFERABLE}
    inferred = joined_names(pd.DataFrame(is_inferred, cars.index))
    return cars.assign(**added, **(unfilled | filled), inferred=inferred)


def as_stated(cars: pd.DataFrame) -> pd.DataFrame:
    """Without what `resolve` added."""
    stated = cars.drop(columns=[name for name in RESOLVED if name in cars])
    inferred = inferred_rows(cars["inferred"].array) if "inferred" in cars else {}
    for name, rows in inferred.items():
        if name in stated:
            stated[name] = stated[name].mask(rows)
    return stated


def inferred_rows(marks: ExtensionArray) -> dict[str, np.ndarray]:
    """For each field that an `inferred` column names, the rows that do."""
    codes, distinct = marks.factorize()
    kinds = [names.split(", ") for names in distinct.tolist()]
    fields = dict.fromkeys(chain.from_iterable(kinds))
    return {name: np.array([*(name in kind for kind in kinds), False])[codes] for name in fields}


def _column(cars: pd.DataFrame, name: str) -> ExtensionArray:
    return _typed(cars[name].array if name in cars else np.full(len(cars), None), name)


def _typed(cells: ExtensionArray | np.ndarray, name: str) -> ExtensionArray:
    if (kind := (DESCRIPTION | RESOLVED)[name]) == TEXT and cells.dtype == TEXT:
        return cells
    return pd.Series(cells).astype(kind).array


def joined_names(marked: pd.DataFrame) -> pd.Series:
    """For each row, the names of the columns that are marked in it."""
    marks, labels = marked.to_numpy(bool), np.array(marked.columns.tolist(), object)
    kinds, codes = np.unique(marks, axis=0, return_inverse=True)
    names = pd.array([", ".join(labels[kind]) or None for kind in kinds], dtype=TEXT)
    return pd.Series(names.take(codes.ravel()), marked.index)


def _learn(distinct: np.ndarray, counts: np.ndarray, others: pd.DataFrame | None) -> Catalogue:
    rows = [(*read_name(*row)[:2], row[1]) for row in distinct]
    named = pd.DataFrame(rows, columns=["make", "family", "model"], dtype=TEXT).assign(cars=counts)
    if others is not None:
        named = pd.concat([named, others[["make", "family", "model"]].assign(cars=1)], ignore_index=True)
    return Catalogue(spellings(named))


def _reading(name: Name, title: str) -> list[str | float | None]:
    facts = read_version(name.make, name.version).facts
    if title and not (name.version and title.endswith(name.version)):
        # Only what follows the family, since a Wagon R is no estate.
        facts = read_version(name.make, read_name(name.make, "", "", title).version).facts | facts
    return [name.make or None, name.family or None, name.version or None, *map(facts.get, FACTS)]
