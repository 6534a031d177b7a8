"""Tells a sighting from a row that a scraper has carried forward from an earlier day.

Some scrapers stamp each row with the day on which they saw it, under a name such as `listing_date`. That
shows in how the date behaves: a posting date stays, and a stamp moves on with each file.
"""

import datetime as dt
from collections.abc import Collection, Sequence

import numpy as np

from forecourt.history.coverage import Feed
from forecourt.history.differences import Sighting
from forecourt.history.register import Register
from forecourt.history.scopes import split_scope

# `posted` is taken for a scraper's stamp once it moves on to the file's own day for this share of the known
# listings, and for at least this many.
MOVING_SHARE, FEWEST_MOVING = 0.9, 10
# A copied row cannot change its price. If this many rows change price under an old date, they are real
# sightings, on a site that renews the dates of its other adverts.
REPRICED_TO_DISPROVE = 3


def find_carried(date: dt.date, sightings: Sequence[Sighting], register: Register, feed: Feed) -> list[bool]:
    """Which of one feed's sightings are carried forward, as a row stamped 3 May is in the file of 9 May."""
    if feed.stamps_rows is None and _dates_have_moved_on(date, sightings, register):
        feed.stamps_rows = True
    stamps = [sighting.facts.get("posted") for sighting in sightings]
    if not feed.stamps_rows or not any(stamps):
        return [False] * len(sightings)
    # A file may be named for the day after its crawl, so the stamps are judged against each other.
    newest = min(max(filter(None, stamps)), date)
    before = dt.date.fromisoformat(feed.newest_stamp) if feed.newest_stamp else dt.date.min
    feed.newest_stamp = max(newest, before).isoformat()
    is_old = [stamp is not None and (stamp < newest or stamp <= before) for stamp in stamps]
    if sum(map(_is_repriced_under_old_date, sightings)) >= REPRICED_TO_DISPROVE:
        feed.stamps_rows = False
    # A site may renew some adverts every day and leave others alone. Rows are carried only if most of the old
    # dates have moved and then stopped.
    have_moved = [
        sighting.facts["posted"] > sighting.listing.first_seen
        for sighting, old in zip(sightings, is_old, strict=True)
        if old and sighting.listing
    ]
    feed.carries_rows |= 2 * sum(have_moved) > len(have_moved)
    return is_old if feed.stamps_rows and feed.carries_rows else [False] * len(sightings)


def forget_stamps(register: Register, stamping_feeds: Collection[str]) -> None:
    """Clear `posted` for the open listings of these feeds, where it is only the day of the scrape."""
    if stamping_feeds:
        dated = np.flatnonzero(register.is_open & ~np.isnat(register["posted"]))
        feeds = (scope and split_scope(scope)[0] for scope in register["scope"][dated])
        register.forget_posted(dated[np.array([feed in stamping_feeds for feed in feeds], bool)])


def _dates_have_moved_on(date: dt.date, sightings: Sequence[Sighting], register: Register) -> bool:
    """Whether the listings that bore the date of their last sighting now bear today's."""
    known = [(sighting.listing, sighting) for sighting in sightings if sighting.listing]
    earlier = register["posted"][register.rows(listing.number for listing, _ in known)].tolist()
    moved = [
        sighting.facts.get("posted") == date
        for (listing, sighting), posted in zip(known, earlier, strict=True)
        if posted == listing.last_seen
    ]
    return sum(moved) >= max(FEWEST_MOVING, MOVING_SHARE * len(moved))


def _is_repriced_under_old_date(sighting: Sighting) -> bool:
    listing, stamp = sighting.listing, sighting.facts.get("posted")
    return bool(listing and stamp and stamp <= listing.last_seen and abs(sighting.price - listing.price) > 0)
