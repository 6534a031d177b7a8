"""Putting the snapshots of an import into a market, all at once or day by day."""

import datetime as dt
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from db.connection import reading, transaction
from db.imports import StoredImport, make_way, remember_corrections, store_import
from db.listings import count_by_status, count_exclusions
from db.markets import get_market, lock_for_writing
from db.snapshots import Fault, faults_by_day, read_findings
from forecourt.display.phrases import count
from forecourt.listings.snapshot import Snapshot
from forecourt.markets import MarketRow
from forecourt.sources.files.remembered import Corrections
from forecourt_app.answers.additions import import_snapshots, open_for_writing
from forecourt_app.answers.destinations import Destination


@dataclass(frozen=True)
class Batch:
    into: Destination
    paths: str
    # They are in the order of their days.
    snapshots: Sequence[Snapshot]
    corrections: Corrections
    # Whether they correct earlier snapshots.
    replace: bool

    @property
    def summary(self) -> str:
        first, last = self.snapshots[0].day, self.snapshots[-1].day
        rows = count(sum(len(snapshot.listings) for snapshot in self.snapshots), "row")
        return f"{rows} of {first}" if first == last else f"{rows} from {first} to {last}"


@dataclass(frozen=True)
class Import:
    """An import that is under way, or done."""

    batch: Batch
    stored: StoredImport
    # The snapshots that are yet to be stored.
    waiting: Sequence[Snapshot] = ()


@dataclass(frozen=True)
class Outcome:
    """How the market stands after an import."""

    market: MarketRow
    statuses: dict[str, int]
    exclusions: dict[str, int]
    # The partial snapshots of the import's days, and sentences on what history's checks found.
    faults: list[Fault]
    findings: list[str]


def store_batch(batch: Batch, tell: Callable[[str], None], only_the_past: bool = False) -> Import:
    """Store the snapshots and derive the history. `tell` is given a sentence on what a correction replaces.

    A replay passes `only_the_past`, to store just the days before the market's today. Those cannot be
    replayed, since the market has already left them behind. The other days wait for `store_day`.
    """
    with transaction() as connection:
        market = open_for_writing(connection, batch.into)
        if batch.replace:
            batch = _make_way(connection, market, batch, tell)
        now = [
            snapshot
            for snapshot in batch.snapshots
            if not only_the_past or (market.today and snapshot.day < market.today)
        ]
        stored = import_snapshots(connection, market, batch.paths, now, batch.corrections)
    return Import(batch, stored, batch.snapshots[len(now) :])


def store_day(begun: Import, snapshots: Iterable[Snapshot]) -> Import:
    """Add one of a replay's waiting days, and leave it for the daily flow to derive."""
    batch = begun.batch
    with transaction() as connection:
        market = lock_for_writing(connection, batch.into.name)
        stored = store_import(connection, market, batch.paths, snapshots, begun.stored.number)
        remember_corrections(connection, market, stored.number, batch.corrections)
    added, read_again = begun.stored.added + stored.added, begun.stored.read_again + stored.read_again
    return replace(begun, stored=StoredImport(stored.number, added, read_again))


def outcome_of(batch: Batch) -> Outcome:
    days: set[dt.date] = {snapshot.day for snapshot in batch.snapshots}
    with reading() as connection:
        market = get_market(connection, batch.into.name)
        by_day = faults_by_day(connection, market, since=min(days))
        return Outcome(
            market,
            count_by_status(connection, market),
            count_exclusions(connection, market),
            [fault for day, of_day in by_day.items() if day in days for fault in of_day],
            read_findings(connection, market, since=min(days)),
        )


def _make_way(
    connection: sa.Connection, market: MarketRow, batch: Batch, tell: Callable[[str], None]
) -> Batch:
    replaced = make_way(connection, market, batch.snapshots)
    earlier = {old.number: old for olds in replaced for old in olds}.values()
    named = [f"{old.origin} of {old.day}" for old in earlier]
    tell(f"Replacing {count(len(named), 'earlier snapshot')}{': ' + named[0] if len(named) == 1 else ''}.")
    # An undated correction is of the day that it corrects.
    dated = (
        replace(new, day=olds[0].day) if olds and new.date_assumed else new
        for new, olds in zip(batch.snapshots, replaced, strict=True)
    )
    return replace(batch, snapshots=sorted(dated, key=lambda snapshot: snapshot.day))
