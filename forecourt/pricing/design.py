"""Builds the regression's design matrix, for all of its terms at once.

A market has about a hundred terms. Looping over them would take most of the time of a valuation. So the
groups of all terms are kept in one table, and each step here is one array operation on that table.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse

from forecourt.listings.arrays import UNSTATED, combine, look_up
from forecourt.pricing.features import PriceFeatures
from forecourt.pricing.terms import Term, labels_of, memberships, starts

# Placing takes a few kilobytes for each car, so many cars are placed in parts.
CARS_AT_ONCE = 4_000


class Members(NamedTuple):
    """A row for each pair of a car and a known group that it belongs to."""

    car: np.ndarray
    term: np.ndarray
    # The group's place among all the terms' groups.
    group: np.ndarray

    def where(self, chosen: np.ndarray) -> "Members":
        return Members(self.car[chosen], self.term[chosen], self.group[chosen])


class Entries(NamedTuple):
    """The cells of the design matrix that are filled."""

    car: np.ndarray
    term: np.ndarray
    column: np.ndarray
    amount: np.ndarray


class Design:
    def __init__(self, terms: list[Term]) -> None:
        self.terms = terms
        self.starts = starts(terms)
        self.term_of_group = np.repeat(np.arange(len(terms)), [len(term.groups) for term in terms])
        self._first_columns = np.concatenate(
            [np.arange(start, start + term.width, len(term.knots)) for term, start in self.with_starts()]
        )
        keys = _group_keys(self.term_of_group, np.concatenate([term.groups for term in terms]))
        self._groups_by_key = np.argsort(keys)
        self._keys = keys[self._groups_by_key]
        self._is_line = np.array([bool(term.along) for term in terms])
        self._last_stretch = np.array([max(len(term.knots) - 2, 0) for term in terms])
        # Lines along one number with the same knots share an axis, so a car's place on it is found once.
        axes: dict[tuple[str, str, bytes], list[int]] = defaultdict(list)
        for number, term in enumerate(terms):
            axes[term.along, term.origin, term.knots.tobytes()].append(number)
        self._axes = [terms[numbers[0]] for numbers in axes.values()]
        self._axis_of_term = np.empty(len(terms), int)
        for axis, numbers in enumerate(axes.values()):
            self._axis_of_term[numbers] = axis
        # Terms that combine as many labels are worked on together. A bag gives a car several rows.
        self._bag_terms = [number for number, term in enumerate(terms) if term.has_bag]
        plain = [number for number, term in enumerate(terms) if not term.has_bag]
        self._labels = sorted({name for number in plain for name in terms[number].labels})
        by_length: dict[int, list[int]] = defaultdict(list)
        for number in plain:
            by_length[len(terms[number].labels)].append(number)
        self._plain_terms = np.concatenate(list(by_length.values()))
        self._combinations = [
            np.array([[self._labels.index(name) for name in terms[number].labels] for number in numbers]).T
            for numbers in by_length.values()
        ]

    def members(self, cars: PriceFeatures) -> Members:
        single = np.array([labels_of(cars, name) for name in self._labels])
        combined = np.concatenate([combine(*single[places]) for places in self._combinations])
        which, rows = np.nonzero(combined != UNSTATED)
        found = [(rows, self._plain_terms[which], combined[which, rows])]
        for number in self._bag_terms:
            rows, labels = memberships(cars, self.terms[number].by)
            found.append((rows, np.full(len(rows), number), labels))
        rows, terms, labels = map(np.concatenate, zip(*found, strict=True))
        places = look_up(self._keys, _group_keys(terms, labels))
        return Members(rows, terms, self._groups_by_key[places]).where(places >= 0)

    def entries(self, cars: PriceFeatures, members: Members) -> Entries:
        """Return the filled cells of the design matrix.

        A constant has a 1 in its group's column. A line shares that 1 between the two nearest knots: with
        knots at 4 and 5 years, a car of 4.25 years gets 0.75 and 0.25.
        """
        places = np.array([axis.place_on_knots(cars) for axis in self._axes])
        place = places[self._axis_of_term[members.term], members.car]
        is_stated = ~np.isnan(place)
        (rows, terms, groups), place = members.where(is_stated), place[is_stated]
        left = np.minimum(place.astype(int), self._last_stretch[terms])
        columns, share, is_line = self._first_columns[groups] + left, place - left, self._is_line[terms]
        return Entries(
            np.concatenate([rows, rows[is_line]], dtype=np.int32),
            np.concatenate([terms, terms[is_line]], dtype=np.int32),
            np.concatenate([columns, columns[is_line] + 1], dtype=np.int32),
            np.concatenate([1 - share, share[is_line]]),
        )

    def matrix(self, cars: PriceFeatures) -> sparse.csr_array:
        """A row for each car, and a column for each coefficient."""
        blocks = []
        for rows in parts_of(cars):
            part = cars[rows]
            entries, shape = self.entries(part, self.members(part)), (len(part), self.starts[-1])
            blocks.append(sparse.csr_array((entries.amount, (entries.car, entries.column)), shape))
            blocks[-1].eliminate_zeros()
        return sparse.vstack(blocks, format="csr")

    def with_starts(self) -> list[tuple[Term, int]]:
        """Each term, and its first column."""
        return list(zip(self.terms, self.starts.tolist(), strict=False))


def parts_of(cars: PriceFeatures) -> list[slice]:
    return [slice(start, start + CARS_AT_ONCE) for start in range(0, len(cars), CARS_AT_ONCE)]


def _group_keys(terms: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return combine(terms.astype(np.uint64), labels)
