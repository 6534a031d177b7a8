"""A fitted hedonic regression: a price as a sum of effects, in which wear never adds value.

A car's wear is read from curves. Each term along a kind of wear, such as age, gives the car a line, and the
sum of those lines is the car's own curve for that kind. The curve is made to fall before it is read.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from forecourt.listings.arrays import UNSTATED, Columns, combine, look_up
from forecourt.pricing.design import Design, parts_of
from forecourt.pricing.features import DERIVED, WEAR, PriceFeatures
from forecourt.pricing.terms import GRIDS, Term, between

# Facts that no car lacks, or whose absence is itself the fact.
_NEVER_FILLED_IN = ("make", "model", "flags", "badge", "sporting", *DERIVED, *WEAR)
# Their effects are the market's level on a car's day, and not the car's own.
_OF_THE_LEVEL = ("days_ago", "found_in_place")
# A fact that a car does not state takes the usual effect among its peers. They are the narrowest of these
# groups that training saw.
_PEER_GROUPS = (("make",), ("model",), ("model", "fuel"), ("model", "fuel", "gearbox"))
# A group's mean is shrunk towards the next wider group's, which weighs as much as this many cars.
WIDER_GROUP_CARS = 0.5
# Every curve has this many points. One on a shorter grid repeats its last.
_POINTS = max(map(len, GRIDS.values()))


class Layout:
    """What each term of a design stands for. All the folds of a model share it."""

    def __init__(self, terms: list[Term]) -> None:
        self.design = Design(terms)
        self.kinds_of_wear = sorted({term.along for term in terms} & set(WEAR))
        self.optional_facts = sorted({term.fact for term in terms} - set(_NEVER_FILLED_IN))
        # For each term: its index in each of those two lists, or -1; and whether it is part of the market's
        # level.
        self.wear_of_term = np.array([_index_of(term.along, self.kinds_of_wear) for term in terms])
        self.fact_of_term = np.array([_index_of(term.fact, self.optional_facts) for term in terms])
        self.is_level = np.array([term.along in _OF_THE_LEVEL for term in terms])
        # Each group of a term along wear has a line. These are numbered in order.
        self.has_line = self.wear_of_term[self.design.term_of_group] >= 0
        self.line_of_group = np.cumsum(self.has_line) - 1
        self.line_count = int(self.has_line.sum())

    def place(self, cars: PriceFeatures) -> list["DesignRows"]:
        """Return the cars' design rows, in batches to keep memory use low."""
        return [DesignRows(self, cars[rows]) for rows in parts_of(cars)]

    def unstated(self, cars: PriceFeatures) -> np.ndarray:
        """Mark the optional facts (columns) that each car (a row) does not state."""
        return ~np.array([cars.stated(name) for name in self.optional_facts], bool).reshape(-1, len(cars)).T

    def known_facts(self, cars: PriceFeatures) -> dict[str, np.ndarray]:
        """For each fact, mark the cars that state a value for which the regression has an effect."""
        in_term = np.zeros((len(self.design.terms), len(cars)), bool)
        for rows in parts_of(cars):
            part = cars[rows]
            members = self.design.members(part)
            entries = self.design.entries(part, members.where(~self.has_line[members.group]))
            in_term[entries.term, rows.start + entries.car] = True
        known: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(cars), bool))
        for number in np.flatnonzero(in_term.any(axis=1)):
            known[self.design.terms[number].fact] |= in_term[number]
        return known


class DesignRows:
    """Some cars' rows of the design matrix, with their wear kept apart. All folds share them."""

    def __init__(self, layout: Layout, cars: PriceFeatures) -> None:
        self.count = len(cars)
        members = layout.design.members(cars)
        is_wear = layout.has_line[members.group]
        self.entries = layout.design.entries(cars, members.where(~is_wear))
        # A row for each car and kind of wear, with a 1 for each line that adds to that curve.
        worn, kinds = members.where(is_wear), len(layout.kinds_of_wear)
        curves, lines = worn.car * kinds + layout.wear_of_term[worn.term], layout.line_of_group[worn.group]
        shape = (len(cars) * kinds, layout.line_count)
        self.lines = sparse.csr_array((np.ones(len(lines)), (curves, lines)), shape)
        # For each car and kind of wear: the grid's point to its left, and how far it is towards the next.
        on_grid = [between(GRIDS[name], cars.numbers[name]) for name in layout.kinds_of_wear]
        self.left, self.share = (np.array(part).T for part in zip(*on_grid, strict=True))
        # The optional facts for which each car may take its peers' usual effect.
        self.imputed = self.unstated = layout.unstated(cars)
        self.peers = np.array([combine(*(cars.labels[name] for name in names)) for names in _PEER_GROUPS])


