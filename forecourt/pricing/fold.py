"""One of the models that a market keeps. Each has not seen a share of the cars, and so can rate them."""

from dataclasses import dataclass

import numpy as np

from forecourt.listings.arrays import Columns
from forecourt.pricing.evidence import Evidence
from forecourt.pricing.features import WEAR
from forecourt.pricing.hedonic import Hedonic, Placed
from forecourt.pricing.trees import Trees


@dataclass(frozen=True)
class Regression:
    """The regression's log price for some cars, in parts."""

    # The market's level on each car's day, which is all but the same for any car on the reference day.
    level: np.ndarray
    unworn: np.ndarray
    wear: np.ndarray

    @classmethod
    def of(cls, hedonic: Hedonic, placed: Placed) -> "Regression":
        effects, none = hedonic.effects(placed), np.zeros(len(placed.cars))
        level, wear = (
            sum((effects.pop(name, none) for name in names), none)
            for names in (("days_ago", "found_in_place"), WEAR)
        )
        return cls(level, sum(effects.values(), none), wear)

    @property
    def log_price(self) -> np.ndarray:
        return self.level + self.unworn + self.wear

    def start(self, wear_kept: float) -> np.ndarray:
        """What the trees add to."""
        return self.level + self.unworn + wear_kept * self.wear

    @property
    def columns(self) -> Columns:
        return {"hedonic": self.unworn + self.wear, "hedonic wear": self.wear, "hedonic unworn": self.unworn}


@dataclass(frozen=True)
class Fold:
    hedonic: Hedonic
    evidence: Evidence
    # They learn what the regression leaves.
    trees: Trees
    # Those trees may only steepen the fall with wear. Starting them from less than the regression's
    # whole fall lets them flatten it too.
    wear_kept: float
    # Trees that learn the price itself, and their share in the estimate. They err in other ways.
    second_opinion: Trees | None = None
    second_share: float = 0.0

    def predict(self, placed: Placed, columns: Columns) -> Columns:
        """`log_price`, the trees' `correction` of the regression's, and the second opinion's `dissent`."""
        regression = Regression.of(self.hedonic, placed)
        log_price = regression.start(self.wear_kept) + self.trees.predict(columns | regression.columns)
        dissent = np.zeros(len(placed.cars))
        if self.second_opinion is not None:
            dissent = regression.level + self.second_opinion.predict(columns) - log_price
        return {
            "log_price": log_price + self.second_share * dissent,
            "correction": log_price - regression.log_price,
            "dissent": dissent,
        }

    def error_predictors(self, placed: Placed, columns: Columns) -> Columns:
        """The columns and the prediction, with what this fold has seen of such cars."""
        return columns | self.predict(placed, columns) | self.evidence.about(placed.cars)
