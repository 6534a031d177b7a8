"""Turns a long list of words or equipment into a few numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from forecourt.listings.arrays import frequent, items, look_up, sizes, unpack

# An entry that a handful of cars share would get an axis to itself.
MIN_CARS = 5
MAX_ENTRIES = 500


@dataclass(frozen=True)
class Embedding:
    entries: np.ndarray
    # A row for each entry, a column for each axis.
    loadings: np.ndarray
    centre: np.ndarray
    # Each entry's inverse document frequency, for TF-IDF. It is empty for MCA, which does not use it.
    rarity: np.ndarray

    def place(self, bag: np.ndarray) -> np.ndarray:
        """Each car's coordinates, unknown where it lists nothing."""
        table = _indicators(bag, self.entries)
        if len(self.rarity):
            table = _tf_idf(table, self.rarity)
        return np.where(sizes(bag)[:, None] > 0, table @ self.loadings - self.centre, np.nan)


def tf_idf_svd(bag: np.ndarray, axes: int) -> Embedding:
    entries = frequent(unpack(bag)[1], MIN_CARS, MAX_ENTRIES)
    table = _indicators(bag, entries)
    rarity = 1 + np.log(len(bag) / table.sum(axis=0))
    table = _tf_idf(table, rarity)
    loadings = _leading_axes((table.T @ table).toarray(), axes)
    return Embedding(entries, loadings, np.zeros(loadings.shape[1]), rarity)


def mca(bag: np.ndarray, axes: int) -> Embedding:
    """Multiple correspondence analysis. With yes-or-no items it is the PCA of their standardised columns."""
    listed = bag[sizes(bag) > 0]
    entries = frequent(unpack(listed)[1], MIN_CARS, MAX_ENTRIES)
    entries = entries[_indicators(listed, entries).sum(axis=0) < len(listed)]
    table, cars = _indicators(listed, entries), max(len(listed), 1)
    share = table.sum(axis=0) / cars
    spread = np.sqrt(share * (1 - share))
    correlation = ((table.T @ table).toarray() / cars - np.outer(share, share)) / np.outer(spread, spread)
    loadings = _leading_axes(correlation, axes) / spread[:, None] / np.sqrt(max(len(entries), 1))
    return Embedding(entries, loadings, share @ loadings, np.empty(0))


def fit_equipment(cars: pd.DataFrame, axes: int = 3) -> Embedding:
    """The main axes of a market's equipment. There are fewer, or none, where adverts list little."""
    return mca(items(cars, "equipment"), axes)


def equipment_scores(embedding: Embedding, cars: pd.DataFrame) -> pd.DataFrame:
    """Return columns `equipment_1`, `equipment_2` and so on. The first rises with more equipment."""
    scores = embedding.place(items(cars, "equipment"))
    return pd.DataFrame(scores, cars.index, [f"equipment_{axis + 1}" for axis in range(scores.shape[1])])


def _indicators(bag: np.ndarray, entries: np.ndarray) -> sparse.csr_array:
    rows, listed = unpack(bag)
    columns = look_up(entries, listed)
    known = columns >= 0
    starts = np.searchsorted(rows[known], np.arange(len(bag) + 1))
    return sparse.csr_array((np.ones(known.sum()), columns[known], starts), shape=(len(bag), len(entries)))


def _tf_idf(table: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    lengths = np.repeat(np.sqrt(table @ rarity**2), np.diff(table.indptr))
    return sparse.csr_array((rarity[table.indices] / lengths, table.indices, table.indptr), table.shape)


def _leading_axes(gram: np.ndarray, axes: int) -> np.ndarray:
    strengths, vectors = np.linalg.eigh(gram)
    leading = vectors[:, strengths > 1e-9][:, ::-1][:, :axes]
    return leading * np.where(leading.sum(axis=0) < 0, -1, 1)
