"""Putting the snapshots of an import into a market, all at once or day by day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import sqlalchemy as sa

from db.connection import reading, transaction
from db.imports import StoredImport, make_way, remember_map, store_import
from db.listings import count_by_status, count_exclusions
from db.markets import MarketRow, get_market, lock_for_writing
from db.snapshots import faults_by_day, read_findings
from forecourt.display.phrases import count
from forecourt.history.source_change import ACCEPT_COMMAND
from forecourt.listings.record import Unit
from forecourt.listings.snapshot import Snapshot
from forecourt.sources.files.folders import find_files, is_page
from forecourt.sources.page import usual_currency, usual_unit
from forecourt.sources.registry import read_saved_page
from forecourt_app.answers.additions import import_snapshots, open_for_writing
from forecourt_app.answers.destinations import Destination
from forecourt_app.messages import progress, say

FAULTS_SHOWN = 5


@dataclass(frozen=True)
class Batch:
    into: Destination
    paths: str
    # By day.
    snapshots: Sequence[Snapshot]
    mapping: Mapping[str, str]
    replace: bool

    @property
    def summary(self) -> str:
        first, last = self.snapshots[0].day, self.snapshots[-1].day
        rows = count(sum(len(snapshot.listings) for snapshot in self.snapshots), "row")
        return f"{rows} of {first}" if first == last else f"{rows} from {first} to {last}"


def stated_by_pages(paths: Sequence[Path]) -> tuple[str | None, Unit | None]:
    """The currency and unit that the first saved page names, if there is one."""
    page = next(filter(is_page, find_files(paths)), None)
    listings = read_saved_page(page).page.listings if page else ()
    return usual_currency(listings), usual_unit(listings)


def store(batch: Batch) -> None:
    with progress(f"Storing {batch.summary} and deriving the history."), transaction() as connection:
        market, batch = _prepare(connection, batch)
        stored = import_snapshots(connection, market, batch.paths, batch.snapshots, batch.mapping)
    _report(batch, stored)
    say(f"Next: forecourt retrain --market {market.name}")


def replay(batch: Batch, alerts: bool) -> None:
    from tasks.connecting import connect_to_prefect

    connect_to_prefect()
    from flows.review import review

    with transaction() as connection:
        market, batch = _prepare(connection, batch)
        # A market cannot live through a day that it has already left behind.
        past = [snapshot for snapshot in batch.snapshots if market.today and snapshot.day < market.today]
        stored = import_snapshots(connection, market, batch.paths, past, batch.mapping)
    added = stored.added
    for day, snapshots in groupby(batch.snapshots[len(past) :], key=lambda snapshot: snapshot.day):
        with progress(f"Replaying {day}."):
            with transaction() as connection:
                market = lock_for_writing(connection, market.name)
                stored = store_import(connection, market, batch.paths, snapshots, stored.number)
                remember_map(connection, market, stored.number, batch.mapping)
            added += stored.added
            review(market.name, day, alerts)
    _report(batch, StoredImport(stored.number, added))


def _prepare(connection: sa.Connection, batch: Batch) -> tuple[MarketRow, Batch]:
    market = open_for_writing(connection, batch.into)
    if not batch.replace:
        return market, batch
    replaced = make_way(connection, market, batch.snapshots)
    named = [
        f"{old.origin} of {old.day}"
        for old in {old.number: old for olds in replaced for old in olds}.values()
    ]
    say(f"Replacing {count(len(named), 'earlier snapshot')}{': ' + named[0] if len(named) == 1 else ''}.")
    # An undated correction is of the day that it corrects.
    dated = (
        replace(new, day=olds[0].day) if olds and new.date_assumed else new
        for new, olds in zip(batch.snapshots, replaced, strict=True)
    )
    return market, replace(batch, snapshots=sorted(dated, key=lambda snapshot: snapshot.day))


def _report(batch: Batch, stored: StoredImport) -> None:
    days = {snapshot.day for snapshot in batch.snapshots}
    with reading() as connection:
        market = get_market(connection, batch.into.name)
        statuses, exclusions = count_by_status(connection, market), count_exclusions(connection, market)
        by_day = faults_by_day(connection, market, since=batch.snapshots[0].day)
        findings = read_findings(connection, market, since=batch.snapshots[0].day)
    faults = [fault.sentence for day, of_day in by_day.items() if day in days for fault in of_day]
    # A changed source holds every later day too, so its first day must not drown among the rest.
    changed = [fault for fault in faults if ACCEPT_COMMAND in fault]
    shown = (changed[:1] + [fault for fault in faults if ACCEPT_COMMAND not in fault])[:FAULTS_SHOWN]
    for fault in shown:
        say(fault, "yellow")
    if more := len(faults) - len(shown):
        say(f"{more} more are partial: see `forecourt export snapshots`.", "yellow")
    for finding in findings:
        say(finding, "yellow")
    known = len(batch.snapshots) - stored.added
    added = (
        f"Import {stored.number} added {count(stored.added, 'snapshot')}"
        if stored.added
        else "Nothing is new"
    )
    say(f"{added}{f'; {known:,} had been stored before' if known else ''}.")
    held = ", ".join(f"{number:,} {status}" for status, number in statuses.items())
    total = count(sum(statuses.values()), "listing")
    say(f"Market {market.name} ({market.currency}, {market.unit}) has {total}: {held}.")
    if reasons := "; ".join(f"{reason} ({number:,})" for reason, number in exclusions.items()):
        say(f"Kept, but excluded from the models: {reasons}.")