class Regression(NamedTuple):
    """The regression's log price for some cars, in parts."""

    # The market's level on each car's day, which is all but the same for any car on the reference day.
    level: np.ndarray
    unworn: np.ndarray
    wear: np.ndarray

    @property
    def log_price(self) -> np.ndarray:
        return self.level + self.unworn + self.wear

    def start(self, wear_kept: float) -> np.ndarray:
        """Return the log price that the trees start from, with only that share of the wear."""
        return self.level + self.unworn + wear_kept * self.wear

    @property
    def columns(self) -> Columns:
        return {"hedonic": self.unworn + self.wear, "hedonic wear": self.wear, "hedonic unworn": self.unworn}


@dataclass(frozen=True)
class Hedonic:
    """What is stored of one fold's regression."""

    coefficients: np.ndarray
    peers: np.ndarray
    # A row for each of `peers`, and a last one for the whole market. It holds the group's mean of each
    # optional effect and line, and the share of its cars that state each fact.
    usual: np.ndarray
    # The first and end column of each of those parts of a row.
    usual_columns: dict[str, list[int]]
    # The labels of the makes and families.
    families: np.ndarray
    # For each kind of wear, the share of cars at each point of its grid. There is a row for each of
    # `families`, and a last one for the whole market.
    shares: dict[str, np.ndarray]

    @classmethod
    def from_fit(
        cls, layout: Layout, coefficients: np.ndarray, placed: list[DesignRows], seen: np.ndarray
    ) -> "Hedonic":
        """`seen` marks the placed cars that the coefficients were fitted on."""
        effects = [_optional_effects(layout, coefficients, part) for part in placed]
        ends = np.cumsum([0, *(part.shape[1] for part in effects[0].values())]).tolist()
        columns = {name: ends[place : place + 2] for place, name in enumerate(effects[0])}
        values = np.empty((seen.sum(), ends[-1]), np.float32)
        for name, (first, end) in columns.items():
            values[:, first:end] = np.concatenate([part[name] for part in effects])[seen]
        del effects
        peers = np.hstack([part.peers for part in placed])[:, seen]
        left = np.concatenate([part.left for part in placed])[seen]
        share = np.concatenate([part.share for part in placed])[seen]
        spread = {
            name: _peer_means(peers[:2], _on_points(name, left[:, kind], share[:, kind]))
            for kind, name in enumerate(layout.kinds_of_wear)
        }
        shares = {name: means for name, (_, means) in spread.items()}
        return cls(coefficients, *_peer_means(peers, values), columns, spread["age"][0], shares)


class Regressor:
    """One fold's regression, rearranged into tables that price cars in a few matrix products."""

    def __init__(self, layout: Layout, hedonic: Hedonic) -> None:
        self._layout, self._hedonic = layout, hedonic
        facts, kinds, columns = layout.optional_facts, layout.kinds_of_wear, hedonic.usual_columns
        # What each column of `usual` adds where its fact is filled in: to the price, or to a curve.
        self._fact_of_column = np.zeros(hedonic.usual.shape[1], int)
        self._fills_price = np.zeros(hedonic.usual.shape[1])
        fills_curves = np.zeros((hedonic.usual.shape[1], len(kinds), _POINTS))
        lines = []
        for term, start in layout.design.with_starts():
            is_wear = term.along in kinds
            if is_wear:
                lines.append(_lines_of(term, start, hedonic.coefficients) @ _to_points(term))
            if term.fact in facts:
                usual = slice(*columns[f"line {start}" if is_wear else term.fact])
                self._fact_of_column[usual] = facts.index(term.fact)
                if is_wear:
                    fills_curves[usual, kinds.index(term.along)] = _to_points(term)
                else:
                    self._fills_price[usual] = 1
        self._lines = np.concatenate(lines)
        self._fills_curves = fills_curves.reshape(-1, len(kinds) * _POINTS)
        # Where most of its peers leave a fact out, a car without it is already the usual one.
        self._peers_state = hedonic.usual[:, [columns[f"states {name}"][0] for name in facts]] > 0.5
        self._shares = np.zeros((len(hedonic.families) + 1, len(kinds), _POINTS), np.float32)
        for kind, name in enumerate(kinds):
            self._shares[:, kind, : len(GRIDS[name])] = hedonic.shares[name]

    def predict(self, placed: list[DesignRows]) -> Regression:
        return Regression(*np.hstack([self._predict(part) for part in placed]))

    def curves(self, placed: list[DesignRows]) -> Columns:
        """For each kind of wear, each car's falling curve: a row with an entry for each point of the grid."""
        falling = np.concatenate([_falling(self._curves(part, self._filled(part))) for part in placed])
        return {name: falling[:, kind] for kind, name in enumerate(self._layout.kinds_of_wear)}

    def _predict(self, placed: DesignRows) -> np.ndarray:
        hedonic, entries, filled = self._hedonic, placed.entries, self._filled(placed)
        effects = entries.amount * hedonic.coefficients[entries.column]
        is_level = self._layout.is_level[entries.term]
        level = np.bincount(entries.car, effects * is_level, placed.count)
        unworn = np.bincount(entries.car, effects * ~is_level, placed.count) + filled @ self._fills_price

        curves = self._curves(placed, filled)
        falling = _falling(curves)
        # Forcing a curve to fall may change its shape, but must not move the mean price of the family's own
        # cars. So the mean shift over those cars is added back.
        shares = self._shares[_narrowest_known(hedonic.families, placed.peers[:2])]
        wear = _interpolate(falling, placed.left, placed.share) + ((curves - falling) * shares).sum(axis=2)
        return np.array([level, unworn, wear.sum(axis=1)])

    def _filled(self, placed: DesignRows) -> np.ndarray:
        """Return each car's row of `Hedonic.usual`, with zeros except for the facts that it leaves out."""
        peers = _narrowest_known(self._hedonic.peers, placed.peers)
        is_filled = placed.imputed & self._peers_state[peers]
        if "trim" in (facts := self._layout.optional_facts):
            # A full version that is silent on all-wheel drive has none. A car with no version may have it.
            is_filled |= placed.imputed & is_filled[:, [facts.index("trim")]]
        return self._hedonic.usual[peers] * is_filled[:, self._fact_of_column]

    def _curves(self, placed: DesignRows, filled: np.ndarray) -> np.ndarray:
        shape = (placed.count, -1, _POINTS)
        return (placed.lines @ self._lines).reshape(shape) + (filled @ self._fills_curves).reshape(shape)


