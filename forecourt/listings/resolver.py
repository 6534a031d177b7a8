"""Gives cars their family and version, and the facts that only their titles state."""

import numpy as np
import pandas as pd

from forecourt.listings.catalogue import Catalogue, spellings
from forecourt.listings.families import Name, read_name
from forecourt.listings.names import name_keys
from forecourt.listings.record import DESCRIPTION, NUMBER, RESOLVED, TEXT
from forecourt.listings.versions import FACTS, read_version

NAMING = ["make", "model", "trim", "title"]
# The fields that may be filled.
INFERABLE = [name for name in ("make", *FACTS) if name in DESCRIPTION]


def resolve(cars: pd.DataFrame, known: Catalogue | pd.DataFrame | None = None) -> pd.DataFrame:
    """The cars with RESOLVED, and with empty fields filled from their names. What is stated always stands.

    `known` is the market's catalogue. Without one, it is learnt from the cars and any other resolved ones.
    """
    cars = as_stated(cars)
    texts = cars.reindex(columns=NAMING).astype(TEXT).fillna("")
    codes = texts.groupby(NAMING, sort=False).ngroup().to_numpy()
    distinct = texts.iloc[np.unique(codes, return_index=True)[1]].to_numpy(object).tolist()
    catalogue = known if isinstance(known, Catalogue) else _learn(distinct, np.bincount(codes), known)
    found = pd.DataFrame(
        [_reading(catalogue.read(*row), title=row[-1]) for row in distinct],
        columns=["make", "family", "version", *FACTS],
    )
    found = found.astype({name: (DESCRIPTION | RESOLVED)[name] for name in found})
    found = found.take(codes).set_axis(cars.index)
    stated = cars.reindex(columns=INFERABLE).astype({name: DESCRIPTION[name] for name in INFERABLE})
    # An electric car's '4.0' is no engine.
    found["engine_cc"] = found["engine_cc"].mask(stated["fuel"] == "electric").astype(NUMBER)
    is_inferred = stated.isna() & found[INFERABLE].notna()
    filled = {name: stated[name].fillna(found[name]) for name in INFERABLE}
    # Only a user's car can be known to the market under another make, or under none.
    filled["make"] = filled["make"].where(
        name_keys(filled["make"]) == name_keys(found["make"]), found["make"]
    )
    return cars.assign(**found.drop(columns=INFERABLE), **filled, inferred=joined_names(is_inferred))


def as_stated(cars: pd.DataFrame) -> pd.DataFrame:
    """Without what `resolve` added."""
    marks = cars.get("inferred", pd.Series(None, cars.index)).astype(TEXT)
    marked = {name for names in marks.dropna().unique() for name in names.split(", ") if name in cars}
    blanked = {name: cars[name].mask(marks.str.contains(name, regex=False, na=False)) for name in marked}
    return cars.assign(**blanked).drop(columns=list(RESOLVED), errors="ignore")


def joined_names(marked: pd.DataFrame) -> pd.Series:
    """For each row, the names of the columns that are marked in it."""
    kinds, codes = np.unique(marked.to_numpy(bool), axis=0, return_inverse=True)
    names = pd.array([", ".join(marked.columns[kind]) or None for kind in kinds], dtype=TEXT)
    return pd.Series(names.take(codes.ravel()), marked.index)


def _learn(distinct: list[list[str]], counts: np.ndarray, others: pd.DataFrame | None) -> Catalogue:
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
