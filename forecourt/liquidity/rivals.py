"""How many cars like this one were on offer on a day, and how fast they had lately been going."""

import numpy as np
import pandas as pd

from forecourt.liquidity.days import day_keys, day_numbers
from forecourt.liquidity.spells import Stays
from forecourt.listings.arrays import UNSTATED, Cars, combine, hashes, look_up, numbers
from forecourt.pricing.naming import family_labels

# Recent exit rates look back this far.
WINDOW_DAYS = 45
# A group's pace is shrunk towards the market's, which weighs as much as this many exits.
PRIOR_EXITS = 15
# Rivals are of the same model and at most this many years older or younger.
RIVAL_YEARS = 1


def group_labels(cars: Cars, years_on: int = 0) -> dict[str, np.ndarray]:
    """The label of each car's model, rivals and place."""
    model = family_labels(cars)
    year = np.nan_to_num(np.clip(numbers(cars, "year") + years_on, 0, 9999)).astype(np.uint64)
    return {"model": model, "rivals": combine(model, year), "place": hashes(cars, "location")}


class Rivalry:
    """The stock and the exits of each group of `group_labels`, through time."""

    def __init__(self, listings: pd.DataFrame, stays: Stays, lag: int) -> None:
        """`lag` is the number of days that it takes to confirm an exit."""
        listings = listings[["make", "family", "year", "location", "last_seen"]]
        listings = listings.loc[stays.adverts.index]
        adverts = stays.adverts.assign(last=day_numbers(listings, "last_seen"))
        years = [group_labels(listings, step) for step in range(-RIVAL_YEARS, RIVAL_YEARS + 1)]
        own = years[RIVAL_YEARS]
        self._lag = lag
        self._market = _Tally(adverts, [np.ones(len(adverts), dtype=np.uint64)])
        self._tallies = {name: _Tally(adverts, [own[name]]) for name in ("model", "place")}
        self._tallies["rivals"] = _Tally(adverts, [labels["rivals"] for labels in years])

    def labels(self) -> dict[str, np.ndarray]:
        """The groups that have ever held an advert, sorted."""
        return {name: tally.labels[tally.labels != UNSTATED] for name, tally in self._tallies.items()}

    def on(self, name: str, labels: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's stock, and its exit rate over the market's, as known on each day."""
        tally, known = self._tallies[name], days - self._lag
        all_exits, all_exposure = self._market.flow(np.ones(len(days), dtype=np.uint64), known)
        exits, exposure = tally.flow(labels, known)
        expected = exposure * all_exits / np.maximum(all_exposure, 1)
        return tally.stock(labels, known), (exits + PRIOR_EXITS) / (expected + PRIOR_EXITS)


class _Tally:
    def __init__(self, adverts: pd.DataFrame, memberships: list[np.ndarray]) -> None:
        self.labels, group = np.unique(np.concatenate(memberships), return_inverse=True)

        def column(name: str) -> np.ndarray:
            return np.tile(adverts[name].to_numpy(), len(memberships))

        gone = column("gone") & column("is_last")
        self._arrivals = _RunningTotals(group, column("first"))
        self._departures = _RunningTotals(group, column("last") + 1)
        self._entries, self._ends = (
            _RunningTotals(group, column("entry")),
            _RunningTotals(group, column("end")),
        )
        self._exits = _RunningTotals(group[gone], column("end")[gone])

    def stock(self, labels: np.ndarray, days: np.ndarray) -> np.ndarray:
        groups = look_up(self.labels, labels)
        return self._arrivals.until(groups, days)[0] - self._departures.until(groups, days)[0]

    def flow(self, labels: np.ndarray, days: np.ndarray) -> np.ndarray:
        """Exits, and days of exposure to them, in the window that ends on each day."""
        groups = look_up(self.labels, labels)
        return self._so_far(groups, days) - self._so_far(groups, days - WINDOW_DAYS)

    def _so_far(self, groups: np.ndarray, days: np.ndarray) -> np.ndarray:
        exposure = self._entries.until(groups, days)[1] - self._ends.until(groups, days)[1]
        return np.array([self._exits.until(groups, days)[0], exposure])


class _RunningTotals:
    """Running totals of dated events, by group."""

    def __init__(self, groups: np.ndarray, days: np.ndarray) -> None:
        keys = day_keys(groups, days)
        order = np.argsort(keys)
        self._keys, self._day_sums = keys[order], np.append(0, np.cumsum(days[order]))

    def until(self, groups: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of events up to each day, and the sum of the days that have passed since each."""
        first = np.searchsorted(self._keys, day_keys(groups, np.zeros(1)))
        after = np.searchsorted(self._keys, day_keys(groups, days), side="right")
        return after - first, (after - first) * days - (self._day_sums[after] - self._day_sums[first])
