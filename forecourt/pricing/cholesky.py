"""Solves a symmetric system in which most unknowns belong to one car model and meet no other model's."""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, inv

# Small blocks are eliminated together, up to about this many unknowns at a time.
BATCH = 128


class BlockCholesky:
    """Eliminates each owner's unknowns, then factorises what remains of the shared ones.

    A general sparse factorisation takes ten times as long, because the shared rows are nearly full.
    """

    def __init__(self, system: sparse.csr_array, owners: np.ndarray) -> None:
        """`owners` is negative for a shared unknown."""
        order = np.argsort(owners, kind="stable")
        self.shared, self.owned = np.split(order, [(owners < 0).sum()])
        starts = np.flatnonzero(np.diff(owners[self.owned], prepend=-1))
        starts = starts[np.diff(starts // BATCH, prepend=-1) > 0]
        self.batches = []
        remainder = system[self.shared][:, self.shared].toarray()
        rows = system[self.owned]
        inner, border = rows[:, self.owned], rows[:, self.shared]
        for start, end in zip(starts, [*starts[1:], len(self.owned)], strict=False):
            inverse = inv(inner[start:end, start:end].toarray(), check_finite=False, assume_a="pos")
            links = border[start:end].toarray()
            met = np.flatnonzero(links.any(axis=0))
            links = links[:, met]
            through = inverse @ links
            remainder.ravel()[(met[:, None] * len(remainder) + met).ravel()] -= (links.T @ through).ravel()
            self.batches.append((self.owned[start:end], inverse, met, through))
        self.factor = cho_factor(remainder, overwrite_a=True, check_finite=False)

    def solve(self, right: np.ndarray) -> np.ndarray:
        shared = right[self.shared]
        for places, _, met, through in self.batches:
            shared[met] -= through.T @ right[places]
        solution = np.empty_like(right)
        solution[self.shared] = shared = cho_solve(self.factor, shared, check_finite=False)
        for places, inverse, met, through in self.batches:
            solution[places] = inverse @ right[places] - through @ shared[met]
        return solution
