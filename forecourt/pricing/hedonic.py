"""A fitted hedonic regression: a price as a sum of effects, in which wear never adds value."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from forecourt.listings.arrays import UNSTATED, combine, look_up
from forecourt.pricing.features import DERIVED, WEAR, Features
from forecourt.pricing.terms import GRIDS, Term, between, starts

# Facts that no car lacks, or whose absence is itself the fact.
_NEVER_FILLED_IN = ("make", "model", "flags", "badge", "sporting", *DERIVED, *WEAR)
# What a car does not state is taken from its peers: the narrowest of these groups that training saw.
_PEER_GROUPS = (("make",), ("model",), ("model", "fuel"), ("model", "fuel", "gearbox"))
# Each group leans on the next wider one as if that gave this many cars.
WIDER_GROUP_CARS = 0.5


@dataclass(frozen=True)
class _Line:
    """A term along one kind of wear."""

    term: Term
    start: int
    # Each car's group, or -1. A line that all cars share has one entry.
    groups: np.ndarray

    @property
    def name(self) -> str:
        return f"line {self.start}"

    @property
    def fact(self) -> str:
        return self.term.by[-1] if self.term.by else self.term.along

    def values(self, coefficients: np.ndarray) -> np.ndarray:
        table = coefficients[self.start : self.start + self.term.width].reshape(-1, len(self.term.knots))
        return table[self.groups] * (self.groups >= 0)[:, None]


class Placed:
    """Where some cars fall in each term. Every fold's coefficients are read from the same places."""

    def __init__(self, terms: list[Term], cars: Features) -> None:
        self.cars = cars
        self.lines: list[_Line] = []
        entries: dict[str, list[tuple[np.ndarray, ...]]] = {}
        for term, start in zip(terms, starts(terms), strict=False):
            if term.along in WEAR:
                self.lines.append(_Line(term, start, term.group_of(cars) if term.by else np.zeros(1, int)))
            else:
                rows, columns, amounts = term.entries(cars)
                entries.setdefault(term.subject, []).append((rows, start + columns, amounts))
        self.entries = {
            name: [np.concatenate(part) for part in zip(*parts, strict=True)]
            for name, parts in entries.items()
        }
        self.on_grid = {name: between(GRIDS[name], cars.numbers[name]) for name in WEAR if cars.has(name)}
        facts = sorted({*entries, *(line.fact for line in self.lines)} - {*_NEVER_FILLED_IN})
        # For each optional fact, the cars that leave it out, and so take their peers' usual effect.
        self.imputed = {name: ~cars.stated(name) for name in facts}
        self.peers = np.array([combine(*(cars.labels[name] for name in names)) for names in _PEER_GROUPS])

    def has_effect(self, name: str) -> np.ndarray:
        """Whether each car states a value of this optional fact that the regression knows."""
        if name in self.entries:
            return np.bincount(self.entries[name][0], minlength=len(self.cars)) > 0
        return ~self.imputed.get(name, np.ones(len(self.cars), bool))

    def effect(self, name: str, coefficients: np.ndarray) -> np.ndarray:
        rows, columns, amounts = self.entries[name]
        return np.bincount(rows, amounts * coefficients[columns], len(self.cars)).astype(float)


