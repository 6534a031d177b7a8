"""Learns how often a source misses cars still on offer, and so how long an absence must last."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

# An absence is long enough once no more than this share of such absences have ended in a return.
TOLERATED_RETURNS = 0.06
# In looks. Longer absences count as this long.
LONGEST_ABSENCE = 60
# A scope with few absences borrows its feed's share of returns, which is weighted as this many absences. The
# feed's share is pulled towards zero with the same weight.
PRIOR_ABSENCES = 20
# Each look multiplies the counts by this, so that a mended source is trusted again. A count halves in about
# 70 looks.
DECAY_PER_LOOK = 0.99
_NEGLIGIBLE = 0.05


@dataclass
class Flicker:
    # A list for each scope. Item 0 counts the absences that began, and item n those that ended in a return
    # after n looks.
    counts: dict[str, list[float]] = field(default_factory=dict)

    def note_return(self, scope: str, absences: int) -> None:
        counts, absences = self.counts.setdefault(scope, [0.0]), min(absences, LONGEST_ABSENCE)
        counts.extend([0.0] * (absences + 1 - len(counts)))
        counts[absences] += 1

    def note_look(self, covered: Iterable[str], began: Mapping[str, int]) -> None:
        for scope in covered:
            counts = [DECAY_PER_LOOK * count for count in self.counts.get(scope, [0.0])]
            counts[0] += began.get(scope, 0)
            while len(counts) > 1 and counts[-1] < _NEGLIGIBLE:
                counts.pop()
            self.counts[scope] = counts

    def patience(self, scopes: Sequence[str]) -> np.ndarray:
        """Return how many absences in a row each scope needs before a listing is gone.

        If 30% of absences of three looks or more ended in a return, but only 4% of those of four or more, it
        needs four.
        """
        places = {scope: place for place, scope in enumerate(sorted(self.counts))}
        table = np.zeros((len(places) + 1, LONGEST_ABSENCE + 1))
        for scope, place in places.items():
            table[place, : len(self.counts[scope])] = self.counts[scope]
        # Of the absences that lasted each length or longer: those that ended in a return, and all.
        returned = np.cumsum(table[:, :0:-1], axis=1)[:, ::-1]
        lasted = returned + np.maximum(table[:, :1] - returned[:, :1], 0)
        of_feed = returned.sum(axis=0) / (lasted.sum(axis=0) + PRIOR_ABSENCES)
        shares = (returned + PRIOR_ABSENCES * of_feed) / (lasted + PRIOR_ABSENCES)
        needed = 1 + (shares > TOLERATED_RETURNS).sum(axis=1)
        return needed[[places.get(scope, -1) for scope in scopes]]
