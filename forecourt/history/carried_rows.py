"""Tells a sighting from a row that a scraper has carried forward from an earlier day.

Some scrapers stamp each row with the day on which they saw it, under a name such as `listing_date`. That
shows in how the date behaves: a posting date stays, and a stamp moves on with each file.
"""

import numpy as np
import pandas as pd

from forecourt.history.coverage import Feed
from forecourt.history.register import Register
from forecourt.history.sightings import Day

# The date is a stamp if it moves on for this share of at least so many listings.
MOVING_SHARE, FEWEST_MOVING = 0.9, 10
# A copy cannot change its price. So many that do are adverts on a site that renews the others' dates.
REPRICED_TO_DISPROVE = 3


def find_carried(
    day: Day, sightings: pd.DataFrame, fresh: pd.DataFrame, register: Register, feed: Feed
) -> np.ndarray:
    """Which of one feed's sightings are carried forward. They are as `Naming` has them."""
    today, track = pd.Timestamp(day.date), register.track
    is_known = (sightings["row"] >= 0).to_numpy()
    rows = sightings["row"].to_numpy()[is_known]
    if feed.stamps_rows is None and (fresh["posted"] == today).sum() >= FEWEST_MOVING:
        was_stamped = register.cars(rows, ["posted"])["posted"].to_numpy() == track["last_seen"][rows]
        moved = sightings["digest"][is_known][was_stamped].isin(fresh.index[fresh["posted"] == today])
        if moved.sum() >= max(FEWEST_MOVING, MOVING_SHARE * len(moved)):
            feed.stamps_rows = True
    if not feed.stamps_rows:
        return np.zeros(len(sightings), bool)
    stamps = day.describe(sightings["digest"].to_numpy())["posted"].to_numpy()
    # A file may be named for the day after its crawl, so the stamps are judged against each other.
    newest, before = min(pd.Series(stamps).max(), today), pd.Timestamp(feed.newest_stamp or 0)
    if pd.isna(newest):
        return np.zeros(len(sightings), bool)
    is_carried = (stamps < newest.to_datetime64()) | (stamps <= before.to_datetime64())
    feed.newest_stamp = max(newest, before).date().isoformat()
    repriced = np.abs(sightings["price"].to_numpy()[is_known] - track["price"][rows]) > 0
    if (repriced & (stamps[is_known] <= track["last_seen"][rows])).sum() >= REPRICED_TO_DISPROVE:
        feed.stamps_rows = False
    # A site may renew some adverts every day and leave others alone. Rows are carried only if most of the old
    # dates have moved and then stopped.
    has_moved = (stamps[is_known] > track["first_seen"][rows])[is_carried[is_known]]
    feed.carries_rows |= bool(2 * has_moved.sum() > len(has_moved))
    return is_carried & feed.stamps_rows & feed.carries_rows
