"""Which scope each of a day's listings was seen in, and so where the day looked."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecourt.history.coverage import ROWS_TO_JUDGE_FIELDS, WATCHED_FIELDS, WHOLE_SEARCH, Feed, FeedDay
from forecourt.history.register import Register
from forecourt.history.sightings import Day, RecordedSnapshot
from forecourt.listings.arrays import objects
from forecourt.listings.names import model_key
from forecourt.listings.snapshot import Completeness, Kind


def join_scope(feed: str, part: str) -> str:
    """The whole name of a scope, as a listing stores it."""
    return f"{feed}\t{part}"


def split_scope(scope: str) -> tuple[str, str]:
    feed, _, part = scope.partition("\t")
    return feed, part


class FeedRows(NamedTuple):
    """The listings that one feed showed on offer today."""

    name: str
    # Their rows in the register, each once.
    rows: np.ndarray
    # The feed's scopes that have any, and the place among those of each row's.
    parts: list[str]
    codes: np.ndarray


def rows_by_feed(
    register: Register, day: Day, on_offer: Mapping[RecordedSnapshot, np.ndarray]
) -> list[FeedRows]:
    """A search is one scope. In files each make and model is one, since a scraper searches by those."""
    found = []
    for name, snapshots in day.feeds.items():
        rows = pd.unique(np.concatenate([on_offer[snapshot] for snapshot in snapshots]))
        if snapshots[0].kind == Kind.SEARCH:
            found.append(FeedRows(name, rows, [WHOLE_SEARCH], np.zeros(len(rows), int)))
        else:
            labels = map(model_key, register["make"][rows].tolist(), register["model"][rows].tolist())
            codes, parts = pd.factorize(objects(list(labels)))
            found.append(FeedRows(name, rows, parts.tolist(), codes))
    return found


def feed_day(
    register: Register,
    date: dt.date,
    feed: Feed,
    snapshots: Sequence[RecordedSnapshot],
    shown: FeedRows,
    ended: Iterable[str | None],
) -> FeedDay:
    """`ended` has the scope of each listing that is said to have left. Call it before noting sightings."""
    complete = [snapshot for snapshot in snapshots if snapshot.status == Completeness.COMPLETE]
    total = sum(snapshot.rows for snapshot in complete)
    shares = {
        field: sum(snapshot.stated.get(field, 0) for snapshot in complete) / total
        for field in (WATCHED_FIELDS if total >= ROWS_TO_JUDGE_FIELDS else ())
    }
    counts = dict(
        zip(shown.parts, np.bincount(shown.codes, minlength=len(shown.parts)).tolist(), strict=True)
    )
    left = _count_by_part(shown.name, ended)
    if snapshots[0].kind == Kind.SEARCH:
        by_address = not complete and any(each.status == Completeness.CHECKED for each in snapshots)
        return FeedDay(True, bool(complete), counts, shares, left, by_address=by_address)
    last_shown = {
        join_scope(shown.name, part): feed.scopes[part].shown for part in counts if part in feed.scopes
    }
    was_shown = register.is_open & (dates_by(register["scope"], last_shown) == register["last_seen"])
    before = _count_by_part(shown.name, register["scope"][was_shown].tolist())
    again = int(was_shown[shown.rows].sum())
    known = int((register["first_seen"][shown.rows] < np.datetime64(date)).sum())
    return FeedDay(False, bool(complete), counts, shares, left, before, again, known)


def dates_by(scopes: np.ndarray, by_scope: Mapping[str, dt.date | str | None]) -> np.ndarray:
    """Each scope's date, or NaT where it has none."""
    codes, distinct = pd.factorize(scopes)
    return np.array([*map(by_scope.get, distinct.tolist()), None], "datetime64[D]")[codes]


def _count_by_part(feed: str, scopes: Iterable[str | None]) -> dict[str, int]:
    counts = ((*split_scope(scope), count) for scope, count in Counter(scopes).items() if scope)
    return {part: count for name, part, count in counts if name == feed}
