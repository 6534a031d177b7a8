"""One figure of a day's drift check."""

from dataclasses import dataclass

# Strict, because every test is repeated every day.
SIGNIFICANCE = 0.001
SMALLEST_SAMPLE = 20
# The `feature` of the measures of decay.
NEW_LISTINGS = "new_listings"


@dataclass(frozen=True)
class Measure:
    feature: str
    metric: str
    value: float
    listings: int
    alarm: bool = False
