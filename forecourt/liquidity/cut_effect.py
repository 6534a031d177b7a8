"""What a cut does to a car's chance of going, learnt from the cuts that sellers made.

Across adverts, dear cars go nearly as fast as cheap ones, since they are often better in ways that no advert
states. A cut changes the price and leaves the car as it was.
"""

from dataclasses import dataclass

import numpy as np

from forecourt.liquidity.cuts import DEEPEST_CUT
from forecourt.liquidity.landmarks import Past

# The prior for the slope of the log exit hazard in log price. At -4, a 5% cut makes a car go 23% faster. Its
# 90% interval runs from 4% to 45%.
PRIOR_SLOPE, PRIOR_ERROR = -4.0, 2.0
# Sellers choose their cuts, so this is no experiment. This error is added to the slope's own, however many
# cuts there are.
CONFOUNDING_ERROR = 1.0
# A cut never slows a sale, so the slope is at least this steep.
WEAKEST_SLOPE = -0.5
# Standard errors on either side of a 90% interval.
Z_90 = 1.645
# Until this many cars have gone after a cut, the prior stands alone.
MIN_EXITS = 30
# A price further from the fair one is more likely a misread car than a seller's choice.
WIDEST_GAP = 0.5
# The hazard may change at these ages of the advert, in days.
AGES = (2, 4, 7, 14, 30, 60, 120)
MOST_DAYS = 500_000
# Keeps a term finite where no advert, or no exit, has its age.
_RIDGE = 0.001
_EXAMPLE_CUT = 0.05


@dataclass(frozen=True)
class CutEffect:
    """The slope of the log exit hazard in the log of one car's price."""

    slope: float = PRIOR_SLOPE
    error: float = PRIOR_ERROR
    # The exits after a cut that it rests on. With none, it is the prior.
    exits: int = 0

    @property
    def interval(self) -> tuple[float, float]:
        """The strongest and the weakest likely slope."""
        return self.slope - Z_90 * self.error, min(self.slope + Z_90 * self.error, 0)

    def __str__(self) -> str:
        likely, most, least = ((1 - _EXAMPLE_CUT) ** slope - 1 for slope in (self.slope, *self.interval))
        source = (
            f"That blends a prior with {self.exits:,} cars here that went after a cut. Sellers chose those"
            " cuts, so it is no experiment."
            if self.exits
            else "That is a prior: this market's model has seen too few cars go after a cut."
        )
        return (
            f"A {_EXAMPLE_CUT:.0%} cut is taken to make a car go {likely:.0%} faster"
            f" (90% interval: {least:.0%} to {most:.0%}). {source}"
        )


def learn_cut_effect(past: Past) -> CutEffect:
    """Estimate the slope by a Poisson regression of daily exits, and shrink it towards the prior.

    It uses the days on which adverts stood below their first price. They differ in how far they were cut,
    while their age, value and first price-to-value are held equal.
    """
    days = past.days_below_first_price(MOST_DAYS)
    cut, gap = np.log(days["price"] / days["first_price"]), np.log(days["first_price"] / days["fair_price"])
    usable = (cut > np.log1p(-DEEPEST_CUT)) & (gap.abs() < WIDEST_GAP)
    days = days.assign(cut=cut, gap=gap, value=np.log(days["fair_price"]))[usable]
    if (exits := int(days["gone"].sum())) < MIN_EXITS:
        return CutEffect()

    # Only training needs it, and it is slow to import.
    from sklearn.linear_model import PoissonRegressor

    ages = days["age"].to_numpy()[:, None] >= np.array(AGES)
    design = np.column_stack([days["cut"], days["gap"], days["value"] - days["value"].mean(), ages])
    fitted = PoissonRegressor(alpha=_RIDGE / len(days), solver="newton-cholesky", tol=1e-8)
    rate = fitted.fit(design, days["gone"]).predict(design)
    design = np.column_stack([design, np.ones(len(design))])
    information = (design.T * rate) @ design + _RIDGE * np.eye(design.shape[1])
    slope, variance = fitted.coef_[0], np.linalg.inv(information)[0, 0] + CONFOUNDING_ERROR**2
    trust = PRIOR_ERROR**2 / (PRIOR_ERROR**2 + variance)
    slope = trust * slope + (1 - trust) * PRIOR_SLOPE
    # Unseen quality can only hide the slope across adverts, so one car's is at least as steep.
    return CutEffect(
        float(min(slope, fitted.coef_[1], WEAKEST_SLOPE)), float(np.sqrt(trust * variance)), exits
    )
