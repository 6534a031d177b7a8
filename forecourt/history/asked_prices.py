"""Which of a day's prices are a seller's changes, and which are slips or a conversion at the day's rate."""

import datetime as dt
from typing import NamedTuple

import numpy as np

from forecourt.history.register import Register
from forecourt.listings.plausibility import LARGEST_JUMP

# A conversion moves at least so many of a snapshot's known cars, and this share of them, by one factor.
FEWEST_CONVERTED, CONVERTED_SHARE = 5, 0.2
# In logs: the most that a rate moves between looks, and how far rounding moves each car's factor.
LARGEST_DRIFT, ALIKE = 0.02, 0.001
# In powers of ten. An extra digit, as in 189,990 for 18,990, is about tenfold.
_EXTRA_ZERO_TOLERANCE = 0.015


class NotedPrices(NamedTuple):
    # The rows whose price is a first price or a change.
    entered: np.ndarray
    # The rows whose earlier prices have turned out to be slips.
    retracted: np.ndarray


def note_prices(
    register: Register, date: dt.date, rows: np.ndarray, prices: np.ndarray, looks: np.ndarray
) -> NotedPrices:
    """Take in the price that each row asked in the look that showed it. An unknown price is NaN."""
    track = register.track
    retracted = rows[_mends_first_price(register, rows, prices)]
    register.blank(retracted, "known_price", "lowest_price", "highest_price")
    track["price"][rows] = prices
    is_believed = ~np.isnan(prices) & ~is_odd(prices, track["known_price"][rows])
    rows, prices, looks = rows[is_believed], prices[is_believed], looks[is_believed]

    known = track["known_price"][rows]
    is_first, is_converted = np.isnan(known), np.zeros(len(rows), bool)
    differs = ~is_first & (prices != known)
    for look in np.unique(looks[differs]):
        its = (looks == look) & ~is_first
        is_converted[its] = are_converted(known[its], prices[its])
    is_change = differs & ~is_converted
    track["first_price"][rows[is_first]] = prices[is_first]
    track["price_changes"][rows[is_change]] += 1
    track["last_change"][rows[is_change]] = np.datetime64(date, "s")
    track["known_price"][rows] = prices
    entered, prices = rows[is_first | is_change], prices[is_first | is_change]
    track["lowest_price"][entered] = np.fmin(track["lowest_price"][entered], prices)
    track["highest_price"][entered] = np.fmax(track["highest_price"][entered], prices)
    return NotedPrices(entered, retracted)


def are_converted(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Which of a snapshot's prices only follow an exchange rate.

    Twenty cars that all fall by 0.34% overnight were priced in dollars. A seller's cut is a round
    amount, or ends at a round price.
    """
    moves = np.log(after / before)
    is_small = (moves != 0) & (np.abs(moves) <= LARGEST_DRIFT)
    needed = max(FEWEST_CONVERTED, CONVERTED_SHARE * len(moves))
    if is_small.sum() < needed:
        return np.zeros(len(moves), bool)
    is_alike = is_small & (np.abs(moves - np.median(moves[is_small])) <= ALIKE)
    is_round = (after % 10 == 0) | ((after - before) % 10 == 0)
    return is_alike & (is_alike.sum() >= needed) & (2 * is_round[is_alike].sum() <= is_alike.sum())


def is_odd(prices: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Whether each is so far from the known price that one of them is a slip, as 299 is from 18,990."""
    return (prices > known * LARGEST_JUMP) | (prices < known / LARGEST_JUMP)


def _mends_first_price(register: Register, rows: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Whether each is an odd price, seen twice, that shows a first price to have been the slip.

    299 then 18,990 does, and so does 189,900 then 18,990. But in 18,990 then 51, the 51 is a placeholder
    however long it stands. Once a price has been changed, two prices vouch for each other.
    """
    track = register.track
    known = track["known_price"][rows]
    zeros_dropped = np.log10(known / prices)
    is_mended = (prices > known) | (np.abs(zeros_dropped - 1) < _EXTRA_ZERO_TOLERANCE)
    is_repeated = is_odd(prices, known) & (prices == track["price"][rows])
    return is_repeated & is_mended & (track["price_changes"][rows] == 0)
