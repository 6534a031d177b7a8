"""Finds the ages at which a site takes adverts down, whether or not their cars have gone.

In real adverts it finds 29 days in Finland and 181 in Luxembourg.
"""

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


class ExitsByAge:
    def __init__(self, start: np.ndarray, entry: np.ndarray, end: np.ndarray, left: np.ndarray) -> None:
        """Each advert began on `start` (NaN if unknown), and was watched from `entry` to `end`.

        `left` marks those that were seen to go at `end`.
        """
        dated = ~np.isnan(start) & (end > entry)
        entry_age, end_age = (entry - start)[dated].astype(int), (end - start)[dated].astype(int)
        self._ages, self._dates = end_age[left[dated]], end[dated & left]
        self._at_risk = total_at_risk(entry_age, end_age)
        self._exits = np.bincount(self._ages, minlength=len(self._at_risk))

    def spikes(self) -> tuple[int, ...]:
        exits = self._exits
        found: list[int] = []
        for age in map(int, np.argsort(-exits, kind="stable")[: (exits >= SPIKE_EXITS).sum()]):
            if age < YOUNGEST_EXPIRY or any(abs(age - other) <= 2 * SLACK_DAYS for other in found):
                continue
            expected = self._ordinary_rate(age) * self._at_risk[age]
            on_one_date = np.unique_counts(self._dates[self._ages == age]).counts.max()
            if (
                exits[age] >= max(SPIKE_RATIO * expected, expected + SPIKE_EXITS)
                and on_one_date <= LARGEST_SHARE_OF_ONE_DATE * exits[age]
            ):
                found.append(age)
        return tuple(sorted(found))

    def ordinary_share(self, age: int) -> float:
        """The share of the exits around an expiry age that demand explains."""
        around = slice(age - SLACK_DAYS, age + SLACK_DAYS + 1)
        return self._ordinary_rate(age) * self._at_risk[around].sum() / max(self._exits[around].sum(), 1)

    def _ordinary_rate(self, age: int) -> float:
        distance = np.abs(np.arange(len(self._exits)) - age)
        near = (distance > SLACK_DAYS) & (distance <= NEIGHBOUR_DAYS)
        return (self._exits[near].sum() + 1) / (self._at_risk[near].sum() + 1)
