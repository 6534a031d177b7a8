"""Copies of cars with details left out, which teach the trees to value a car that is barely described."""

import numpy as np

from forecourt.pricing.features import DAMAGE, DERIVED, VERSION, PriceFeatures

# Each copy costs training time and takes a little of the trees' attention from full adverts.
COPY_SHARE = 0.3
# A small market gets this many copies, or one of every car if it has fewer.
MIN_COPIES = 3000
# This share of the copies loses every detail. The others keep each detail with even odds.
BARE_SHARE = 0.5
# People often type a badge, such as 320d, without the "xDrive Touring M Sport" that follows it.
_AFTER_BADGE = ("trim", "words", "top_trim", "drive", "body")
_ESSENTIAL = ("make", "model", "use", "age", "mileage", *DERIVED)


def with_masked_copies(cars: PriceFeatures) -> tuple[PriceFeatures, np.ndarray]:
    """Return the cars followed by their masked copies, and the position of each row's original car."""
    random = np.random.default_rng(0)
    copies = min(max(int(COPY_SHARE * len(cars)), MIN_COPIES), len(cars))
    source = np.append(np.arange(len(cars)), random.choice(len(cars), copies, replace=False))
    features = cars[source]
    bare = random.random(copies) < BARE_SHARE
    alone = [name for name in (*cars.labels, *cars.numbers, *cars.bags) if name not in _ESSENTIAL]
    together = [DAMAGE, _AFTER_BADGE]
    for names in together + [(name,) for name in alone if name not in (*DAMAGE, *VERSION, *_AFTER_BADGE)]:
        features.forget(names, len(cars) + np.flatnonzero(bare | (random.random(copies) < 0.5)))
    # The other copies keep their badge, since enough real adverts have none.
    features.forget(VERSION, len(cars) + np.flatnonzero(bare))
    return features, source
