"""Finding the few cars that are worth comparing with a given one, without trying every pair."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

import numpy as np

from forecourt.listings.arrays import runs

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Lookup(Generic[Key, Item]):
    """Items filed under keys, in the order in which they were given. An item may have several keys."""

    def __init__(self, keyed: Iterable[tuple[Key, Item]]) -> None:
        self.groups: dict[Key, list[Item]] = defaultdict(list)
        for key, item in keyed:
            self.groups[key].append(item)

    def find(self, key: Key, most: int | None = None) -> list[Item]:
        """Return the items under a key, or only the last `most`, which keeps a crowded key cheap."""
        found = self.groups.get(key, [])
        return found[-most:] if most else found


class MileageLine:
    """Cars sorted by kind (make, family and year) and mileage, for searches by a range of mileage."""

    # The kinds lie this far apart on the line, which is further than any car is driven.
    _SPACING = 2.0**24

    def __init__(self, kinds: np.ndarray, mileages: np.ndarray) -> None:
        codes = np.unique(kinds, return_inverse=True)[1]
        self._positions = codes * self._SPACING + mileages.clip(0, self._SPACING / 2)
        self._order = np.argsort(self._positions)
        self._sorted = self._positions[self._order]

    def count(self, cars: np.ndarray, distance: float) -> np.ndarray:
        """How many of its kind lie within that distance of each of these cars, the car itself included."""
        starts, ends = self._spans(cars, distance)
        return ends - starts

    def pairs(self, cars: np.ndarray, distance: float) -> tuple[np.ndarray, np.ndarray]:
        """Pair each of these cars with every other of its kind within that distance, as two index arrays."""
        starts, ends = self._spans(cars, distance)
        on_line, of_car = runs(starts, ends - starts)
        ours, theirs = cars[of_car], self._order[on_line]
        return ours[ours != theirs], theirs[ours != theirs]

    def _spans(self, cars: np.ndarray, distance: float) -> tuple[np.ndarray, np.ndarray]:
        positions = self._positions[cars]
        starts = self._sorted.searchsorted(positions - distance, side="left")
        return starts, self._sorted.searchsorted(positions + distance, side="right")