@dataclass(frozen=True)
class Hedonic:
    coefficients: np.ndarray
    peers: np.ndarray
    # The mean of each optional effect and line, and the share that states each fact:
    # a row for each of `peers`, then one for the market.
    usual: np.ndarray
    usual_columns: dict[str, list[int]]
    # Makes and families; and for each of them and then for the market, the share of its cars at each point
    # of each grid of wear.
    families: np.ndarray
    shares: dict[str, np.ndarray]

    @classmethod
    def from_fit(cls, coefficients: np.ndarray, placed: Placed, seen: np.ndarray) -> "Hedonic":
        """`seen` marks the placed cars that the coefficients were fitted on."""
        facts = placed.imputed
        parts = {n: placed.effect(n, coefficients)[seen, None] for n in placed.entries if n in facts}
        parts |= {line.name: line.values(coefficients)[seen] for line in placed.lines if line.fact in facts}
        parts |= {f"states {name}": placed.cars.stated(name)[seen, None] for name in facts}
        ends = np.cumsum([0, *(part.shape[1] for part in parts.values())]).tolist()
        values = np.hstack([np.empty((seen.sum(), 0), np.float32), *parts.values()], dtype=np.float32)
        columns = {name: ends[place : place + 2] for place, name in enumerate(parts)}
        spread = {
            name: _peer_means(placed.peers[:2, seen], _on_points(name, *placed.on_grid[name])[seen])
            for name in {line.term.along for line in placed.lines}
        }
        shares = {name: spread[name][1] for name in sorted(spread)}
        return cls(
            coefficients, *_peer_means(placed.peers[:, seen], values), columns, spread["age"][0], shares
        )

    def effects(self, placed: Placed) -> dict[str, np.ndarray]:
        """What each fact adds to each car's log price."""
        peers = _narrowest(self.peers, placed.peers)
        imputed = self._imputed(placed, peers)

        def fill(name: str, fact: str) -> np.ndarray | float:
            if fact not in imputed or not imputed[fact].any():
                return 0.0
            return imputed[fact][:, None] * self.usual[peers, slice(*self.usual_columns[name])]

        effects = {
            name: placed.effect(name, self.coefficients) + np.ravel(fill(name, name))
            for name in placed.entries
        }
        curves: dict[str, np.ndarray] = {}
        for line in placed.lines:
            values = line.values(self.coefficients) + fill(line.name, line.fact)
            curves[line.term.along] = curves.get(line.term.along, 0) + values @ line.term.to_grid
        families = _narrowest(self.families, placed.peers[:2])
        for name, curve in curves.items():
            effects[name] = _read(falling := _falling(curve), *placed.on_grid[name])
            # The constraint may change a curve's shape, but not the level of the family's own cars.
            effects[name] += ((curve - falling) * self.shares[name][families]).sum(axis=1)
        return effects

    def _imputed(self, placed: Placed, peers: np.ndarray) -> dict[str, np.ndarray]:
        # Where most of its peers leave a fact out, a car without it is already the usual one.
        shares = {n: self.usual[peers, self.usual_columns[f"states {n}"][0]] for n in placed.imputed}
        return {name: rows & (shares[name] > 0.5) for name, rows in placed.imputed.items()}


def _peer_means(labels: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    peers = np.unique(labels[labels != UNSTATED])
    means = np.tile(values.mean(axis=0, dtype=float), (len(peers) + 1, 1))
    wider = np.full(len(values), -1)
    for level in labels:
        group = look_up(peers, level)
        rows = np.flatnonzero(group >= 0)
        members = sparse.csr_array((np.ones(len(rows)), (group[rows], rows)), (len(peers), len(values)))
        groups, first, counts = np.unique(group[rows], return_index=True, return_counts=True)
        totals = (members @ values)[groups] + WIDER_GROUP_CARS * means[wider[rows[first]]]
        means[groups] = totals / (counts[:, None] + WIDER_GROUP_CARS)
        wider = np.where(group >= 0, group, wider)
    return peers, means.astype(np.float32)


def _narrowest(known: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each car's place in `known`, by the last of its groups that is there."""
    places = np.full(groups.shape[1], -1)
    for labels in groups:
        places = np.where((found := look_up(known, labels)) >= 0, found, places)
    return places


def _on_points(wear: str, left: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Each car's weight on each point of a grid."""
    weights, rows = np.zeros((len(left), len(GRIDS[wear])), np.float32), np.arange(len(left))
    weights[rows, left], weights[rows, left + 1] = 1 - share, share
    return weights


def _falling(curves: np.ndarray) -> np.ndarray:
    """The mean of the two falling envelopes changes a curve only around the place where it rises."""
    return (
        np.minimum.accumulate(curves, axis=1) + np.maximum.accumulate(curves[:, ::-1], axis=1)[:, ::-1]
    ) / 2


def _read(curves: np.ndarray, left: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Each car's curve at its own wear. One curve may serve all."""
    rows = np.arange(len(curves))
    return curves[rows, left] + share * (curves[rows, left + 1] - curves[rows, left])
