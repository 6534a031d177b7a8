"""How a market's sellers round their prices: 9,990 in one, 9,950 or 10,000 in another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

# Among prices of the same length, an ending is usual if at least this share, and this many, have it.
USUAL_SHARE, MIN_PRICES = 0.04, 3
# The number of digits before an ending: 12,990 is 12 with the ending 990, or 129 with the ending 90. Three
# leading digits are tried only if no price with two lies within the bounds.
LEADING_DIGITS = (2, 3)
# No car costs more, in any currency.
MOST_DIGITS = 13


@dataclass(frozen=True)
class Endings:
    # For each of LEADING_DIGITS, the usual endings of the prices of each length. JSON's keys are text.
    usual: list[dict[str, list[int]]]

    @classmethod
    def of(cls, prices: pd.Series) -> "Endings":
        whole = prices[prices.between(1, 10**MOST_DIGITS, "left")].round().astype("int64")
        usual: list[dict[str, list[int]]] = [{} for _ in LEADING_DIGITS]
        for digits, alike in whole.groupby(np.log10(whole).astype(int) + 1):
            for endings, leading in zip(usual, LEADING_DIGITS, strict=True):
                counts = (alike % 10 ** max(digits - leading, 0)).value_counts()
                common = counts[counts >= max(USUAL_SHARE * len(alike), MIN_PRICES)]
                endings[str(digits)] = sorted(common.index.tolist())
        return cls(usual)

    def nearest(self, price: float, lowest: float, highest: float) -> float:
        """The usual price nearest to `price` within the bounds, which must hold it."""
        for prices in self._prices:
            within = prices[np.searchsorted(prices, lowest) : np.searchsorted(prices, highest, "right")]
            if len(within):
                return float(within[np.abs(within - price).argmin()])
        return whole if lowest <= (whole := float(round(price))) <= highest else price

    @cached_property
    def _prices(self) -> list[np.ndarray]:
        """For each of LEADING_DIGITS, every usual price in order. Zeros serve where no ending is usual."""
        return [
            np.concatenate(
                [
                    np.add.outer(
                        np.arange(10 ** (leading - 1), 10**leading) * 10.0 ** (digits - leading),
                        endings.get(str(digits)) or [0],
                    ).ravel()
                    for digits in range(leading, MOST_DIGITS + 1)
                ]
            )
            for endings, leading in zip(self.usual, LEADING_DIGITS, strict=True)
        ]
