"""What a dealer earns by following `stock`, in made-up markets whose truth is known.

    python -m benchmarks.advice [--seeds 1] [--holding-share 0.002]

Forecourt learns from a market's history. A dealer then lists fresh cars at prices as scattered as the
market's, and each day either follows the advice, holds every price, or cuts 3% every two weeks. Earnings are
the price at which a car goes less its holding cost, as an exact expectation under the true hazard, in percent
of the cars' true fair prices.
"""

import argparse
import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from forecourt.liquidity.hazard import train_hazard
from forecourt.listings.arrays import or_else
from forecourt.pricing.features import DAYS_PER_YEAR
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train
from forecourt.simulation.catalogue import PER_YEAR_OF_AGE, demand
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, simulate
from forecourt.valuation.advice import HOLDING_COST, REST_DAYS, Terms, usual_target
from forecourt.valuation.charges import Charge
from forecourt.valuation.stock import advise
from forecourt.valuation.valuer import Models, Valuer
from tests.history.in_memory import derive_history
from tests.made_up import resolve

PRICE_EFFECTS, TYPICAL_DAYS = (-1.5, -4.0, -8.0), (18, 50)
# A car that is left after this long goes to auction, for this share of its fair price.
LAST_DAY, AUCTION_SHARE = 180, 0.8

# From the day and yesterday's prices to today's.
Policy = Callable[[int, np.ndarray], np.ndarray]


@dataclass
class Dealer:
    scenario: Scenario
    valuer: Valuer
    # Fresh adverts that Forecourt has never seen, and their true fair prices.
    cars: pd.DataFrame
    fair: np.ndarray
    holding_share: float

    @classmethod
    def in_market(cls, scenario: Scenario, cars: int, holding_share: float) -> "Dealer":
        market = simulate(scenario)
        history = derive_history(market.snapshots())
        listings, today = history.listings, history.today
        model = train(listings, today, UNIT)
        estimates = model.estimate(listings)
        hazard = train_hazard(history, rate(model, model.calibration, listings, estimates)["fair_price"])
        valuer = Valuer.for_day(Models(model, hazard), listings, estimates, history.looked_days, today)

        other = simulate(replace(scenario, seed=scenario.seed + 1_000, stock=cars, days=1))
        own = other.snapshot(today).listings.assign(id=None, url=None, posted=pd.Timestamp(today))
        fair = market.truth.fair_price(own, today).to_numpy()
        markup = np.random.default_rng(scenario.seed).normal(0, scenario.price_spread, len(own))
        described = resolve(own.assign(price=(fair * np.exp(markup)).round(-1)))
        return cls(scenario, valuer, described, fair, holding_share)

    def earnings(self, policy: Policy) -> float:
        pace = np.log(2) / self.scenario.typical_days * np.exp(np.asarray(demand(self.cars)))
        price, unsold, earned = self.cars["price"].to_numpy(), np.ones(len(self.cars)), 0.0
        for day in range(LAST_DAY):
            price, worth = policy(day, price), self.fair * np.exp(PER_YEAR_OF_AGE * day / DAYS_PER_YEAR)
            goes = unsold * -np.expm1(-pace * (price / worth) ** self.scenario.price_effect)
            earned += goes @ price - self.holding_share * unsold @ self.fair
            unsold = unsold - goes
        return 100 * (earned + AUCTION_SHARE * unsold @ worth) / self.fair.sum()

    def following_advice(self, every: int = 1) -> Policy:
        terms = Terms(usual_target(self.valuer.context.turn), Charge(share=self.holding_share))
        first = self.cars["price"].to_numpy()
        estimates, changed = self.valuer.models.price.estimate(self.cars), np.full(len(first), -np.inf)

        def policy(day: int, price: np.ndarray) -> np.ndarray:
            if day % every:
                return price
            then = replace(self.valuer.calibration, day=self.valuer.day + dt.timedelta(days=day))
            valuer, rests = replace(self.valuer, calibration=then), day - changed < REST_DAYS
            days = np.full(len(price), day)
            known = {
                "days_in_stock": days,
                "days_at_most": days,
                "was_cut": price < first,
                "just_cut": rests,
                "just_raised": rests,
            }
            valued = valuer.value(self.cars.assign(price=price), estimates)
            advised = or_else(advise(valuer, valued, known, terms, CURRENCY)["suggested_price"], price)
            changed[advised != price] = day
            return advised

        return policy


def holding(day: int, price: np.ndarray) -> np.ndarray:
    return price


def cutting_fortnightly(day: int, price: np.ndarray) -> np.ndarray:
    return 0.97 * price if day and day % 14 == 0 else price


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--holding-share", type=float, default=HOLDING_COST.share)
    options = parser.parse_args()
    rows = []
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for days, effect, seed in product(TYPICAL_DAYS, PRICE_EFFECTS, seeds):
        scenario = Scenario(seed=seed, stock=2_000, days=70, typical_days=days, price_effect=effect)
        dealer = Dealer.in_market(scenario, 400, options.holding_share)
        advice = dealer.earnings(dealer.following_advice())
        rows.append(
            {
                "median days": days,
                "true effect": effect,
                "learnt": dealer.valuer.models.hazard.cut_effect.slope,
                "earns": advice,
                "over holding": advice - dealer.earnings(holding),
                "over cutting": advice - dealer.earnings(cutting_fortnightly),
            }
        )
    print("Made-up data:")
    print(pd.DataFrame(rows).groupby(["median days", "true effect"], sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    main()
