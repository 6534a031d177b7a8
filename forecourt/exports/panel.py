"""The `panel` table: each advert on each day."""

import datetime as dt
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from forecourt.history.record import DayRecord, Status

SHOWN = ("key", "id", "site", "car", "make", "model", "family", "year", "excluded")
NEEDED = (*SHOWN, "first_seen", "last_seen", "absent_since", "status", "watched")


def panel_days(adverts: pd.DataFrame, days: Iterable[DayRecord], since: dt.date) -> Iterator[pd.DataFrame]:
    """Yield the panel's rows for each day from `since`.

    `adverts` has the NEEDED columns, indexed by listing number. `days` must start at the market's first day,
    so that each advert's scope is known. An advert's rows end with the absence from which it did not return.
    A watched advert that is still live has rows up to the last day.
    """
    is_awaited = (adverts["status"] == Status.LIVE) & adverts["watched"]
    last = adverts[["last_seen", "absent_since"]].max(axis=1)
    # An unseen advert belongs to the scope that last showed it.
    scopes = np.full(len(adverts), None, object)
    for day in days:
        seen = day.seen.to_pandas()
        rows = adverts.index.get_indexer(pd.Index(seen["listing"]))
        seen = seen[rows >= 0].set_axis(rows[rows >= 0])
        scopes[seen.index] = seen["scope"].to_numpy(object)
        if day.date < since:
            continue
        date = pd.Timestamp(day.date)
        rows = np.flatnonzero((adverts["first_seen"] <= date) & (is_awaited | (date <= last)))
        yield (
            adverts[list(SHOWN)]
            .take(rows)
            .assign(
                date=date,
                price=seen["price"].reindex(rows).to_numpy(),
                seen=np.isin(rows, seen.index),
                covered=pd.Index(scopes[rows], dtype=object).isin(day.covered),
            )
        )
