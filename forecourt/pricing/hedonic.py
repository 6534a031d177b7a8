"""A fitted hedonic regression: a price as a sum of effects, in which wear never adds value."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from forecourt.pricing.features import WEAR, Features, look_up
from forecourt.pricing.terms import GRIDS, Term, between

# Facts that no car lacks, or whose absence is itself the fact.
_NEVER_FILLED_IN = ("make", "model", "name", "flags", "classic_age", "days_ago", "found_in_place", *WEAR)
# A model's usual equipment, engine and so on lean on the whole market's as if it gave this many cars.
MARKET_WEIGHT = 0.3


@dataclass(frozen=True)
class Hedonic:
    terms: list[Term]
    coefficients: np.ndarray
    models: np.ndarray
    # By fact: its mean effect in each of `models`, then in the market. It stands in where a car does not state it.
    usual: dict[str, np.ndarray]

    @classmethod
    def from_fit(cls, terms: list[Term], coefficients: np.ndarray, cars: Features) -> "Hedonic":
        models, model = np.unique(cars.labels["model"], return_inverse=True)
        usual = {}
        for name, effect in cls(terms, coefficients, models, {}).effects(cars).items():
            stated = cars.stated(name)
            if name in _NEVER_FILLED_IN or not stated.any():
                continue
            market = effect[stated].mean()
            totals, counts = (np.bincount(model, values * stated, len(models)) for values in (effect, 1.0))
            usual[name] = np.append((totals + MARKET_WEIGHT * market) / (counts + MARKET_WEIGHT), market)
        return cls(terms, coefficients, models, usual)

    def effects(self, cars: Features) -> dict[str, np.ndarray]:
        """What each fact adds to each car's log price."""
        effects: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(cars)))
        curves: dict[str, list[tuple[Term, np.ndarray]]] = defaultdict(list)
        start = 0
        for term in self.terms:
            values = self.coefficients[start : start + term.width]
            start += term.width
            if term.along in WEAR:
                curves[term.along].append((term, values))
            else:
                rows, columns, amounts = term.entries(cars)
                effects[term.subject] += np.bincount(rows, amounts * values[columns], len(cars))
        for name, parts in curves.items():
            effects[name] = _wear(name, parts, cars)
        model = look_up(self.models, cars.labels["model"])
        for name, usual in self.usual.items():
            effects[name] = np.where(cars.stated(name), effects[name], usual[model])
        return dict(effects)


def _wear(name: str, parts: list[tuple[Term, np.ndarray]], cars: Features) -> np.ndarray:
    """Each car's own curve along one kind of wear, made to fall throughout, read at the car's value."""
    grid = GRIDS[name]
    curve = np.zeros((len(cars) if any(term.by for term, _ in parts) else 1, len(grid)))
    for term, values in parts:
        left, share = between(term.knots, grid)
        table = values.reshape(len(term.groups), -1)
        rows, groups = term.members(cars) if term.by else (slice(None), [0])
        lines = table[groups]
        curve[rows] += lines[:, left] * (1 - share) + lines[:, left + 1] * share
    # The mean of the two falling envelopes changes a curve only around the place where it rises.
    curve = (
        np.minimum.accumulate(curve, axis=1) + np.maximum.accumulate(curve[:, ::-1], axis=1)[:, ::-1]
    ) / 2
    left, share = between(grid, cars.numbers[name])
    rows = np.arange(len(curve))
    return curve[rows, left] + share * (curve[rows, left + 1] - curve[rows, left])
