"""Whether a smooth regional effect would mend any of the price model's errors.

    uv run python -m benchmarks.regions FILE CURRENCY UNIT

The model is trained without locations, and with its own effect for each town. The smooth effect is a
kernel mean of the first one's out-of-fold errors, in which a town's own cars are either counted or left out.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real_adverts import history_of
from forecourt.listings.towns import place_towns
from forecourt.pricing.observations import observations
from forecourt.pricing.training import train

REACHES_KM = (25, 50, 100, 200)
# A region's mean leans towards no effect as if that were so many cars.
PRIOR_CARS = 100


def errors_of(listings: pd.DataFrame, unit: str) -> pd.Series:
    model, cars = train(listings, listings["last_seen"].max().date(), unit), observations(listings)
    errors = np.log(cars["price"]) - model.estimate(cars)["log_price"]
    return (errors - errors.median()).clip(-0.5, 0.5)


def main(path: Path, currency: str, unit: str) -> None:
    listings = history_of(path, currency, unit).listings
    by_town = errors_of(listings, unit)
    without = errors_of(listings.assign(location=pd.Series(None, listings.index, "str")), unit)
    _, towns = place_towns(listings["location"].value_counts().to_dict())
    placed = {name: town for name, town in towns.items() if town}
    km = np.array([[town.km_to(other) for other in placed.values()] for town in placed.values()])
    location = listings["location"][without.index]
    sums = without.groupby(location).agg(["sum", "size"]).reindex(placed).fillna(0)

    print(f"Mean absolute log error of {len(without):,} cars, in percent")
    print(f"{100 * without.abs().mean():.3f}  no location")
    print(f"{100 * by_town.abs().mean():.3f}  an effect for each town")
    for reach in REACHES_KM:
        for counted, own_weight in {"with its own town": 1, "from other towns": 0}.items():
            weights = np.exp(-((km / reach) ** 2) / 2)
            np.fill_diagonal(weights, own_weight)
            total, cars = (location.map(pd.Series(weights @ sums[name], sums.index)) for name in sums)
            effect = ((total - own_weight * without) / (cars - own_weight + PRIOR_CARS)).fillna(0)
            print(f"{100 * (without - effect).abs().mean():.3f}  smooth over {reach} km, {counted}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
