"""Each made-up car's time on the market: its arrival, its prices, its re-post and its exit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.simulation.catalogue import DAYS_PER_YEAR, PER_YEAR_OF_AGE, base_value, demand, draw_cars
from forecourt.simulation.scenario import Scenario

# The market runs for this many typical stays before day 0, so that its stock is steady by then.
WARM_UP_STAYS = 8
DAILY_REVIEW_CHANCE = 1 / 12
CUT_CHANCE_AT_REVIEW = 0.4
CUT_DEPTHS = (0.01, 0.05)
REPOST_AGES = (4, 25)
REPOST_GAPS = (0, 4)
FLEET_SIZE = 4
NEVER = 10**6


@dataclass(frozen=True)
class Lives:
    # The listing fields, with `fleet` and the day numbers `start`, `down`, `up` and `exit`. A car is
    # advertised from `start` until `exit`. If it is re-posted, its first advert ends on `down` and its second
    # begins on `up`.
    cars: pd.DataFrame
    # `car`, `day` and `price`, in that order.
    prices: pd.DataFrame


def simulate_lives(scenario: Scenario, rng: np.random.Generator) -> Lives:
    cars = _arrivals(scenario, rng)
    reposts = rng.random(len(cars)) < scenario.repost_share
    cars["down"] = np.where(reposts, cars["start"] + rng.integers(*REPOST_AGES, len(cars)), NEVER)
    cars["up"] = cars["down"] + rng.integers(*REPOST_GAPS, len(cars))
    cars["exit"], prices = _trade(cars, scenario, rng)
    seen = (cars["exit"] > 0).to_numpy()
    prices = prices[seen[prices["car"]]]
    prices["car"] = (np.cumsum(seen) - 1)[prices["car"]]
    return Lives(cars[seen].reset_index(drop=True), prices.sort_values(["car", "day"], ignore_index=True))


def _arrivals(scenario: Scenario, rng: np.random.Generator) -> pd.DataFrame:
    """Cars in order of arrival, each with the seller's `markup` over its fair price."""
    numbers = np.arange(-round(WARM_UP_STAYS * scenario.typical_days), scenario.days)
    mean_stay = scenario.typical_days / np.log(2)
    start = np.repeat(numbers, rng.poisson(scenario.stock / mean_stay, len(numbers)))
    cars = draw_cars(rng, scenario.dates(start))
    cars["start"] = start
    cars["markup"] = rng.normal(0, scenario.price_spread, len(cars))
    cars = _with_fleets(cars, scenario.fleet_share, rng)
    return cars[cars["start"] < scenario.days].sort_values("start", kind="stable", ignore_index=True)


def _with_fleets(cars: pd.DataFrame, share: float, rng: np.random.Generator) -> pd.DataFrame:
    """Turns some cars into copies of one car. They arrive together or one after another."""
    fleets = int(len(cars) * share / FLEET_SIZE)
    members = rng.choice(len(cars), fleets * FLEET_SIZE, replace=False)
    fleet, place = np.divmod(np.arange(len(members)), FLEET_SIZE)
    twins = cars.iloc[members[fleet * FLEET_SIZE]].assign(fleet=fleet)
    twins.loc[:, "seller"] = "dealer"
    twins["start"] += place * rng.choice([0, 0, 7, 15], fleets)[fleet]
    near = np.round(twins["mileage"] * rng.normal(1, 0.04, len(twins)))
    style = rng.choice(["near", "round", "equal"], fleets, p=[0.6, 0.3, 0.1])[fleet]
    rounded = np.ceil(twins["mileage"] / 5000) * 5000
    twins["mileage"] = np.select([style == "near", style == "round"], [near, rounded], twins["mileage"])
    return pd.concat([cars.drop(index=members).assign(fleet=-1), twins])


def _trade(
    cars: pd.DataFrame, scenario: Scenario, rng: np.random.Generator
) -> tuple[np.ndarray, pd.DataFrame]:
    """Run the market until every car has gone, and return each car's exit day and the price changes.

    It runs past the last simulated day, so that the true time on the market is known for every car.
    """
    start, down, up = (cars[name].to_numpy() for name in ("start", "down", "up"))
    value = base_value(cars, scenario.dates(start))
    base_hazard = np.log(2) / scenario.typical_days * np.exp(demand(cars))
    wanted = value * np.exp(cars["markup"].to_numpy())
    price = np.zeros(len(cars))
    exits = np.zeros(len(cars), dtype=int)
    changes = [np.empty((3, 0))]
    live = np.empty(0, dtype=int)
    day = start.min(initial=0)
    while day < scenario.days or len(live):
        level = scenario.level(day)
        fair = value[live] * level * np.exp(PER_YEAR_OF_AGE * (day - start[live]) / DAYS_PER_YEAR)
        hazard = base_hazard[live] * (price[live] / fair) ** scenario.price_effect
        between_adverts = (down[live] <= day) & (day <= up[live])
        leaves = (rng.exponential(size=len(live)) < hazard) & ~between_adverts
        exits[live[leaves]] = day
        live = live[~leaves]

        reviewed = live[(rng.random(len(live)) < DAILY_REVIEW_CHANCE) | (up[live] == day)]
        cut = reviewed[rng.random(len(reviewed)) < CUT_CHANCE_AT_REVIEW]
        wanted[cut] *= 1 - rng.uniform(*CUT_DEPTHS, len(cut))
        arrived = np.arange(*np.searchsorted(start, [day, day + 1]))
        priced = np.concatenate([reviewed, arrived])
        asked = np.maximum(np.round(wanted[priced] * level, -1), 10)
        if day < scenario.days:
            changes.append(np.stack([priced, np.full(len(priced), day), asked])[:, asked != price[priced]])
        price[priced] = asked
        live = np.concatenate([live, arrived])
        day += 1
    prices = pd.DataFrame(np.concatenate(changes, axis=1).T, columns=["car", "day", "price"])
    return exits, prices.astype({"car": int, "day": int})
