"""Solves the hedonic regression: a robust ridge in which each term learns its own penalty."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, inv

from forecourt.pricing.design import Design
from forecourt.pricing.features import PriceFeatures
from forecourt.pricing.terms import Term, starts

# Errors past this many standard deviations pull no harder (Huber's loss).
HUBER_LIMIT = 1.3
HUBER_STEPS = 6
# Each Huber step is lengthened by this factor. Any factor under 2 converges, and a larger one does so sooner.
HUBER_STRIDE = 1.5
LEARNING_STEPS = 2
# Each term's degrees of freedom are estimated from this many simulated markets, drawn from the prior.
DRAWS = 12
# The expected size of a term, and of the noise, count as this many observations.
PRIOR_WEIGHT = 2.0
TYPICAL_NOISE = 0.12
MIN_NOISE = 0.005
MAD_TO_SD = 1.4826
# Small blocks are eliminated together, up to about this many unknowns at a time.
BATCH = 64
# Working on the design matrix takes several copies of it, and is quickest in parts that fit the cache.
ROWS_AT_ONCE = 10_000


class BlockCholesky:
    """Solves a symmetric system in which most unknowns belong to one car model and meet no other model's.

    It eliminates each owner's unknowns, then factorises what remains of the shared ones.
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
            cells = met[:, None] * len(remainder) + met
            np.subtract.at(remainder.ravel(), cells.ravel(), (links.T @ through).ravel())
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


@dataclass(frozen=True)
class Ridge:
    """One regression problem. Its variances describe the market, not any one car."""

    terms: list[Term]
    matrix: sparse.csr_array
    precision: sparse.csr_array
    owners: np.ndarray
    log_price: np.ndarray
    # The cars that it is fitted on.
    is_seen: np.ndarray
    gram: sparse.csr_array
    variances: np.ndarray
    noise: float

    @classmethod
    def learn(cls, terms: list[Term], cars: PriceFeatures, log_price: np.ndarray) -> "Ridge":
        matrix, is_seen = Design(terms).matrix(cars), np.ones(len(cars), bool)
        variances = np.array([term.prior**2 for term in terms])
        blocks = [sparse.kron(sparse.eye_array(len(term.groups)), term.precision(), "coo") for term in terms]
        structure = (terms, matrix, sparse.block_diag(blocks, "csr"), _owners(terms, cars))
        ridge = cls(*structure, log_price, is_seen, _gram(matrix), variances, TYPICAL_NOISE)
        for _ in range(LEARNING_STEPS):
            ridge = ridge._with_better_variances()
        return ridge

    def without(self, held_out: np.ndarray) -> "Ridge":
        return replace(self, is_seen=~held_out, gram=self.gram - _gram(self.matrix[held_out]))

    def factorise(self) -> BlockCholesky:
        """Factorise the penalised normal equations.

        Their inverse, times the noise's variance, is the coefficients' covariance.
        """
        return BlockCholesky(self.gram + self._penalty(self.noise**2 / self.variances), self.owners)

    def solve(self, factors: BlockCholesky | None = None) -> np.ndarray:
        factors = factors or self.factorise()
        expected = self._expected()
        target = self.log_price - self.matrix @ expected
        limit = HUBER_LIMIT * self.noise
        coefficients = factors.solve(self.matrix.T @ (self.is_seen * target))
        # Outliers are clipped towards the fit instead of being reweighted, so every step can use one
        # factorisation.
        for _ in range(HUBER_STEPS):
            fitted = self.matrix @ coefficients
            drawn_in = fitted + np.clip(target - fitted, -limit, limit)
            step = factors.solve(self.matrix.T @ (self.is_seen * drawn_in)) - coefficients
            coefficients += HUBER_STRIDE * step
        return expected + coefficients

    def _expected(self) -> np.ndarray:
        parts = [term.expected() for term in self.terms]
        unlevelled = self.log_price - self.matrix @ np.concatenate(parts)
        parts[0] += np.median(unlevelled[self.is_seen])
        return np.concatenate(parts)

    def _penalty(self, strengths: np.ndarray) -> sparse.csr_array:
        return sparse.diags_array(np.repeat(strengths, np.diff(starts(self.terms)))) @ self.precision

    def _with_better_variances(self) -> "Ridge":
        """MacKay's update: a term's variance is its fitted size over its degrees of freedom."""
        factors, random = self.factorise(), np.random.default_rng(0)
        penalty = self._penalty(1 / self.variances)
        truths = np.vstack(
            [_draw(term, v, random) for term, v in zip(self.terms, self.variances, strict=True)]
        )
        errors = random.normal(0, self.noise, (len(self.log_price), DRAWS))
        recovered = factors.solve(self.gram @ truths + self.matrix.T @ errors)
        freedom = np.add.reduceat((recovered * (penalty @ recovered)).mean(axis=1), starts(self.terms)[:-1])

        coefficients = self.solve(factors)
        effects = coefficients - self._expected()
        size = np.add.reduceat(effects * (penalty @ effects), starts(self.terms)[:-1]) * self.variances
        priors = np.array([term.prior**2 for term in self.terms])
        variances = (size + PRIOR_WEIGHT * priors) / (freedom + PRIOR_WEIGHT)
        variances = np.where([term.is_held for term in self.terms], priors, variances)

        residuals = self.log_price - self.matrix @ coefficients
        squares = len(residuals) * (MAD_TO_SD * np.median(np.abs(residuals))) ** 2
        spare = max(len(residuals) - freedom.sum(), 0)
        noise = np.sqrt((squares + PRIOR_WEIGHT * TYPICAL_NOISE**2) / (spare + PRIOR_WEIGHT))
        return replace(self, variances=variances, noise=max(float(noise), MIN_NOISE))


def in_parts(rows: int) -> list[slice]:
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE)]


def _gram(matrix: sparse.csr_array) -> sparse.csr_array:
    parts = (matrix[rows] for rows in in_parts(matrix.shape[0]))
    return sum(part.T.tocsr() @ part for part in parts)


def _owners(terms: list[Term], cars: PriceFeatures) -> np.ndarray:
    """For each coefficient, the car model that it is about, or -1."""
    model = np.unique(cars.labels["model"], return_inverse=True)[1]
    owners = []
    for term in terms:
        of_group = np.full(len(term.groups), -1)
        if "model" in term.by:
            rows, groups = term.members(cars)
            of_group[groups] = model[rows]
        owners.append(np.repeat(of_group, len(term.knots)))
    return np.concatenate(owners)


def _draw(term: Term, variance: float, random: np.random.Generator) -> np.ndarray:
    root = np.linalg.cholesky(variance * np.linalg.inv(term.precision()))
    return (root @ random.normal(size=(len(term.groups), len(term.knots), DRAWS))).reshape(term.width, DRAWS)
