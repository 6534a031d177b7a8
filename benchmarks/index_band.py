"""How often the price index's 90% band holds the true level, over many made-up markets.

uv run python -m benchmarks.index_band [SEEDS] [FIRST_SEED]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from forecourt.pricing.index import adjusted_prices, price_index, week_of
from forecourt.simulation.market import UNIT, Scenario, SimulatedMarket, simulate
from tests.made_up import resolve

CALM = Scenario(stock=400, days=84)
SCENARIOS = {
    "calm": CALM,
    "80 cars": replace(CALM, stock=80),
    "2,000 cars": replace(CALM, stock=2_000, days=42),
    "40% inflation": replace(CALM, yearly_inflation=0.4),
    "a 10% shock": replace(CALM, shock_day=40),
    "fleets": replace(CALM, fleet_share=0.3),
    "an outage": replace(CALM, outage=range(30, 44), yearly_inflation=0.1),
    "scattered prices": replace(CALM, price_spread=0.2),
}


def first_sightings(market: SimulatedMarket) -> pd.DataFrame:
    """What the index reads of a history. The ledger would take ten times as long to give it."""
    days = [each.listings.assign(first_seen=pd.Timestamp(each.day)) for each in market.snapshots()]
    cars = resolve(pd.concat(days, ignore_index=True).drop_duplicates("id"))
    return cars.assign(
        key=cars["id"],
        car=cars["id"].map(market.truth.adverts["car"]),
        first_price=cars["price"],
        absent_before=cars["first_seen"].where(cars["first_seen"] > cars["first_seen"].min()),
        watched=True,
        excluded=None,
    )


def weeks_judged(scenario: Scenario) -> pd.DataFrame:
    """Each later week, for the market and its commonest model: whether the band `holds`, and its `width`."""
    market = simulate(scenario)
    cars = first_sightings(market)
    adjusted, level = adjusted_prices(cars, UNIT), market.truth.level[pd.DatetimeIndex(market.days[1:])]
    weekly = np.exp(np.log(level).groupby(week_of(level.index.to_series())).mean())
    models = cars["model"][adjusted.index]
    judged = []
    for of, rows in {"market": adjusted, "model": adjusted[models == models.mode()[0]]}.items():
        index = price_index(rows).set_index("week").dropna()
        truth = 100 * weekly[index.index] / weekly[index.index[:1]].sum()
        holds, width = truth.between(index["low"], index["high"]), (index["high"] - index["low"]) / 2
        judged.append(pd.DataFrame({"of": of, "holds": 100.0 * holds, "width": width})[1:])
    return pd.concat(judged)


def main(seeds: int = 50, first_seed: int = 0) -> None:
    print("Made-up data. Percent of weeks that the band holds, and its half width in points.")
    weeks = pd.concat(
        weeks_judged(replace(scenario, seed=first_seed + seeds * place + seed)).assign(market=name)
        for place, (name, scenario) in enumerate(SCENARIOS.items())
        for seed in range(seeds)
    )
    print(weeks.pivot_table(["holds", "width"], "market", "of", margins=True, sort=False).round(1))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
