"""Copies of training cars with details left out, which teach the price of a car that is barely described."""

import numpy as np

from forecourt.pricing.features import DAMAGE, DERIVED, Features

# Each copy costs training time and takes a little of the trees' attention from full adverts.
COPY_SHARE = 0.3
MIN_COPIES = 3000
# The rest of the copies keep each detail with even odds.
BARE_SHARE = 0.5
_ESSENTIAL = ("make", "model", "name", "age", "mileage", *DERIVED)


def with_masked_copies(cars: Features) -> tuple[Features, np.ndarray]:
    """The cars and then the copies, and for each row the car that it came from."""
    random = np.random.default_rng(0)
    copies = min(max(int(COPY_SHARE * len(cars)), MIN_COPIES), len(cars))
    source = np.append(np.arange(len(cars)), random.choice(len(cars), copies, replace=False))
    features = cars[source]
    bare = random.random(copies) < BARE_SHARE
    for names in _details(cars):
        rows = len(cars) + np.flatnonzero(bare | (random.random(copies) < 0.5))
        features.forget(names, rows)
    return features, source


def _details(cars: Features) -> list[tuple[str, ...]]:
    """Facts that are stated or left out together."""
    together = [DAMAGE, ("trim", "words")]
    taken = {*_ESSENTIAL, *DAMAGE, "trim", "words"}
    return together + [(name,) for name in (*cars.labels, *cars.numbers, *cars.bags) if name not in taken]
