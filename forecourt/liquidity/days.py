"""Dates as day numbers, which are quick to subtract and can be unknown."""

import datetime as dt

import numpy as np

from forecourt.listings.arrays import Cars, dates, runs

_EPOCH = np.datetime64("1970-01-01", "s")
_MORE_THAN_ANY_DAY = 1e6


def day_number(day: dt.date) -> int:
    return (day - dt.date(1970, 1, 1)).days


def day_numbers(cars: Cars, name: str) -> np.ndarray:
    """NaN where the date is unknown or the column is absent."""
    return np.floor((dates(cars, name) - _EPOCH) / np.timedelta64(1, "D"))


def dates_of(numbers: np.ndarray) -> np.ndarray:
    return _EPOCH + numbers.astype("timedelta64[D]")


def start_bounds(cars: Cars) -> tuple[np.ndarray, np.ndarray]:
    """The earliest and the latest day on which each advert can have begun. The earliest may be unknown."""
    first_seen, posted = day_numbers(cars, "first_seen"), day_numbers(cars, "posted")
    # Some sites move the date when a seller renews the advert.
    posted[posted > first_seen] = np.nan
    undated = np.isnan(posted)
    return np.where(undated, day_numbers(cars, "absent_before") + 1, posted), np.fmin(posted, first_seen)


def day_keys(groups: np.ndarray, days: np.ndarray) -> np.ndarray:
    """One number that sorts by group and then by day."""
    return groups * _MORE_THAN_ANY_DAY + days


def total_at_risk(entry: np.ndarray, end: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the count, or weight, of spells with entry < day <= end, for each day from 0.

    The result runs one day past the last end, so its last value is 0.
    """
    size = end.max(initial=0) + 2
    return np.cumsum(np.bincount(entry + 1, weights, size) - np.bincount(end + 1, weights, size))


def every_day(first: np.ndarray, last: np.ndarray, stride: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """List the days from each `first` to its `last`, with the position of the pair that each came from."""
    return runs(first, np.maximum((last - first) // stride + 1, 0).astype(int), stride)
