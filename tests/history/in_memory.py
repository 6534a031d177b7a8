"""A whole history from snapshots, in memory. The database runs the same ledger on what it has stored."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

import pandas as pd

from forecourt.dictionary import TEXT
from forecourt.errors import ForecourtError
from forecourt.history.findings import in_words
from forecourt.history.ledger import Ledger
from forecourt.history.record import HISTORY_COLUMNS, History
from forecourt.history.sightings import Day, Descriptions, is_evidence, record
from forecourt.listings.record import COLUMNS, RESOLVED, extra_columns
from forecourt.listings.snapshot import Snapshot


def days_of(snapshots: Iterable[Snapshot]) -> Iterator[Day]:
    """In order. The snapshots are numbered in that order too."""
    evidence = [snapshot for snapshot in snapshots if is_evidence(snapshot.status, len(snapshot.listings))]
    if not evidence:
        return
    evidence.sort(key=attrgetter("day"))
    recorded, descriptions = record(evidence)
    described = Descriptions(descriptions)
    for date, of_day in groupby(recorded, key=lambda snapshot: evidence[snapshot.number].day):
        yield Day(date, list(of_day), described)


def run_ledger(snapshots: Iterable[Snapshot]) -> tuple[Ledger, list[str], list[str]]:
    """The ledger after the snapshots, what its checks found, and why each held snapshot is held."""
    ledger = Ledger()
    for day in days_of(snapshots):
        ledger.advance(day)
    return ledger, in_words(ledger.findings.values()), list(ledger.held.values())


def derive_history(snapshots: Iterable[Snapshot]) -> History:
    """The history that the snapshots give, in whatever order they come."""
    snapshots = list(snapshots)
    shown = [snapshot for snapshot in snapshots if len(snapshot.listings)]
    if not shown:
        raise ForecourtError("The snapshots hold no listings, so there is no history.")
    ledger, today = run_ledger(snapshots)[0], max(snapshot.day for snapshot in shown)
    ledger.judge_open(today)
    currency = pd.concat([snapshot.listings["currency"].dropna().head(1) for snapshot in shown]).min()
    return History.of(today, public_columns(ledger.listings, currency), ledger.prices, ledger.looked_days)


def public_columns(listings: pd.DataFrame, currency: str) -> pd.DataFrame:
    """The register's rows as `History.listings` has them, without its bookkeeping."""
    extras = [name for name in extra_columns(listings) if listings[name].notna().any()]
    public = listings.assign(currency=pd.Series(currency, listings.index, TEXT))
    return public[[*COLUMNS, *RESOLVED, *extras, *HISTORY_COLUMNS]]
