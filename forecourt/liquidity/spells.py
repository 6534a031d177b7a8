"""How long each advert and each car was watched, and whether it was seen to go.

An advert is on show from its start to the day before its exit, so one seen on a single day lasted 1.
It can be seen to go on the days after `entry`, up to and including `end`.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.history.record import History, Status, flickers, last_settled, usual_interval
from forecourt.liquidity.days import dates_of, day_keys, day_number, day_numbers, start_bounds
from forecourt.liquidity.expiry import SLACK_DAYS, ExitsByAge

# Unknown dates are spread over an interval by the fractional parts of multiples of these irrational numbers.
# Those fill the interval evenly, and are the same on every run.
_START_STEP, _EXIT_STEP = np.sqrt(2), (1 + np.sqrt(5)) / 2


@dataclass(frozen=True)
class ObservationWindow:
    """The time for which a market has been watched, in day numbers."""

    began: int
    # The last day whose exits are all confirmed. Later days would add their survivors to a rate, but not
    # their exits, which are still only missing.
    settled: int
    latest: int
    # The days between looks, lately. Nothing is known of shorter times.
    interval: int = 1

    @property
    def days(self) -> int:
        return self.latest - self.began

    @property
    def lag(self) -> int:
        return self.latest - self.settled


@dataclass(frozen=True)
class Stays:
    """The watched adverts, in day numbers."""

    # Indexed like the listings. For the advert: `start` (unknown for stock found in place), the `first`
    # day on which it stood for its car, `entry`, `end`, and the day up to which its exit is `settled`.
    # For its car, across re-posts: `car_end`, and whether it was then `gone` or had `expired`.
    # `is_last` marks the car's newest advert, and `cut_short` one whose age at expiry an outage hides.
    adverts: pd.DataFrame
    expiry_ages: tuple[int, ...]


@dataclass(frozen=True)
class Spells:
    # A row for each car, labelled as its newest advert is in the listings: `car`, `start_known`, `start`,
    # `entry` and `duration` (both in days from `start`), `gone`, `expired` and `cut_short`. Where the
    # start is not known, `start` is the first sighting.
    cars: pd.DataFrame
    expiry_ages: tuple[int, ...]


def resolves(interval: int, days: int) -> bool:
    """Whether snapshots `interval` days apart can give odds for `days`.

    One day of slack lets monthly files, which may be 31 days apart, give 30-day odds.
    """
    return interval <= days + 1


def is_arrival(listings: pd.DataFrame) -> pd.Series:
    """Mark the listings that are new cars: neither re-posts nor stock found in place."""
    return listings["absent_before"].notna() & (listings["car"] == listings["key"])


def observation_window(listings: pd.DataFrame, looked_days: Sequence[dt.date]) -> ObservationWindow:
    if not looked_days:
        return ObservationWindow(0, 0, 0)
    # The first file of a series ends no listing, so it is not a looked day. Yet the watch began with it.
    ended = day_numbers(listings, "last_seen")[listings["absent_since"].notna()]
    earlier = np.append(ended, day_numbers(listings, "absent_before"))
    began = int(np.nanmin(earlier, initial=day_number(looked_days[0])))
    settled = day_number(day) if (day := last_settled(looked_days)) else began
    return ObservationWindow(began, settled, day_number(looked_days[-1]), usual_interval(looked_days))


def standing_from(listings: pd.DataFrame) -> np.ndarray:
    """Return the first day on which each advert represents its car, so that a car counts once a day.

    If one advert runs from day 1 to 10 and another from day 5 to 20, the second stands from day 11. An advert
    that lies wholly within another's days gets NaN.
    """
    first, last = day_numbers(listings, "first_seen"), day_numbers(listings, "last_seen")
    car = pd.factorize(listings["car"])[0]
    order = np.lexsort(((listings["status"] == Status.GONE).to_numpy(bool), -last, first, car))
    reached = np.maximum.accumulate(day_keys(car, last)[order])
    taken = np.append(-np.inf, reached)[:-1] - day_keys(car[order], np.zeros(1))
    first[order] = np.maximum(first[order], taken + 1)
    return np.where(first <= last, first, np.nan)


def stays(listings: pd.DataFrame, window: ObservationWindow, since: int, until: int) -> Stays:
    """Return each watched advert's time at risk and outcome, as seen from `since` to `until`.

    `until` must not be later than the window's settled day.
    """
    columns = [
        "car",
        "status",
        "posted",
        "first_seen",
        "last_seen",
        "absent_before",
        "absent_since",
        "wait_days",
    ]
    listings = listings[columns][listings["watched"].to_numpy(bool)]
    # Where a source flickers, its exits are confirmed later.
    ends = np.minimum(until, window.latest - listings["wait_days"].to_numpy())
    first = standing_from(listings)
    listings, first, ends = (each[first <= ends] for each in (listings, first, ends))
    last, absent = day_numbers(listings, "last_seen"), day_numbers(listings, "absent_since")
    earliest, latest = start_bounds(listings)
    start = _spread(earliest, latest, _START_STEP)

    car = pd.factorize(listings["car"])[0]
    order = np.lexsort((first, last, car))
    newest = order[np.diff(car[order], append=-1) != 0][car]
    is_last = newest == np.arange(len(car))
    entry = np.maximum(first, since)
    end = np.minimum(last, ends)
    left = is_last & (listings["status"] == Status.GONE).to_numpy(bool) & (absent <= ends)
    end[left] = _spread(last + 1, absent, _EXIT_STEP)[left]
    left &= end > entry

    # Starts and exits that an outage hides would smear a spike over the ages around it.
    sharp_start, sharp_exit = latest - earliest <= SLACK_DAYS, absent - last <= 1 + SLACK_DAYS
    dated = np.where(sharp_start, start, np.nan)
    expiry_ages = ExitsByAge(dated, entry, end, left & sharp_exit).spikes()
    expired, cut_short = np.zeros((2, len(car)), dtype=bool)
    for age in expiry_ages:
        opens, closes = earliest + age - SLACK_DAYS, latest + age + SLACK_DAYS
        hit = left & (absent >= opens) & (last < closes)
        # Where an outage hides the age, nothing counts from the first day that may have been the expiry.
        hidden = (hit & ~sharp_exit) | (~sharp_start & (entry < closes) & (hit | (end >= opens)))
        end = np.where(hidden, np.minimum(last, opens - 1), end)
        left &= ~hidden
        cut_short |= hidden
        # Some cars do go on those days. Nothing tells us which, so an even share stands in for them.
        ordinary = _even_shares(len(car), _EXIT_STEP) < ExitsByAge(dated, entry, end, left).ordinary_share(
            age
        )
        expired |= hit & (hidden | ~ordinary)
    end = np.maximum(end, entry)
    adverts = {
        "start": start,
        "first": first,
        "entry": entry,
        "end": end,
        "is_last": is_last,
        "cut_short": cut_short,
        "car_end": end[newest],
    }
    outcomes = {"settled": ends, "gone": (left & ~expired)[newest], "expired": expired[newest]}
    return Stays(pd.DataFrame(adverts | outcomes, index=listings.index), expiry_ages)


def has_dated_exit(listings: pd.DataFrame) -> pd.Series:
    """Mark the listings whose exits can be dated, which are those of sources that do not flicker.

    That also rules out adverts that left such a source before it was known to flicker.
    """
    flickering = listings["scope"][flickers(listings) & (listings["status"] != Status.GONE)]
    return ~listings["scope"].isin(flickering)


def spells(history: History) -> Spells:
    """The time on the market of each plausible car whose exit can be dated."""
    listings = history.listings
    window = observation_window(listings, history.looked_days)
    watched = stays(listings, window, window.began, window.settled)
    # Numbers are far quicker than keys to sort and to look up.
    car = pd.Series(pd.factorize(listings["car"])[0], listings.index)
    adverts = watched.adverts.assign(car=car)
    first = (
        adverts[["car", "start", "entry"]]
        .sort_values("entry", kind="stable")
        .drop_duplicates("car")
        .set_index("car")
    )
    is_timed = listings["excluded"].isna() & has_dated_exit(listings)
    last = adverts[adverts["is_last"] & is_timed.loc[adverts.index]]
    # A car that is back under a newer advert never left, although that advert is too new to count.
    seen_until = listings["last_seen"].where(listings["watched"]).groupby(car).transform("max")
    is_back = (seen_until > listings["last_seen"]).loc[last.index] & (last["gone"] | last["expired"])
    last.loc[is_back, ["gone", "expired"]] = False
    last.loc[is_back, "end"] = last["settled"]
    known_start, entry = (first[name].loc[last["car"]].to_numpy() for name in ("start", "entry"))
    start = np.fmin(known_start, entry)
    cars = last[["car", "gone", "expired", "cut_short"]].assign(
        car=listings["car"].loc[last.index],
        start_known=~np.isnan(known_start),
        start=dates_of(start),
        entry=entry - start,
        duration=last["end"] - start,
    )
    return Spells(cars[cars["duration"] > cars["entry"]], watched.expiry_ages)


def _spread(earliest: np.ndarray, latest: np.ndarray, step: float) -> np.ndarray:
    """A day within each interval. Those that share an outage are spread evenly over it."""
    return earliest + np.floor(_even_shares(len(earliest), step) * (latest - earliest + 1))


def _even_shares(count: int, step: float) -> np.ndarray:
    return np.arange(1, count + 1) * step % 1
