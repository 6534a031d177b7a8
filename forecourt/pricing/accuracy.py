"""How good estimates and ranges were. Every figure is in percent."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

# The share of asking prices that `low` to `high` should hold.
COVERAGE = 0.90
# Log errors are capped here, at about a factor of two. A larger miss usually means that the listing is wrong,
# not the model, so it would only add noise.
ERROR_CAP = 0.7
# The sets of cars that errors are measured on, keyed by the prefix of the stored figures' names, as in
# `later_verdict_median_ape`. The most informative set comes first.
BASES = {
    "later_verdict_": "later cars that got a verdict",
    "verdict_": "cars that got a verdict, out of fold",
    "later_": "later cars, with or without a verdict",
    "": "cars with or without a verdict, out of fold",
}
# A figure with this prefix is the previous champion's error on the same cars.
CHAMPION = "champion_"
# Fewer cars say more about their luck than about the model.
FEWEST_MEASURED = 30


@dataclass(frozen=True)
class TypicalError:
    """A model's median error, which every command and page shows as its headline accuracy."""

    error: float
    coverage: float
    cars: int
    basis: str
    # The previous champion's error on the same cars.
    champion_error: float | None = None

    @classmethod
    def of(cls, errors: Mapping[str, float]) -> "TypicalError":
        prefix = next((prefix for prefix in BASES if errors.get(f"{prefix}cars", 0) >= FEWEST_MEASURED), "")
        error, coverage, cars = (errors[prefix + name] for name in ("median_ape", "coverage", "cars"))
        return cls(error, coverage, int(cars), BASES[prefix], errors.get(f"{CHAMPION}{prefix}median_ape"))

    def __str__(self) -> str:
        before = (
            f" The version before had {self.champion_error:.1f}% on the same cars."
            if self.champion_error
            else ""
        )
        return (
            f"The typical error is {self.error:.1f}%: half of the fair prices were that near the asking "
            f"price, on {self.cars:,} {self.basis}. The 90% range held {self.coverage:.0f}% of them.{before}"
        )


def accuracy(
    price: ArrayLike, fair: ArrayLike, low: ArrayLike | None = None, high: ArrayLike | None = None
) -> dict[str, float]:
    """Return `cars`, `mape`, `median_ape` and `median_bias`.

    Given a range, it adds `coverage` and `interval_score`. Rows without a price or an estimate are left out.
    If no row is left, only `cars` is returned.
    """
    asked, estimated = np.asarray(price, dtype=float), np.asarray(fair, dtype=float)
    known = (asked > 0) & (estimated > 0)
    if not known.any():
        return {"cars": 0}
    asked = asked[known]
    error = estimated[known] / asked - 1
    shares = {
        "mape": np.abs(error).mean(),
        "median_ape": np.median(np.abs(error)),
        "median_bias": np.median(error),
    }
    if low is not None and high is not None:
        lower, upper = np.asarray(low, dtype=float)[known], np.asarray(high, dtype=float)[known]
        missed_by = np.abs(np.log(np.clip(asked, lower, upper) / asked))
        shares["coverage"] = (missed_by == 0).mean()
        # Gneiting and Raftery's score, on log prices: the width, plus a fine for each miss.
        shares["interval_score"] = (np.log(upper / lower) + 2 / (1 - COVERAGE) * missed_by).mean()
    return {"cars": len(asked)} | {name: round(100 * float(share), 3) for name, share in shares.items()}
