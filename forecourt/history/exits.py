"""Where a day's snapshots looked, and what follows for the listings that they did not show."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from forecourt.dictionary import DAY
from forecourt.history.coverage import (
    ROWS_TO_JUDGE_FIELDS,
    WATCHED_FIELDS,
    WHOLE_SEARCH,
    Coverage,
    Feed,
    Showing,
)
from forecourt.history.record import ABSENCES_TO_GONE, DAYS_TO_GONE, FRESH_DAYS, Status
from forecourt.history.register import Register
from forecourt.history.sightings import Look
from forecourt.listings.snapshot import Completeness, Kind

# A listing that leaves within this share of a search's price limit may only have crossed it.
NEAR_LIMIT = 0.05
# After this long without a sighting or a look, we no longer wait for news of a listing.
LAPSE_DAYS = 90

NARROWED = "the search or file stopped covering it"
LEFT_NEAR_LIMIT = "it left near the search's price limit"
LAPSED = f"not checked for {LAPSE_DAYS} days"


def showing_of(
    register: Register, name: str, feed: Feed, looks: list[Look], shown: pd.DataFrame, ended: np.ndarray
) -> Showing:
    """`shown` has each `row` that the feed showed and its `scope`. `ended` are rows said to have left."""
    track, prefix = register.track, name + "\t"
    complete = [look for look in looks if look.status == Completeness.COMPLETE]
    total = sum(look.rows for look in complete)
    shares = {
        field: sum(look.stated.get(field, 0) for look in complete) / total
        for field in (WATCHED_FIELDS if total >= ROWS_TO_JUDGE_FIELDS else ())
    }
    counts, left = _counts(shown["scope"].to_numpy(), prefix), _counts(track["scope"][ended], prefix)
    if looks[0].kind == Kind.SEARCH:
        by_address = not complete and any(look.status == Completeness.CHECKED for look in looks)
        return Showing(True, bool(complete), {WHOLE_SEARCH: 0} | counts, shares, left, by_address=by_address)
    last_shown = {prefix + scope: feed.scopes[scope].shown for scope in counts if scope in feed.scopes}
    was_shown = register.is_open & (dates_by(track["scope"], last_shown) == track["last_seen"])
    before, again = _counts(track["scope"][was_shown], prefix), int(was_shown[shown["row"].unique()].sum())
    known = int((~np.isnat(track["first_seen"][shown["row"].unique()])).sum())
    return Showing(False, bool(complete), counts, shares, left, before, again, known)


def note_returns(register: Register, feeds: Mapping[str, Feed], rows: np.ndarray) -> None:
    """Count the absences that these sightings end. Call it before the feeds have judged the day."""
    track = register.track
    back = rows[track["missed_at"][rows] > 0]
    for scope, missed_at in zip(track["scope"][back], track["missed_at"][back].tolist(), strict=True):
        name, _, part = scope.partition("\t")
        feeds[name].flicker.note_return(part, feeds[name].scopes[part].looks - missed_at + 1)


def note_stated_exits(register: Register, rows: np.ndarray, date: dt.date) -> None:
    track = register.track
    track["status"][rows] = Status.GONE.value
    track["absences"][rows] += 1
    track["absent_since"][rows[np.isnat(track["absent_since"][rows])]] = np.datetime64(date, "s")
    register.blank(rows, "censored")


def note_absences(
    register: Register, feeds: Mapping[str, Feed], date: dt.date, coverage: Coverage, excused: np.ndarray
) -> Counter[str]:
    """Returns how many of each feed's listings have left the stock because it has fallen silent.

    The `excused` rows are in a snapshot that is held, so they are neither seen nor absent.
    """
    track, today, is_open = register.track, np.datetime64(date, "s"), register.is_open
    days_unseen = (today - track["last_seen"]) / np.timedelta64(1, "D")
    unseen = is_open & (days_unseen > 0)
    codes, scopes = pd.factorize(pd.Series(track["scope"], dtype=object).where(is_open).to_numpy())
    unshown = unseen.copy()
    unshown[excused] = False
    absent = unshown & np.append(pd.Index(scopes).isin(coverage.covered), False)[codes]
    begins = absent & (track["absences"] == 0)
    for name, feed in feeds.items():
        prefix = name + "\t"
        if covered := [scope.removeprefix(prefix) for scope in coverage.covered if scope.startswith(prefix)]:
            feed.flicker.note_look(covered, _counts(track["scope"][begins], prefix))
    looks, patience, interval = _of_scopes(feeds, list(scopes))[:, codes]

    track["absent_since"][begins] = today
    track["missed_at"][begins] = looks[begins]
    track["absences"][absent] += 1
    track["watched"][absent] = True
    wait = (patience - 1) * interval
    track["wait_days"][is_open] = np.where(wait < ABSENCES_TO_GONE, 0, wait)[is_open]
    silent = unseen & ~absent & track["watched"] & (days_unseen >= FRESH_DAYS + interval)
    silent &= track["status"] == Status.LIVE.value
    track["status"][absent | silent] = Status.MISSING.value

    is_long = (track["absences"] >= ABSENCES_TO_GONE) | (days_unseen >= DAYS_TO_GONE)
    confirmed = absent & is_long & (track["absences"] >= patience)
    near_limit = (track["known_price"] >= track["price_cap"] * (1 - NEAR_LIMIT)) | (
        track["known_price"] <= track["price_floor"] * (1 + NEAR_LIMIT)
    )
    track["status"][confirmed & ~near_limit] = Status.GONE.value
    for reason, censored in (
        (LAPSED, unseen & ~absent & (days_unseen > LAPSE_DAYS)),
        (NARROWED, unshown & np.append(pd.Index(scopes).isin(coverage.narrowed), False)[codes]),
        (LEFT_NEAR_LIMIT, confirmed & near_limit),
    ):
        track["status"][censored] = Status.MISSING.value
        track["censored"][censored] = reason
    return Counter(scope.partition("\t")[0] for scope in track["scope"][silent])


def dates_by(scopes: np.ndarray, by_scope: Mapping[str, dt.date | str | None]) -> np.ndarray:
    """Each scope's date, or NaT where it has none."""
    dates = np.array([*by_scope.values(), None], dtype=DAY)
    return dates[pd.Index(list(by_scope), dtype=object).get_indexer(pd.Index(scopes, dtype=object))]


def _counts(scopes: np.ndarray, prefix: str) -> dict[str, int]:
    """Of one feed's scopes."""
    counts = pd.Series(scopes, dtype=object).value_counts().to_dict()
    return {scope.removeprefix(prefix): count for scope, count in counts.items() if scope.startswith(prefix)}


def _of_scopes(feeds: Mapping[str, Feed], scopes: list[str]) -> np.ndarray:
    """Three rows: the looks that have covered each scope, its patience, and the days between its looks.

    The last column is for listings that have no scope.
    """
    places: dict[str, dict[str, int]] = defaultdict(dict)
    for place, scope in enumerate(scopes):
        name, _, part = scope.partition("\t")
        places[name][part] = place
    table = np.ones((3, len(scopes) + 1), dtype=int)
    for name, parts in places.items():
        feed, at = feeds[name], list(parts.values())
        table[0, at] = [feed.scopes[part].looks for part in parts]
        table[1, at], table[2, at] = feed.flicker.patience(list(parts)), feed.interval
    return table
