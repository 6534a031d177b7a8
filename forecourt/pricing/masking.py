"""Keeps an estimate unbiased when details are left out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.listings.arrays import Cars, is_known
from forecourt.listings.record import PANELS
from forecourt.pricing.features import CATEGORIES, DAMAGE, DERIVED, VERSION, FeatureReader, PriceFeatures

# Each copy costs training time and takes a little of the trees' attention from full adverts.
COPY_SHARE = 0.3
MIN_COPIES = 3000
# The rest of the copies keep each detail with even odds.
BARE_SHARE = 0.5
_ESSENTIAL = ("make", "model", "use", "age", "mileage", *DERIVED)
# What people know of a car without its advert at hand.
MAIN_DETAILS = ("version", "fuel", "gearbox", "engine_cc", "power_hp", "location")


def with_masked_copies(cars: PriceFeatures) -> tuple[PriceFeatures, np.ndarray]:
    """The cars and then copies with details left out, and for each row the car that it came from."""
    random = np.random.default_rng(0)
    copies = min(max(int(COPY_SHARE * len(cars)), MIN_COPIES), len(cars))
    source = np.append(np.arange(len(cars)), random.choice(len(cars), copies, replace=False))
    features = cars[source]
    bare = random.random(copies) < BARE_SHARE
    together = [DAMAGE, VERSION]
    alone = [name for name in (*cars.labels, *cars.numbers, *cars.bags) if name not in _ESSENTIAL]
    for names in together + [(name,) for name in alone if name not in (*DAMAGE, *VERSION)]:
        features.forget(names, len(cars) + np.flatnonzero(bare | (random.random(copies) < 0.5)))
    return features, source


@dataclass(frozen=True)
class OmissionBias:
    """How far leaving details out still lowers the median estimate, in log price.

    It is measured for each detail alone, for all but MAIN_DETAILS, and for all. Other combinations are
    interpolated by a quadratic kernel, which gives 0 for a car that leaves nothing out.
    """

    # Each detail is a group of columns.
    details: list[list[str]]
    # A row for each measured combination, with 1 for each detail left out.
    combinations: np.ndarray
    weights: np.ndarray

    @classmethod
    def measure(
        cls, cars: pd.DataFrame, reader: FeatureReader, estimate: Callable[[pd.DataFrame], pd.DataFrame]
    ) -> "OmissionBias | None":
        labels = ("version" if name == "trim" else name for name in CATEGORIES)
        names = ("title", "month", "engine_cc", "power_hp", "equipment", *labels, *reader.extras)
        groups = [*([name] for name in names), list(PANELS)]
        details = [group for group in groups if cars[group].notna().mean(axis=None) > 0.5]
        if not details:
            return None
        minor = [group[0] not in MAIN_DETAILS for group in details]
        combinations = np.vstack([np.eye(len(details)), minor, np.ones(len(details))])
        left_out = [[name for n in np.flatnonzero(row) for name in details[n]] for row in combinations]
        variants = pd.concat([cars.drop(columns=columns) for columns in [[], *left_out]], ignore_index=True)
        full, *partial = estimate(variants)["log_price"].to_numpy().reshape(-1, len(cars))
        biases = np.median(full - partial, axis=1)
        return cls(details, combinations, np.linalg.lstsq(_kernel(combinations, combinations), biases)[0])

    def of(self, cars: Cars) -> np.ndarray:
        unstated = [sum(~is_known(cars, name) for name in group) / len(group) for group in self.details]
        return _kernel(np.transpose(unstated), self.combinations) @ self.weights


def _kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = first @ second.T
    return shared * (1 + shared / first.shape[1])
