"""Boosted trees: their inputs, their training and their stored form."""

import re
import threading
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from forecourt.listings.arrays import Columns, frequent, look_up, sizes
from forecourt.pricing.embedding import Embedding, mca
from forecourt.pricing.features import CIRCUMSTANCES, WEAR, PriceFeatures

EQUIPMENT_AXES = 4
# Labels with more values reach the trees only through their hedonic effect, which overfits less.
MAX_CATEGORIES = 24
MAX_MAKES = 60
# In a market of this many cars, the trees get half of their rounds. See `trust`.
HALF_TRUSTED_CARS = 200
MIN_CATEGORY_CARS = 10
# Folds are fitted side by side on one thread each, since LightGBM's own threads stall on a busy machine. Each
# fit holds a copy of its rows, so more would cost memory.
FOLDS_AT_ONCE = 2

_ALL_ROWS = slice(None)
_REPEATABLE = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "seed": 0, "verbose": -1}
# Prediction needs none of these lines, and they are half of a booster's text.
_STATISTICS = re.compile(r"^(tree_sizes|split_gain|leaf_weight|leaf_count|internal_\w+)=.*\n", re.MULTILINE)
_IMPORTING = threading.Lock()


def _lightgbm() -> ModuleType:
    """Import LightGBM when it is first needed. That is slow, and reading stored ratings has no use for it."""
    # If the import fails, as it does without OpenMP, Python hands a half-made module to any other thread that
    # was waiting for it. With the lock, each thread gets the real error.
    with _IMPORTING:
        import lightgbm

    return lightgbm


@dataclass(frozen=True)
class TreeInputs:
    """Turns features into columns. It learns from descriptions alone, never from prices."""

    numbers: list[str]
    categories: dict[str, np.ndarray]
    embeddings: dict[str, Embedding]

    @classmethod
    def for_market(cls, cars: PriceFeatures) -> "TreeInputs":
        numbers = [
            name
            for name, values in cars.numbers.items()
            if len(np.unique(values)) > 1 and name not in CIRCUMSTANCES
        ]
        common = {
            name: frequent(labels, MIN_CATEGORY_CARS, len(cars))
            for name, labels in cars.labels.items()
            # Trees would learn the habits of a small town's one dealer.
            if name != "location"
        }
        equipment = mca(cars.bags["equipment"], EQUIPMENT_AXES)
        return cls(
            numbers,
            {name: known for name, known in common.items() if 0 < len(known) <= MAX_CATEGORIES}
            | {"make": frequent(cars.labels["make"], MIN_CATEGORY_CARS, MAX_MAKES)},
            {"equipment": equipment} if len(equipment.centre) else {},
        )

    def columns(self, cars: PriceFeatures) -> Columns:
        columns = {name: cars.numbers[name] for name in self.numbers}
        for name, known in self.categories.items():
            columns[f"category {name}"] = look_up(known, cars.labels[name]) + 1.0
        for name, embedding in self.embeddings.items():
            columns |= {
                f"{name} {axis}": scores for axis, scores in enumerate(embedding.place(cars.bags[name]).T)
            }
        return columns | {"equipment count": sizes(cars.bags["equipment"]).astype(float)}


@dataclass(frozen=True)
class Trees:
    columns: list[str]
    text: bytes

    @classmethod
    def fit(
        cls,
        columns: Columns,
        target: np.ndarray,
        settings: dict[str, Any],
        weights: np.ndarray | None = None,
        rows: np.ndarray | slice = _ALL_ROWS,
    ) -> "Trees":
        """Learns from those `rows`. Choosing them here saves the caller a copy of every column."""
        lgb = _lightgbm()
        names = list(columns)
        categorical = [place for place, name in enumerate(names) if name.startswith("category ")]
        data = lgb.Dataset(
            _matrix(columns, names, rows),
            target[rows],
            weight=None if weights is None else weights[rows],
            categorical_feature=categorical,
        )
        booster = lgb.train(_REPEATABLE | settings, data, keep_training_booster=True)
        return cls(names, _STATISTICS.sub("", booster.model_to_string()).encode())

    @cached_property
    def _booster(self) -> Any:
        return _lightgbm().Booster(model_str=self.text.decode())

    def predict(self, columns: Columns) -> np.ndarray:
        matrix = _matrix(columns, self.columns)
        # Similar rows take similar paths through a tree, so sorting them makes prediction about a third
        # quicker.
        order, predicted = np.lexsort(matrix.T[2::-1]), np.empty(len(matrix))
        predicted[order] = self._booster.predict(matrix[order], num_threads=1)
        return predicted


def trust(cars: int) -> float:
    """Return the weight of the trees in a market of that size: 2% at 30 cars, 50% at 200, 96% at 1,000."""
    return cars**2 / (cars**2 + HALF_TRUSTED_CARS**2)


def rounds(cars: int, of_large_market: float) -> int:
    return max(round(trust(cars) * of_large_market), 1)


def falling_with_wear(columns: Columns) -> list[int]:
    """LightGBM's monotone constraints: down with wear, and up with any effect that wear lowers."""
    rising = ("hedonic", "hedonic wear")
    return [-1 if name in (*WEAR, "years_old") else int(name in rising) for name in columns]


def _matrix(columns: Columns, names: list[str], rows: np.ndarray | slice = _ALL_ROWS) -> np.ndarray:
    matrix = np.empty((len(names), len(columns[names[0]][rows])), np.float32)
    for place, name in enumerate(names):
        matrix[place] = columns[name][rows]
    return matrix.T
