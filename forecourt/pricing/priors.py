"""The priors: what is expected of any market before its prices are seen. Effects are in log price.

The figures are rounded medians, and spreads, of regressions within model families. They come from nine sets
of real adverts from Germany, Luxembourg, Pakistan, Poland, Spain, Turkey and the USA. None of those is one of
the four benchmarks. `python -m benchmarks.priors DATA_FOLDER` fits them again.

The spreads of PREMIUMS, and of the effects that start from 0, were set by judgement. They are in
`terms.choose_terms`.
"""

from typing import NamedTuple


class Slope(NamedTuple):
    mean: float
    spread: float


# For each year, each kilometre, and each unit of a log size.
SLOPES = {
    "age": Slope(-0.065, 0.025),
    "mileage": Slope(-0.25 / 100_000, 0.1 / 100_000),
    "heavy_damage": Slope(-0.2, 0.1),
    "power_hp": Slope(0.55, 0.2),
    "engine_cc": Slope(0.25, 0.2),
    # The two slopes above compare a car with its family's mean engine. These two compare the families' means,
    # where an engine counts for more.
    "usual_power_hp": Slope(1.15, 0.3),
    "usual_engine_cc": Slope(0.95, 0.4),
}
# Where most cars state their power, the size of the engine says little more.
SECOND_TO = {"engine_cc": "power_hp", "usual_engine_cc": "usual_power_hp"}
PREMIUMS = {
    "gearbox": {"automatic": 0.08, "semi_automatic": 0.08},
    "top_trim": {"yes": 0.05},
    "drive": {"all_wheel": 0.08},
    "fuel": {"diesel": 0.1, "hybrid": 0.1, "plug_in_hybrid": 0.1},
}

# The mean absolute error for a common car of this age.
USUAL_ERROR, ERROR_AGE = 0.10, 7
# How the log of that error grows with each of `uncertainty.error_causes`.
ERROR_SLOPES = {
    "level": Slope(0.0, 0.45),
    "decades": Slope(0.27, 0.2),
    "rare make": Slope(0.15, 0.25),
    "rare model": Slope(0.25, 0.4),
    "rare year": Slope(0.4, 0.4),
}
