"""A fitted hedonic regression: a price as a sum of effects, in which wear never adds value."""

from dataclasses import dataclass

import numpy as np

from forecourt.pricing.features import TIMING, WEAR, Features, look_up
from forecourt.pricing.terms import GRIDS, Term, between, starts

# Facts that no car lacks, or whose absence is itself the fact.
_NEVER_FILLED_IN = ("make", "model", "name", "flags", *TIMING, *WEAR)
# A model's usual equipment, engine and so on lean on the whole market's as if it gave this many cars.
MARKET_WEIGHT = 0.3
# A fact that this share of adverts state is missing only by accident.
CUSTOMARY_SHARE = 0.95


@dataclass(frozen=True)
class _Line:
    """A term along one kind of wear."""

    columns: slice
    # Carries values from the term's knots to the grid.
    to_grid: np.ndarray
    # Each car's group, or -1. None for a line that all cars share.
    groups: np.ndarray | None


class Placed:
    """Where some cars fall in each term. Every fold's coefficients are read from the same places."""

    def __init__(self, terms: list[Term], cars: Features) -> None:
        self.cars = cars
        self.lines: dict[str, list[_Line]] = {}
        entries: dict[str, list[tuple[np.ndarray, ...]]] = {}
        for term, start in zip(terms, starts(terms), strict=False):
            if term.along in WEAR:
                groups = term.group_of(cars) if term.by else None
                line = _Line(slice(start, start + term.width), term.to_grid, groups)
                self.lines.setdefault(term.along, []).append(line)
            else:
                rows, columns, amounts = term.entries(cars)
                entries.setdefault(term.subject, []).append((rows, start + columns, amounts))
        self.entries = {
            name: [np.concatenate(part) for part in zip(*parts, strict=True)]
            for name, parts in entries.items()
        }
        self.on_grid = {name: between(GRIDS[name], cars.numbers[name]) for name in self.lines}
        self.stated = {name: cars.stated(name) for name in entries if name not in _NEVER_FILLED_IN}

    def plain_effects(self, coefficients: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: np.bincount(rows, amounts * coefficients[columns], len(self.cars)).astype(float)
            for name, (rows, columns, amounts) in self.entries.items()
        }

    def wear_effect(self, name: str, coefficients: np.ndarray) -> np.ndarray:
        """Each car's own curve along one kind of wear, made to fall throughout, read at the car's value."""
        curve = np.zeros((1, len(GRIDS[name])))
        for line in self.lines[name]:
            values = coefficients[line.columns].reshape(-1, len(line.to_grid))
            if line.groups is not None:
                values = values[line.groups] * (line.groups >= 0)[:, None]
            curve = curve + values @ line.to_grid
        # The mean of the two falling envelopes changes a curve only around the place where it rises.
        curve = np.minimum.accumulate(curve, axis=1) + np.maximum.accumulate(curve[:, ::-1], axis=1)[:, ::-1]
        (left, share), rows = self.on_grid[name], np.arange(len(curve))
        return (curve[rows, left] + share * (curve[rows, left + 1] - curve[rows, left])) / 2


@dataclass(frozen=True)
class Hedonic:
    coefficients: np.ndarray
    models: np.ndarray
    # For each optional fact, the share of cars that state it.
    stated: dict[str, float]
    # A row for each of those facts: its mean effect in each of `models`, then in the market.
    usual: np.ndarray

    @classmethod
    def from_fit(cls, coefficients: np.ndarray, placed: Placed, seen: np.ndarray) -> "Hedonic":
        """`seen` marks the placed cars that the coefficients were fitted on."""
        models, model = np.unique(placed.cars.labels["model"][seen], return_inverse=True)
        effects, usual = placed.plain_effects(coefficients), []
        for name in placed.stated:
            effect = effects[name][seen]
            totals = np.bincount(model, effect) + MARKET_WEIGHT * effect.mean()
            usual.append(np.append(totals / (np.bincount(model) + MARKET_WEIGHT), effect.mean()))
        stated = {name: float(rows[seen].mean()) for name, rows in placed.stated.items()}
        return cls(coefficients, models, stated, np.array(usual))

    def effects(self, placed: Placed) -> dict[str, np.ndarray]:
        """What each fact adds to each car's log price.

        An unstated fact takes its model's usual effect, unless leaving it out says something. It does
        where adverts often leave it out and this one is otherwise complete.
        """
        effects = placed.plain_effects(self.coefficients)
        model = look_up(self.models, placed.cars.labels["model"])
        customary = [placed.stated[name] for name, share in self.stated.items() if share >= CUSTOMARY_SHARE]
        complete = np.mean(customary, axis=0) ** 2 if customary else 1.0
        for (name, share), usual in zip(self.stated.items(), self.usual, strict=True):
            telling = complete * min((1 - share) / (1 - CUSTOMARY_SHARE), 1)
            effects[name] = np.where(placed.stated[name], effects[name], (1 - telling) * usual[model])
        return effects | {name: placed.wear_effect(name, self.coefficients) for name in placed.lines}
