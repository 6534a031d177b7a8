"""Which scope each of a day's listings was seen in, and so where the day looked."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecourt.history.coverage import (
    ROWS_TO_JUDGE_FIELDS,
    WATCHED_FIELDS,
    WHOLE_SEARCH,
    Coverage,
    Feed,
    FeedDay,
)
from forecourt.history.differences import Differences, Sighting, by_snapshot
from forecourt.history.lookup import Lookup
from forecourt.history.register import Register
from forecourt.history.rival_rows import ChosenRow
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
    # The feed's scopes that have listings today. `codes` gives each row's index in this list.
    parts: list[str]
    codes: np.ndarray


def rows_on_offer(
    register: Register, day: Day, differences: Differences, arrived: np.ndarray, sightings: Iterable[Sighting]
) -> dict[RecordedSnapshot, np.ndarray]:
    """The rows of the listings that each snapshot shows on offer: unchanged, newly `arrived`, or others."""
    new = by_snapshot(day, differences.arrivals.places, arrived)
    others = Lookup(
        (each.snapshot, each.listing.number) for each in sightings if each.listing and not each.is_ended
    )
    return {
        snapshot: np.concatenate([unchanged, new[snapshot], register.rows(others.find(snapshot))])
        for snapshot, unchanged in differences.unchanged.items()
    }


def rows_by_feed(
    register: Register, day: Day, on_offer: Mapping[RecordedSnapshot, np.ndarray]
) -> list[FeedRows]:
    """Group the day's listings by feed and scope.

    A search is one scope. In files each make and model is one, since a scraper searches by those.
    """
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
    """Sum up what one feed showed today, for `Feed.judge`.

    `ended` has the scope of each listing that is said to have left. Call this before `note_where_seen`, which
    overwrites the dates and scopes that it reads.
    """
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
    was_shown = register.is_open & (_dates_by(register["scope"], last_shown) == register["last_seen"])
    before = _count_by_part(shown.name, register["scope"][was_shown].tolist())
    again = int(was_shown[shown.rows].sum())
    known = int((register["first_seen"][shown.rows] < np.datetime64(date)).sum())
    return FeedDay(False, bool(complete), counts, shares, left, before, again, known)


def winning_snapshots(
    register: Register, day: Day, on_offer: Mapping[RecordedSnapshot, np.ndarray], seen: Sequence[ChosenRow]
) -> np.ndarray:
    """For each listing, return the index in `day.ranked` of the snapshot that counts, or -1 if unseen."""
    place_of = {snapshot: place for place, snapshot in enumerate(day.ranked)}
    places = np.full(len(register["number"]), -1)
    for snapshot in reversed(day.ranked):
        places[on_offer[snapshot]] = place_of[snapshot]
    chosen = [place_of[sighting.snapshot] for _, sighting in seen]
    places[register.rows(entry.number for entry, _ in seen)] = chosen
    return places


def note_where_seen(
    register: Register, day: Day, shown_in: np.ndarray, feed_rows: Iterable[FeedRows], coverage: Coverage
) -> None:
    """Date today's sightings, and give each listing the scope and price limits of its snapshot."""
    register["last_seen"][shown_in >= 0] = day.date
    limits = np.array([(snapshot.price_floor, snapshot.price_cap) for snapshot in day.ranked], float)
    for shown in feed_rows:
        is_of_feed = np.array([snapshot.feed == shown.name for snapshot in day.ranked])[shown_in[shown.rows]]
        rows, codes = shown.rows[is_of_feed], shown.codes[is_of_feed]
        scopes = [join_scope(shown.name, part) for part in shown.parts]
        is_watched = np.array([scope in coverage.watched for scope in scopes], bool)
        register["scope"][rows] = objects(scopes)[codes]
        register["watched"][rows] |= is_watched[codes]
        register["price_floor"][rows], register["price_cap"][rows] = limits[shown_in[rows]].T
        new = rows[register["first_seen"][rows] == np.datetime64(day.date)]
        register["absent_before"][new] = _dates_by(register["scope"][new], coverage.new_since)


def _dates_by(scopes: np.ndarray, by_scope: Mapping[str, dt.date | str | None]) -> np.ndarray:
    """Each scope's date, or NaT where it has none."""
    codes, distinct = pd.factorize(scopes)
    return np.array([*map(by_scope.get, distinct.tolist()), None], "datetime64[D]")[codes]


def _count_by_part(feed: str, scopes: Iterable[str | None]) -> dict[str, int]:
    counts = ((*split_scope(scope), count) for scope, count in Counter(scopes).items() if scope)
    return {part: count for name, part, count in counts if name == feed}
