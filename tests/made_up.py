"""Small made-up markets for tests."""

import datetime as dt
from collections import Counter

import pandas as pd

from forecourt.listings import resolver
from forecourt.listings.arrays import columns_of, known_values
from forecourt.listings.car import INFERABLE, CarReader
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.features import Features
from forecourt.listings.normalise import normalised_columns
from forecourt.listings.record import DESCRIPTION, RESOLVED, typed_frame, with_all_columns
from forecourt.listings.snapshot import Kind, Snapshot

FIRST_DAY = dt.date(2026, 3, 1)


def day(number):
    return FIRST_DAY + dt.timedelta(days=number)


def car(number, **fields):
    """An advert that no other number resembles."""
    return {
        "id": f"ad{number}",
        "price": 10_000 + 10 * number,
        "currency": "EUR",
        "make": "Toyota",
        "model": "Corolla",
        "year": 2018,
        "mileage": 50_001 + 2_503 * number,
        "gearbox": "manual",
    } | fields


def cars(numbers, **fields):
    return [car(number, **fields) for number in numbers]


def shown(number, rows, kind=Kind.SEARCH, origin="https://cars.example/all", **how):
    """The snapshot of day `number`."""
    return Snapshot(day(number), "cars.example", origin, kind, with_all_columns(pd.DataFrame(rows)), **how)


def write_days(market, folder, change=lambda number, rows: rows):
    """A simulated market as a folder of dated files. `change` may spoil a day's rows."""
    folder = folder / "days"
    folder.mkdir()
    for number, snapshot in enumerate(market.snapshots()):
        rows = change(number, snapshot.listings.dropna(axis=1, how="all"))
        rows.to_csv(folder / f"{snapshot.day}.csv", index=False, float_format="%.0f")
    return folder


def read_car(stated, catalogue=None):
    """The car that a user gave with those facts, of which None is unknown."""
    known = {name: value for name, value in stated.items() if value is not None}
    [facts] = known_values(normalised_columns(Features([known]), "EUR", "km"))
    return CarReader(catalogue or Catalogue({})).read(facts)


def resolve(cars):
    """A frame of stated facts with what the ledger would infer, and with its other columns as they are."""
    stated = columns_of(with_all_columns(cars.assign(id=""))[["id", *DESCRIPTION]])
    types = {name: (DESCRIPTION | RESOLVED)[name] for name in (*INFERABLE, *RESOLVED)}
    return cars.assign(**typed_frame(resolver.resolve(stated, Counter()), types, cars.index))
