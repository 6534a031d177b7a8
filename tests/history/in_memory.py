"""A whole history from snapshots, in memory. The database runs the same ledger on what it has stored."""

from collections.abc import Iterable
from itertools import groupby

import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.history.ledger import Ledger
from forecourt.history.record import History
from forecourt.history.register import public_columns
from forecourt.history.sightings import day_of, is_evidence, record
from forecourt.listings.snapshot import Snapshot


def derive_history(snapshots: Iterable[Snapshot]) -> History:
    """The history that the snapshots give, in whatever order they come."""
    evidence = (snapshot for snapshot in snapshots if is_evidence(snapshot.status, len(snapshot.listings)))
    ordered = sorted(evidence, key=lambda snapshot: snapshot.day)
    shown = [snapshot for snapshot in ordered if len(snapshot.listings)]
    if not shown:
        raise ForecourtError("The snapshots hold no listings, so there is no history.")
    ledger = Ledger()
    for date, of_day in groupby(ordered, key=lambda snapshot: snapshot.day):
        ledger.advance(day_of(date, [record(snapshot) for snapshot in of_day]))
    today = shown[-1].day
    ledger.judge_open(today)
    currency = pd.concat([snapshot.listings["currency"].dropna().head(1) for snapshot in shown]).min()
    return History.of(today, public_columns(ledger.listings, currency), ledger.prices, ledger.looked_days)
