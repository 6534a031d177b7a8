"""Which of a day's prices are a seller's changes, and which are slips or a conversion at the day's rate."""

import datetime as dt
from math import isnan, log10, nan
from typing import Any

import numpy as np

from forecourt.history.entry import Entry
from forecourt.listings.plausibility import LARGEST_JUMP

# A conversion moves at least so many of a snapshot's known cars, and this share of them, by one factor.
FEWEST_CONVERTED, CONVERTED_SHARE = 5, 0.2
# In logs: the most that a rate moves between looks, and how far rounding moves each car's factor.
LARGEST_DRIFT, ALIKE = 0.02, 0.001
# In powers of ten. An extra digit, as in 189,990 for 18,990, is about tenfold.
_EXTRA_ZERO_TOLERANCE = 0.015
# The fields of an entry that a first price sets.
PRICE_FIELDS = ("price", "known_price", "first_price", "lowest_price", "highest_price")


def with_price(entry: Entry, price: float, date: dt.date, is_converted: bool) -> Entry:
    """The entry once it has asked that price, which is NaN if it showed none.

    A cut from 18,990 to 17,990 is a change. A day at 299 is shown, but the known price stays 18,990.
    """
    if isnan(price) or is_odd(price, entry.known_price):
        return entry._replace(price=price)
    if isnan(entry.known_price):
        firsts: dict[str, Any] = dict.fromkeys(PRICE_FIELDS, price)
        return entry._replace(**firsts)
    if price == entry.known_price or is_converted:
        return entry._replace(price=price, known_price=price)
    return entry._replace(
        price=price,
        known_price=price,
        lowest_price=min(entry.lowest_price, price),
        highest_price=max(entry.highest_price, price),
        price_changes=entry.price_changes + 1,
        last_change=date,
    )


def mends_first_price(entry: Entry, price: float) -> bool:
    """Whether this is an odd price, seen twice, that shows the first price to have been the slip.

    299 then 18,990 does, and so does 189,900 then 18,990. But in 18,990 then 51, the 51 is a placeholder
    however long it stands. Once a price has been changed, two prices vouch for each other.
    """
    if entry.price_changes or price != entry.price or price <= 0 or not is_odd(price, entry.known_price):
        return False
    return price > entry.known_price or abs(log10(entry.known_price / price) - 1) < _EXTRA_ZERO_TOLERANCE


def without_prices(entry: Entry) -> Entry:
    return entry._replace(known_price=nan)


def are_converted(before: np.ndarray, after: np.ndarray, unchanged: int = 0) -> np.ndarray:
    """Which of a snapshot's prices only follow an exchange rate. It has so many `unchanged` ones besides.

    Twenty cars that all fall by 0.34% overnight were priced in dollars. A seller's cut is a round
    amount, or ends at a round price.
    """
    is_known = (before > 0) & (after > 0) & ~is_odd(after, before)
    moves = np.log(np.divide(after, before, out=np.ones(len(after)), where=is_known))
    is_small = (moves != 0) & (np.abs(moves) <= LARGEST_DRIFT)
    needed = max(FEWEST_CONVERTED, CONVERTED_SHARE * (is_known.sum() + unchanged))
    if is_small.sum() < needed:
        return np.zeros(len(moves), bool)
    is_alike = is_small & (np.abs(moves - np.median(moves[is_small])) <= ALIKE)
    is_round = (after % 10 == 0) | ((after - before) % 10 == 0)
    return is_alike & (is_alike.sum() >= needed) & (2 * is_round[is_alike].sum() <= is_alike.sum())


def is_odd(price: Any, known: Any) -> Any:
    """Whether a price, or each of some, is so far from the known one that one is a slip: 299 and 18,990."""
    return (price > known * LARGEST_JUMP) | (price < known / LARGEST_JUMP)
