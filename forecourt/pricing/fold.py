"""The folds of a price model. Each is trained without a fifth of the cars, and so can rate those fairly.

The folds share only market-wide settings: penalties, the noise level, the second opinion's share and the
conformal quantiles.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from forecourt.listings.arrays import Columns
from forecourt.pricing.evidence import Evidence, Groups
from forecourt.pricing.features import PriceFeatures
from forecourt.pricing.hedonic import Hedonic, Layout, Regression, Regressor
from forecourt.pricing.trees import TreeInputs, Trees
from forecourt.pricing.uncertainty import description_predictors


@dataclass(frozen=True)
class Fold:
    hedonic: Hedonic
    evidence: Evidence
    # These trees learn the regression's residuals.
    trees: Trees
    # The trees are monotone, so they can only add to the loss with wear. They start from this share of the
    # regression's loss, which lets the total end up smaller than the regression's too.
    wear_kept: float
    # Trees that learn the price without the regression, and their share in the estimate. Their errors differ
    # from the regression's, so a blend can beat both.
    second_opinion: Trees | None = None
    second_share: float = 0.0

    def predict(self, regression: Regression, columns: Columns) -> Columns:
        """Return `log_price`, with two measures of disagreement that help to predict its error.

        `correction` is how far the trees moved the regression's price. `dissent` is how far the second
        opinion lies from the result.
        """
        log_price = regression.start(self.wear_kept) + self.trees.predict(columns | regression.columns)
        dissent = np.zeros(len(log_price))
        if self.second_opinion is not None:
            dissent = regression.level + self.second_opinion.predict(columns) - log_price
        return {
            "log_price": log_price + self.second_share * dissent,
            "correction": log_price - regression.log_price,
            "dissent": dissent,
        }


class Folds:
    """A model's folds, ready to price cars."""

    def __init__(self, layout: Layout, inputs: TreeInputs, folds: list[Fold]) -> None:
        self.layout, self._inputs, self._folds = layout, inputs, folds
        self._regressors = [Regressor(layout, fold.hedonic) for fold in folds]

    def predict(self, cars: PriceFeatures, numbers: Iterable[int]) -> list[Columns]:
        """Return each of those folds' predictions, with the columns that `Uncertainty` needs."""
        placed, columns, groups = self.layout.place(cars), self._inputs.columns(cars), Groups.of(cars)
        described = description_predictors(cars)
        return [
            columns
            | self._folds[number].predict(self._regressors[number].predict(placed), columns)
            | self._folds[number].evidence.about(groups)
            | described
            for number in numbers
        ]

    def wear_curves(self, cars: PriceFeatures, number: int) -> Columns:
        return self._regressors[number].curves(self.layout.place(cars))


def mean_of(by_fold: list[Columns]) -> Columns:
    """The mean of the folds' predictions. They share the columns that only describe the car."""
    first = by_fold[0]
    return {
        name: values if values is by_fold[-1][name] else np.mean([fold[name] for fold in by_fold], axis=0)
        for name, values in first.items()
    }