def _index_of(name: str, names: list[str]) -> int:
    return names.index(name) if name in names else -1


def _lines_of(term: Term, start: int, coefficients: np.ndarray) -> np.ndarray:
    """A row for each of the term's groups, and a column for each knot."""
    return coefficients[start : start + term.width].reshape(-1, len(term.knots))


def _to_points(term: Term) -> np.ndarray:
    """The matrix that carries a line along wear from its knots to the points of a curve."""
    grid = GRIDS[term.along]
    points = grid[np.minimum(np.arange(_POINTS), len(grid) - 1)]
    return np.array([np.interp(points, term.knots, unit) for unit in np.eye(len(term.knots))])


def _optional_effects(layout: Layout, coefficients: np.ndarray, placed: DesignRows) -> Columns:
    """Return each car's own values of the parts that `Hedonic.usual` averages."""
    facts, entries = layout.optional_facts, placed.entries
    effects, fact_of_entry = entries.amount * coefficients[entries.column], layout.fact_of_term[entries.term]
    parts = {}
    for fact, name in enumerate(facts):
        own = fact_of_entry == fact
        parts[name] = np.bincount(entries.car[own], effects[own], placed.count)[:, None]
        parts[f"states {name}"] = ~placed.unstated[:, [fact]]
    first_line = 0
    for term, start in layout.design.with_starts():
        if term.along in layout.kinds_of_wear:
            if term.fact in facts:
                of_kind = slice(layout.kinds_of_wear.index(term.along), None, len(layout.kinds_of_wear))
                groups = placed.lines[of_kind, first_line : first_line + len(term.groups)]
                parts[f"line {start}"] = groups @ _lines_of(term, start, coefficients)
            first_line += len(term.groups)
    return {name: part.astype(np.float32) for name, part in parts.items()}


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


def _narrowest_known(known: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the index in `known` of each car's narrowest known group. `groups` go from wide to narrow."""
    places, *narrower = look_up(known, groups)
    for found in narrower:
        places = np.where(found >= 0, found, places)
    return places


def _on_points(wear: str, left: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Each car's weight on each point of a grid."""
    weights, rows = np.zeros((len(left), len(GRIDS[wear])), np.float32), np.arange(len(left))
    weights[rows, left], weights[rows, left + 1] = 1 - share, share
    return weights


def _falling(curves: np.ndarray) -> np.ndarray:
    """Force each curve to fall, by taking the mean of the falling curves just below and just above it.

    This changes a curve only around a rise: 5, 3, 4, 1 becomes 5, 3.5, 3.5, 1.
    """
    from_below = np.minimum.accumulate(curves, axis=-1)
    from_above = np.maximum.accumulate(curves[..., ::-1], axis=-1)[..., ::-1]
    return (from_below + from_above) / 2


def _interpolate(curves: np.ndarray, left: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Read each curve at its car's own age, mileage or damage."""
    points = curves.ravel()
    places = np.arange(0, len(points), _POINTS).reshape(left.shape) + left
    return points[places] + share * (points[places + 1] - points[places])
