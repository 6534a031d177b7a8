"""Whether a trained market's live adverts get the same answer when they are typed in. Shares are in percent.

uv run python -m benchmarks.one_answer MARKET...
"""

import sys

import numpy as np
import pandas as pd

import forecourt
from forecourt.liquidity.hazard import GONE_COLUMNS
from forecourt.listings.record import DESCRIPTION
from forecourt.pricing.rating import Rating

ESSENTIALS = ["make", "model", "year", "mileage"]
# What people know of a car without its advert at hand.
MAIN_DETAILS = ("version", "fuel", "gearbox", "engine_cc", "power_hp", "location")
COMBINATIONS = 20


def measure(name: str) -> dict[str, float]:
    market = forecourt.open_market(name)
    listings = market.listings()
    live = listings[listings["rating"].isin(list(Rating))].dropna(axis=1, how="all")
    # Where only a title names the car, a user would name its family.
    live = live.assign(model=live["model"].fillna(live["family"]))
    extras = listings.columns[listings.columns.get_loc("days_on_market") + 1 :]
    details = [n for n in live.columns.intersection([*DESCRIPTION, *extras]) if n not in ("url", *ESSENTIALS)]
    full, bare = (market.value(live[[*ESSENTIALS, "price", *more]]) for more in (details, []))
    found = bare["own_advert"].str.partition(":")[2]

    # Another mileage and no price, so that no advert is recognised and lends its facts.
    strangers = live.assign(mileage=live["mileage"] + 1_001)
    fair = market.value(strangers[[*ESSENTIALS, *details]])["fair_price"]

    def bias(stated: list[str]) -> float:
        return (market.value(strangers.filter([*ESSENTIALS, *stated]))["fair_price"] / fair).median() - 1

    kept = np.random.default_rng(0).random((COMBINATIONS, len(details))) < 0.5
    clashes = [(live[n] - 0.5) * (live["median_days_left"] - days) > 0 for days, n in GONE_COLUMNS.items()]
    return {
        "other verdict, all facts": (full["rating"] != live["rating"]).mean(),
        "other verdict, five facts": (bare["rating"] != live["rating"]).mean(),
        "own advert found, five facts": (found == live["id"]).mean(),
        "another advert taken, five facts": (found.notna() & (found != live["id"])).mean(),
        "bias, the form's facts": bias(list(MAIN_DETAILS)),
        "bias, four facts": bias([]),
        "bias, worst combination": max((bias(list(np.array(details)[row])) for row in kept), key=abs),
        "median days against the odds": np.any(clashes, axis=0).mean(),
    }


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print((100 * pd.DataFrame({name: measure(name) for name in sys.argv[1:]})).round(1))
