"""Which of a day's prices are a seller's changes, and which are slips or a conversion at the day's rate."""

import datetime as dt
from typing import NamedTuple

import numpy as np

from forecourt.history.register import Register
from forecourt.listings.plausibility import LARGEST_JUMP

# An odd price that stands for so many days is believed, however long the earlier one stood.
DAYS_TO_BELIEVE = 7
# A conversion moves at least so many of a snapshot's known cars, and this share of them, by one factor.
FEWEST_CONVERTED, CONVERTED_SHARE = 5, 0.2
# In logs: the most that a rate moves between looks, and how far rounding moves each car's factor.
LARGEST_DRIFT, ALIKE = 0.02, 0.001


class NotedPrices(NamedTuple):
    # The rows whose price is a first price or a change.
    entered: np.ndarray
    # The rows whose earlier prices have turned out to be slips.
    retracted: np.ndarray


def note_prices(
    register: Register, date: dt.date, rows: np.ndarray, prices: np.ndarray, looks: np.ndarray
) -> NotedPrices:
    """Take in the price that each row asked in the look that showed it. An unknown price is NaN."""
    track, today = register.track, np.datetime64(date, "s")
    track["price"][rows] = prices
    rows, prices, looks = (each[~np.isnan(prices)] for each in (rows, prices, looks))
    retracted = _weigh_odd_prices(register, today, rows, prices)
    rows, prices, looks = (each[np.isnat(track["odd_since"][rows])] for each in (rows, prices, looks))

    known = track["known_price"][rows]
    is_first, is_converted = np.isnan(known), np.zeros(len(rows), bool)
    differs = ~is_first & (prices != known)
    for look in np.unique(looks[differs]):
        its = (looks == look) & ~is_first
        is_converted[its] = are_converted(known[its], prices[its])
    is_change = differs & ~is_converted
    track["first_price"][rows[is_first]] = prices[is_first]
    track["price_changes"][rows[is_change]] += 1
    track["last_change"][rows[is_change]] = today
    track["known_price"][rows] = prices
    entered, prices = rows[is_first | is_change], prices[is_first | is_change]
    track["lowest_price"][entered] = np.fmin(track["lowest_price"][entered], prices)
    track["highest_price"][entered] = np.fmax(track["highest_price"][entered], prices)
    return NotedPrices(entered, retracted)


def are_converted(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Which of a snapshot's prices only follow an exchange rate.

    Twenty cars that all fall by 0.34% overnight were priced in dollars. Twenty that all fall by 100 were cut.
    """
    moves = np.log(after / before)
    is_small = (moves != 0) & (np.abs(moves) <= LARGEST_DRIFT)
    needed = max(FEWEST_CONVERTED, CONVERTED_SHARE * len(moves))
    if is_small.sum() < needed:
        return np.zeros(len(moves), bool)
    is_alike = is_small & (np.abs(moves - np.median(moves[is_small])) <= ALIKE)
    amounts = (after - before)[is_alike]
    with_one_amount = np.unique(amounts[amounts % 10 == 0], return_counts=True)[1].max(initial=0)
    return is_alike & (is_alike.sum() >= needed) & (2 * with_one_amount <= is_alike.sum())


def _weigh_odd_prices(
    register: Register, today: np.datetime64, rows: np.ndarray, prices: np.ndarray
) -> np.ndarray:
    """Mark each price that is over fivefold from the known one, and return the rows that start afresh.

    In 18,990, 299, 18,990 the 299 is no price. In 299, 18,990, 18,990 it is none either, since the odd price
    has then stood for longer than the one before it.
    """
    track = register.track
    is_odd = np.abs(np.log(prices / track["known_price"][rows])) > np.log(LARGEST_JUMP)
    register.blank(rows[~is_odd], "odd_since")
    odd = rows[is_odd]
    since = track["odd_since"][odd] = np.fmin(track["odd_since"][odd], today)
    needed = np.minimum(since - track["first_seen"][odd], np.timedelta64(DAYS_TO_BELIEVE, "D"))
    believed = odd[today - since >= needed]
    register.blank(believed, "odd_since", "known_price", "lowest_price", "highest_price")
    register.blank(believed, "price_changes", "last_change")
    return believed
