"""Finds the ages at which a site takes adverts down, whether or not their cars have gone."""

import numpy as np

from forecourt.liquidity.days import total_at_risk

# Quick exits in the first days are demand, however many there are.
YOUNGEST_EXPIRY = 7
# A crawl that runs just before or after the site's own clean-up moves an expiry by this many days.
SLACK_DAYS = 1
# The ages on either side that say what the ordinary exit rate is.
NEIGHBOUR_DAYS = 7
# A spike has this many times the ordinary rate, and this many exits more than that rate explains.
SPIKE_RATIO = 4
SPIKE_EXITS = 10
# A dealer's batch that came and went together is a spike too, but most of it falls on one date.
LARGEST_SHARE_OF_ONE_DATE = 0.5


def find_expiries(
    start: np.ndarray, entry: np.ndarray, end: np.ndarray, left: np.ndarray
) -> dict[int, float]:
    """Each expiry age, with the share of the exits around it that ordinary demand explains.

    The adverts began on `start` and were watched from `entry` to `end`, on which some `left`.
    """
    entry_age, end_age = (entry - start).astype(int), (end - start).astype(int)
    at_risk = total_at_risk(entry_age, end_age)
    exits = np.bincount(end_age[left], minlength=len(at_risk))
    found: dict[int, float] = {}
    for age in map(int, np.argsort(-exits, kind="stable")[: (exits >= SPIKE_EXITS).sum()]):
        if age < YOUNGEST_EXPIRY or any(abs(age - other) <= 2 * SLACK_DAYS for other in found):
            continue
        distance = np.abs(np.arange(len(exits)) - age)
        near = (distance > SLACK_DAYS) & (distance <= NEIGHBOUR_DAYS)
        rate = (exits[near].sum() + 1) / (at_risk[near].sum() + 1)
        expected = rate * at_risk[age]
        on_one_date = np.unique_counts(end[left & (end_age == age)]).counts.max()
        if (
            exits[age] >= max(SPIKE_RATIO * expected, expected + SPIKE_EXITS)
            and on_one_date <= LARGEST_SHARE_OF_ONE_DATE * exits[age]
        ):
            around = distance <= SLACK_DAYS
            found[age] = rate * at_risk[around].sum() / exits[around].sum()
    return dict(sorted(found.items()))
