"""Gives a market's adverts their family and version, and the facts that only their names state."""

from collections import Counter

import numpy as np

from forecourt.listings.arrays import Columns, distinct_rows, known_values, take
from forecourt.listings.car import INFERABLE, NAMING, Car, CarReader, Facts
from forecourt.listings.catalogue import Catalogue, spellings
from forecourt.listings.families import read_name
from forecourt.listings.features import Features
from forecourt.listings.names import model_key


def resolve(stated: Columns, others: Counter[tuple[str, ...]]) -> Columns:
    """Add each advert's `model_key`, family and version, and the facts that its name implies.

    The market's names are learnt from these adverts, which must have ids, and from `others`, which is
    `count_names` of the rest of the market.
    """
    read = {name: stated[name] for name in (*NAMING, *INFERABLE) if name in stated}
    codes, firsts = distinct_rows(np.zeros(len(stated["id"])), *read.values())
    distinct = known_values(take(read | {"id": stated["id"]}, firsts))
    names = others.copy()
    for facts, count in zip(distinct, np.bincount(codes).tolist(), strict=True):
        name = read_name(*(facts.get(part, "") for part in NAMING))
        names[name.make, name.family, facts.get("model", "")] += count
    reader = CarReader(Catalogue(spellings(names)))
    resolved = Features([_as_row(reader.read(facts)) for facts in distinct])
    return stated | {name: resolved[name][codes] for name in resolved if name != "id"}


def _as_row(car: Car) -> Facts:
    """Flatten a car into a row, whose `inferred` names the fields that were not stated.

    A row has room for one make, so the SEAT 'Cupra Formentor' becomes a Cupra with an inferred make.
    """
    inferred = {name: value for name, value in car.inferred.items() if value is not None}
    marks = ", ".join(name for name in INFERABLE if name in inferred) or None
    row = {**car.stated, **inferred, "inferred": marks}
    return row | {"model_key": model_key(row.get("make", ""), row.get("family", ""))}
