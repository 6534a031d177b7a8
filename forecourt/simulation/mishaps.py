"""What sources do to a made-up market's snapshots. Each advert keeps its address, which tells the truth."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forecourt.dictionary import DAY, TEXT
from forecourt.listings.record import Flag
from forecourt.listings.snapshot import Snapshot

Mishap = Callable[[Sequence[Snapshot]], list[Snapshot]]


def renumbered(first: int) -> Mishap:
    """From the snapshot at this place on, every advert has another id."""
    return _each(lambda rows: rows.assign(id="R" + rows["id"].str[::-1]), first)


def rescaled(first: int, field: str, factor: float) -> Mishap:
    """Another unit, currency or tax from the snapshot at this place on."""
    return _each(lambda rows: rows.assign(**{field: (rows[field] * factor).round()}), first)


def clashing_ids(numbers: int) -> Mishap:
    """Only so many stock numbers, which cars share at the same time and one after another."""
    return _each(lambda rows: rows.assign(id="S" + (rows["id"].astype(int) % numbers).astype(TEXT)))


def lease_rows(every: int) -> Mishap:
    """One car in so many is offered on lease too, under the same id."""

    def add(rows: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([rows, _one_in(every, rows).assign(price=lambda some: some["price"] // 60)])

    return _each(add)


def at_branches(every: int, branches: int) -> Mishap:
    """One car in so many is advertised at further branches too."""

    def add(rows: pd.DataFrame) -> pd.DataFrame:
        some = _one_in(every, rows)
        copies = (some.assign(id=some["id"] + f"-{n}", location=f"Branch {n}") for n in range(branches))
        return pd.concat([rows, *copies])

    return _each(add)


def on_second_site(every: int, site: str, until: int | None = None) -> Mishap:
    """One car in so many is on another site too, which stops reporting at that place."""

    def add(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
        return [*snapshots, *map(copy, snapshots[:until])]

    def copy(snapshot: Snapshot) -> Snapshot:
        some = _one_in(every, snapshot.listings)
        return replace(snapshot, site=site, origin=site, listings=some.assign(id="X" + some["id"]))

    return add


def left_standing(days: int, sold: bool, stamped: bool) -> Mishap:
    """The rows of adverts that are no longer shown stay for so many snapshots.

    They are marked as `sold`, or every row is `stamped` with the day on which it was last seen, or both.
    """

    def keep(snapshots: Sequence[Snapshot]) -> Iterator[Snapshot]:
        past: list[pd.DataFrame] = []
        for snapshot in snapshots:
            rows = snapshot.listings
            if stamped:
                rows = rows.assign(posted=pd.Series(snapshot.day, rows.index, DAY))
            listings = pd.concat([rows, *past], ignore_index=True).drop_duplicates("id")
            past = [rows.assign(flags=pd.Series(Flag.SOLD.value, rows.index, TEXT)) if sold else rows, *past][
                :days
            ]
            yield replace(snapshot, listings=listings)

    return lambda snapshots: list(keep(snapshots))


def now_and_then(days: int) -> Mishap:
    """A snapshot only every so many days, up to the last."""
    return lambda snapshots: list(snapshots[::-days][::-1])


def flooded(count: int, discount: float, seed: int = 0) -> Mishap:
    """So many near-identical copies of the last snapshot's first advert join it, each a little different."""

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
    """The same adverts on every day."""
    return rows[rows["id"].astype(int) % every == 0].reset_index(drop=True)
