"""Running an import, all at once or day by day, and saying what came of it."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from forecourt.display.phrases import count
from forecourt.listings.record import Unit
from forecourt.sources.files.folders import find_files, is_page
from forecourt.sources.page import usual_currency, usual_unit
from forecourt.sources.registry import read_saved_page
from forecourt_app.answers.importing import Batch, Import, outcome_of, store_batch, store_day
from forecourt_app.messages import progress, say

FAULTS_SHOWN = 5


def stated_by_pages(paths: Sequence[Path]) -> tuple[str | None, Unit | None]:
    """The currency and unit that the first saved page names, if there is one."""
    page = next(filter(is_page, find_files(paths)), None)
    listings = read_saved_page(page).page.listings if page else ()
    return usual_currency(listings), usual_unit(listings)


def store(batch: Batch) -> None:
    with progress(f"Storing {batch.summary} and deriving the history."):
        done = store_batch(batch, say)
    _report(done)
    say(f"Next: forecourt retrain --market {batch.into.name}")


def replay(batch: Batch, alerts: bool) -> None:
    from tasks.connecting import connect_to_prefect

    connect_to_prefect()
    from flows.review import review

    begun = store_batch(batch, say, only_the_past=True)
    for day, snapshots in groupby(begun.waiting, key=lambda snapshot: snapshot.day):
        with progress(f"Replaying {day}."):
            begun = store_day(begun, snapshots)
            review(batch.into.name, day, alerts)
    _report(begun)


def _report(done: Import) -> None:
    batch, stored, outcome = done.batch, done.stored, outcome_of(done.batch)
    market, faults, statuses = outcome.market, outcome.faults, outcome.statuses
    # After a source changes, every later day is held too. Only the first such day is shown, and it leads.
    changed = [fault for fault in faults if fault.source_changed]
    shown = (changed[:1] + [fault for fault in faults if not fault.source_changed])[:FAULTS_SHOWN]
    for fault in shown:
        say(fault.sentence, "yellow")
    if more := len(faults) - len(shown):
        say(f"{more} more are partial: see `forecourt export snapshots`.", "yellow")
    for finding in outcome.findings:
        say(finding, "yellow")
    known = len(batch.snapshots) - stored.added
    added = (
        f"Import {stored.number} added {count(stored.added, 'snapshot')}"
        if stored.added
        else "Nothing is new"
    )
    say(f"{added}{f'; {known:,} had been stored before' if known else ''}.")
    if stored.read_again:
        replaced = count(stored.read_again, "snapshot")
        say(f"These files read better now, and replace {replaced} that an earlier release stored.")
    held = ", ".join(f"{number:,} {status}" for status, number in statuses.items())
    total = count(sum(statuses.values()), "listing")
    say(f"Market {market.name} ({market.currency}, {market.unit}) has {total}: {held}.")
    if reasons := "; ".join(f"{reason} ({number:,})" for reason, number in outcome.exclusions.items()):
        say(f"Kept, but excluded from the models: {reasons}.")
