"""Faults of real sources, to apply to made-up snapshots. An advert's URL still shows which it truly is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forecourt.dictionary import DAY, TEXT
from forecourt.listings.record import Flag
from forecourt.listings.snapshot import Snapshot

Mishap = Callable[[Sequence[Snapshot]], list[Snapshot]]


def renumbered(first: int) -> Mishap:
    """Give every advert a new id, from the snapshot at index `first` onwards."""
    return _each(lambda rows: rows.assign(id="R" + rows["id"].str[::-1]), first)


def rescaled(first: int, field: str, factor: float) -> Mishap:
    """Multiply a field by `factor` from index `first` onwards, as a new unit, currency or tax would."""
    return _each(lambda rows: rows.assign(**{field: (rows[field] * factor).round()}), first)


def clashing_ids(numbers: int) -> Mishap:
    """Use only `numbers` distinct ids, so that cars share them, both at once and one after another."""
    return _each(lambda rows: rows.assign(id="S" + (rows["id"].astype(int) % numbers).astype(TEXT)))


def lease_rows(every: int) -> Mishap:
    """Add a lease offer under the same id for one car in `every`."""

    def add(rows: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([rows, _one_in(every, rows).assign(price=lambda some: some["price"] // 60)])

    return _each(add)


def at_branches(every: int, branches: int) -> Mishap:
    """Advertise one car in `every` at further branches too."""

    def add(rows: pd.DataFrame) -> pd.DataFrame:
        some = _one_in(every, rows)
        copies = (some.assign(id=some["id"] + f"-{n}", location=f"Branch {n}") for n in range(branches))
        return pd.concat([rows, *copies])

    return _each(add)


def on_second_site(every: int, site: str, until: int | None = None) -> Mishap:
    """Copy one car in `every` to a second site, which stops reporting at the index `until`."""

    def add(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
        return [*snapshots, *map(copy, snapshots[:until])]

    def copy(snapshot: Snapshot) -> Snapshot:
        some = _one_in(every, snapshot.listings)
        return replace(snapshot, site=site, origin=site, listings=some.assign(id="X" + some["id"]))

    return add


def left_standing(days: int, sold: bool, stamped: bool) -> Mishap:
    """Keep the rows of departed adverts in the next `days` snapshots.

    They are marked as `sold`, or every row is `stamped` with the day on which it was last seen, or both.
    """

    def keep(snapshots: Sequence[Snapshot]) -> Iterator[Snapshot]:
        past: list[pd.DataFrame] = []
        for snapshot in snapshots:
            rows = snapshot.listings
            if stamped:
                rows = rows.assign(posted=pd.Series(snapshot.day, rows.index, DAY))
            listings = pd.concat([rows, *past], ignore_index=True).drop_duplicates("id")
            if sold:
                rows = rows.assign(flags=pd.Series(Flag.SOLD.value, rows.index, TEXT))
            past = [rows, *past][:days]
            yield replace(snapshot, listings=listings)

    return lambda snapshots: list(keep(snapshots))


def now_and_then(days: int) -> Mishap:
    """Keep one snapshot in every `days`, counting back from the last."""
    return lambda snapshots: list(snapshots[::-days][::-1])


def flooded(count: int, discount: float, seed: int = 0) -> Mishap:
    """Add `count` near-copies of the last snapshot's first advert, priced `discount` below it."""

    def add(rows: pd.DataFrame) -> pd.DataFrame:
        random, crowd = np.random.default_rng(seed), rows.iloc[[0] * count]
        crowd = crowd.assign(
            id=[f"crowd-{number}" for number in range(count)],
            url=None,
            mileage=crowd["mileage"] + random.integers(2_000, size=count),
            price=(crowd["price"] * (1 - discount) * random.uniform(0.99, 1.01, count)).round(-1),
        )
        return pd.concat([rows, crowd.astype({"id": TEXT, "url": TEXT})])

    return _each(add, -1)


def _each(change: Callable[[pd.DataFrame], pd.DataFrame], first: int = 0) -> Mishap:
    def changed(snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, listings=change(snapshot.listings).reset_index(drop=True))

    return lambda snapshots: [*snapshots[:first], *map(changed, snapshots[first:])]


def _one_in(every: int, rows: pd.DataFrame) -> pd.DataFrame:
    """Pick one advert in `every` by its id, so that each day picks the same ones."""
    return rows[rows["id"].astype(int) % every == 0].reset_index(drop=True)
