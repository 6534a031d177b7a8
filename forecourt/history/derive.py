"""A whole history from snapshots, in memory. The database runs the same ledger on what it has stored."""

from collections.abc import Iterable
from itertools import groupby

import pandas as pd

from forecourt.errors import ForecourtError
from forecourt.history.ledger import Ledger
from forecourt.history.record import HISTORY_COLUMNS, History
from forecourt.history.sightings import day_of, is_evidence, listing_keys, record
from forecourt.listings.record import COLUMNS, TEXT, extra_columns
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


def public_columns(listings: pd.DataFrame, currency: str) -> pd.DataFrame:
    """The ledger's rows as `History.listings` has them, without its bookkeeping."""
    extras = [name for name in extra_columns(listings) if listings[name].notna().any()]
    public = listings.assign(key=listing_keys(listings), currency=pd.Series(currency, listings.index, TEXT))
    return public[[*COLUMNS, *extras, *HISTORY_COLUMNS]]
