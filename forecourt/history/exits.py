"""Decides when a listing that a day did not show becomes missing, gone or censored."""

import datetime as dt
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecourt.history.coverage import Coverage, Feed, wait_days
from forecourt.history.entry import Entry
from forecourt.history.lookup import Lookup
from forecourt.history.record import ABSENCES_TO_GONE, DAYS_TO_GONE, FRESH_DAYS, Status
from forecourt.history.register import Register
from forecourt.history.scopes import join_scope, split_scope

# A listing that leaves within this share of a search's price limit may only have crossed it.
NEAR_LIMIT = 0.05
# After this long without a sighting or a look, we no longer wait for news of a listing.
LAPSE_DAYS = 90

NARROWED = "the search or file stopped covering it"
LEFT_NEAR_LIMIT = "it left near the search's price limit"
LAPSED = f"not checked for {LAPSE_DAYS} days"

_LIVE, _MISSING, _GONE = Status.LIVE.value, Status.MISSING.value, Status.GONE.value


class Pace(NamedTuple):
    """How a scope is watched. The defaults are for a listing that has none."""

    # How many looks have covered it.
    looks: int = 1
    # The absences in a row that a listing needs to be gone.
    patience: int = 1
    # The days between its looks.
    interval: int = 1
    wait_days: int = 0


def after_return(entry: Entry) -> Entry:
    """An advert that is seen again is live, however long it was gone."""
    return entry._replace(status=_LIVE, absences=0, missed_at=0, absent_since=None, censored=None)


def after_stated_exit(entry: Entry, date: dt.date) -> Entry:
    """An advert that is marked as sold or taken down is gone at once."""
    since = entry.absent_since or date
    return entry._replace(status=_GONE, absences=entry.absences + 1, absent_since=since, censored=None)


def after_absence(entry: Entry, date: dt.date, pace: Pace) -> Entry:
    """Return the entry after a look that covered it did not show it.

    With daily looks, a listing that is first absent on Monday is missing, and is gone on Wednesday.
    """
    absences = entry.absences + 1
    is_long = absences >= ABSENCES_TO_GONE or (date - entry.last_seen).days >= DAYS_TO_GONE
    has_left = is_long and absences >= pace.patience
    if has_left and _is_near_price_limit(entry):
        entry, has_left = _censored(entry, LEFT_NEAR_LIMIT), False
    return entry._replace(
        status=_GONE if has_left else _MISSING,
        absences=absences,
        watched=True,
        absent_since=entry.absent_since if entry.absences else date,
        missed_at=entry.missed_at if entry.absences else pace.looks,
    )


def after_silence(entry: Entry, date: dt.date, pace: Pace) -> Entry:
    """Return the entry after a day on which no look covered it.

    It becomes missing once its sighting is two weeks overdue, and is censored after LAPSE_DAYS.
    """
    days_unseen = (date - entry.last_seen).days
    if days_unseen > LAPSE_DAYS:
        return _censored(entry, LAPSED)
    if entry.watched and days_unseen >= FRESH_DAYS + pace.interval:
        return entry._replace(status=_MISSING)
    return entry


def note_return(entry: Entry, feeds: Mapping[str, Feed]) -> None:
    """Count the absence that a sighting has ended. Call it before the feeds have judged the day."""
    if entry.missed_at and entry.scope:
        name, part = split_scope(entry.scope)
        feeds[name].flicker.note_return(part, feeds[name].scopes[part].looks - entry.missed_at + 1)


def note_absences(
    register: Register, feeds: Mapping[str, Feed], date: dt.date, coverage: Coverage, excused: np.ndarray
) -> Counter[str]:
    """Update every open listing that the day did not show.

    Returns, for each feed, how many listings left the stock because the feed has fallen silent. The `excused`
    rows are in a snapshot that is held, so they count as neither seen nor absent.
    """
    is_open = register.is_open
    days_unseen = (np.datetime64(date) - register["last_seen"]).astype(int)
    is_unshown = is_open & (days_unseen > 0)
    is_unshown[excused] = False
    codes, scopes = pd.factorize(register["scope"])

    def is_in(some: Collection[str]) -> np.ndarray:
        # The last place is for the listings that have no scope, whose code is -1.
        return np.array([*(scope in some for scope in scopes), False])[codes]

    is_absent, is_narrowed = is_unshown & is_in(coverage.covered), is_unshown & is_in(coverage.narrowed)
    is_overdue = np.where(register["watched"], days_unseen > FRESH_DAYS, days_unseen > LAPSE_DAYS)

    absent = register.read(register.numbers(is_absent))
    _note_looks(feeds, coverage.covered, Counter(entry.scope for entry in absent if not entry.absences))
    paces = _paces(feeds, scopes.tolist())
    changed = [after_absence(entry, date, paces[entry.scope]) for entry in absent]
    silent: Counter[str] = Counter()
    for entry in register.read(register.numbers(is_open & is_overdue & ~is_absent & ~is_narrowed)):
        changed.append(after := after_silence(entry, date, paces[entry.scope]))
        if entry.scope and entry.watched and after.status != entry.status:
            silent[split_scope(entry.scope)[0]] += 1
    changed += [_censored(entry, NARROWED) for entry in register.read(register.numbers(is_narrowed))]
    register.write(changed)
    waits = np.array([paces[scope].wait_days for scope in (*scopes, None)])
    register["wait_days"][is_open] = waits[codes[is_open]]
    return silent


def _censored(entry: Entry, reason: str) -> Entry:
    return entry._replace(status=_MISSING, censored=reason)


def _is_near_price_limit(entry: Entry) -> bool:
    """Whether the listing may have left its search only by crossing the price filter.

    In a search up to 20,000, a car last seen at 19,500 may only have been made dearer.
    """
    price = entry.known_price
    return price >= entry.price_cap * (1 - NEAR_LIMIT) or price <= entry.price_floor * (1 + NEAR_LIMIT)


def _note_looks(feeds: Mapping[str, Feed], covered: Collection[str], began: Counter[str | None]) -> None:
    for name, parts in Lookup(map(split_scope, covered)).groups.items():
        feeds[name].flicker.note_look(parts, {part: began[join_scope(name, part)] for part in parts})


def _paces(feeds: Mapping[str, Feed], scopes: Collection[str]) -> dict[str | None, Pace]:
    paces: dict[str | None, Pace] = {None: Pace()}
    for name, parts in Lookup(map(split_scope, scopes)).groups.items():
        feed = feeds[name]
        interval = feed.interval
        for part, patience in zip(parts, feed.flicker.patience(parts).tolist(), strict=True):
            wait = wait_days(patience, interval)
            paces[join_scope(name, part)] = Pace(feed.scopes[part].looks, patience, interval, wait)
    return paces
