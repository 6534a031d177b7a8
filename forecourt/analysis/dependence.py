"""How much one field says about another."""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy import sparse, stats

from forecourt.analysis.cars import MEASURES
from forecourt.analysis.support import MIN_CARS, require, varying
from forecourt.pricing.features import CATEGORIES

SHUFFLES = 5


def associations(cars: pd.DataFrame) -> pd.DataFrame:
    """Cramér's V, and Theil's U of `field` when `given` is known, on the cars that state both.

    Both rise by chance with the number of values. A floor is the mean with one field shuffled.
    """
    labels = varying(cars.assign(model=cars["name"])[["make", "model", "segment", *CATEGORIES]])
    codes = {name: pd.factorize(column)[0] for name, column in labels.items()}
    rng, rows = np.random.default_rng(0), []
    for given, field in permutations(codes, 2):
        stated = (codes[given] >= 0) & (codes[field] >= 0)
        first, second = (pd.factorize(codes[name][stated])[0] for name in (given, field))
        if stated.sum() >= MIN_CARS and first.any() and second.any():
            v, u = _strengths(first, second)
            floors = np.mean([_strengths(first, rng.permutation(second)) for _ in range(SHUFFLES)], axis=0)
            rows.append([given, field, stated.sum(), v, floors[0], u, floors[1]])
    require(rows, "No two fields with words both vary, so there is no association to measure.")
    columns = ["given", "field", "cars", "cramers_v", "v_floor", "theils_u", "u_floor"]
    return pd.DataFrame(rows, columns=columns).sort_values("theils_u", ascending=False, ignore_index=True)


def correlations(cars: pd.DataFrame) -> pd.DataFrame:
    """Pearson's and Spearman's for each pair of figures, the strongest first."""
    figures = varying(cars[list(MEASURES)].assign(log_price=np.log(cars["price"])))
    both = {method: figures.corr(method, min_periods=MIN_CARS).stack() for method in ("pearson", "spearman")}
    table = pd.DataFrame(both).dropna().rename_axis(["first", "second"]).reset_index()
    table = table[table["first"] < table["second"]]
    require(len(table), "No two figures both vary, so there is no correlation to measure.")
    return table.sort_values("spearman", key=abs, ascending=False, ignore_index=True)


def _strengths(given: np.ndarray, field: np.ndarray) -> tuple[float, float]:
    """Return Cramér's V and Theil's U.

    The table is sparse, since one of models by trims has millions of empty cells.
    """
    cells = sparse.coo_array((np.ones(len(given)), (given, field))).tocsr().tocoo()
    rows, columns = np.bincount(given), np.bincount(field)
    phi_squared = (cells.data**2 / rows[cells.row] / columns[cells.col]).sum() - 1
    shared = stats.entropy(rows) + stats.entropy(columns) - stats.entropy(cells.data)
    return np.sqrt(max(phi_squared, 0) / (min(cells.shape) - 1)), max(shared, 0) / stats.entropy(columns)
