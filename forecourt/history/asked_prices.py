"""Tells a seller's price changes from typing slips and from moves in an exchange rate."""

import datetime as dt
from math import isnan, log10, nan
from typing import Any

import numpy as np

from forecourt.history.entry import Entry
from forecourt.listings.plausibility import LARGEST_JUMP

# Prices are taken to follow an exchange rate if at least this many of a snapshot's known cars, and this share
# of them, move by one factor.
FEWEST_CONVERTED, CONVERTED_SHARE = 5, 0.2
# Both are logs of price ratios. An exchange rate moves by at most 2% between two looks, and rounding makes
# the factors of two cars differ by up to 0.1%.
LARGEST_RATE_MOVE, FACTOR_TOLERANCE = 0.02, 0.001
# In powers of ten. An extra digit, as in 189,990 for 18,990, is about tenfold.
_EXTRA_ZERO_TOLERANCE = 0.015
# The fields of an entry that a first price sets.
PRICE_FIELDS = ("price", "known_price", "first_price", "lowest_price", "highest_price")


def with_price(entry: Entry, price: float, date: dt.date, is_converted: bool) -> Entry:
    """Return the entry updated with today's price. The price is NaN if the advert showed none.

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
    """Whether an odd price, now seen for the second time, proves that the first price was the slip.

    An advert at 299 that then asks 18,990 twice began with a slip. So did one at 189,900 that then asks
    18,990, since it dropped an extra zero. But after 18,990, a price of 51 is a placeholder however long it
    stands. A first price that the seller has since changed is never doubted, as the two prices confirm each
    other.
    """
    if entry.price_changes or price != entry.price or price <= 0 or not is_odd(price, entry.known_price):
        return False
    return price > entry.known_price or abs(log10(entry.known_price / price) - 1) < _EXTRA_ZERO_TOLERANCE


def without_prices(entry: Entry) -> Entry:
    return entry._replace(known_price=nan)


def are_converted(before: np.ndarray, after: np.ndarray, unchanged: int = 0) -> np.ndarray:
    """Mark the prices of a snapshot that moved only because an exchange rate did.

    Twenty cars that all fall by 0.34% overnight were priced in another currency. If most of the moves are
    round amounts, or end at round prices, they are a seller's cuts after all. `unchanged` counts the
    snapshot's other known cars, which are not in the arrays.
    """
    is_known = (before > 0) & (after > 0) & ~is_odd(after, before)
    moves = np.log(np.divide(after, before, out=np.ones(len(after)), where=is_known))
    is_small = (moves != 0) & (np.abs(moves) <= LARGEST_RATE_MOVE)
    needed = max(FEWEST_CONVERTED, CONVERTED_SHARE * (is_known.sum() + unchanged))
    if is_small.sum() < needed:
        return np.zeros(len(moves), bool)
    is_alike = is_small & (np.abs(moves - np.median(moves[is_small])) <= FACTOR_TOLERANCE)
    is_round = (after % 10 == 0) | ((after - before) % 10 == 0)
    return is_alike & (is_alike.sum() >= needed) & (2 * is_round[is_alike].sum() <= is_alike.sum())


def is_odd(price: Any, known: Any) -> Any:
    """Whether a price, or each of some, is so far from the known one that one is a slip: 299 and 18,990."""
    return (price > known * LARGEST_JUMP) | (price < known / LARGEST_JUMP)
