"""One of the models that a market keeps. Each has not seen a share of the cars, and so can rate them."""

from dataclasses import dataclass

import numpy as np

from forecourt.pricing.evidence import Evidence
from forecourt.pricing.features import WEAR, Features
from forecourt.pricing.hedonic import Hedonic
from forecourt.pricing.trees import Trees

# The trees may only steepen the fall with wear. Starting them from less than the regression's
# whole fall lets them flatten it too.
WEAR_KEPT = 0.7


@dataclass(frozen=True)
class Fold:
    hedonic: Hedonic
    evidence: Evidence
    # What the regression leaves. None in a market too small to model.
    trees: Trees | None

    def log_price(self, cars: Features, columns: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The estimate, and the regression's alone."""
        start, effects = hedonic_columns(self.hedonic, cars)
        if self.trees is None:
            return (regression := start + (1 - WEAR_KEPT) * effects["hedonic wear"]), regression
        return start + self.trees.predict(columns | effects), start + (1 - WEAR_KEPT) * effects[
            "hedonic wear"
        ]

    def clues(self, cars: Features, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The estimate, with what this fold knows of how sure it is."""
        log_price, regression = self.log_price(cars, columns)
        return {"log_price": log_price, "correction": log_price - regression} | self.evidence.about(cars)


def hedonic_columns(hedonic: Hedonic, cars: Features) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The log price that the trees start from, and what they are told of the regression."""
    effects = hedonic.effects(cars)
    level = effects.pop("days_ago", 0) + effects.pop("found_in_place", 0)
    wear = sum((effects.pop(name) for name in WEAR if name in effects), np.zeros(len(cars)))
    unworn = np.sum(list(effects.values()), axis=0)
    columns = {f"effect {name}": effects[name] for name in effects if name not in cars.numbers}
    columns |= {"hedonic": unworn + wear, "hedonic wear": wear, "hedonic unworn": unworn}
    return level + unworn + WEAR_KEPT * wear, columns
