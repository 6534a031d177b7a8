from dataclasses import dataclass

import pandas as pd
import pytest

from forecourt.history.record import History
from forecourt.liquidity.context import market_context
from forecourt.liquidity.hazard import train_hazard
from forecourt.simulation.market import Scenario, SimulatedMarket, simulate
from tests.history.in_memory import derive_history


@dataclass
class Watched:
    """A made-up market's history, with its true fair prices."""

    market: SimulatedMarket
    history: History

    def __post_init__(self):
        listings = self.history.listings
        self.truth = self.market.truth.adverts.loc[listings["id"]].set_axis(listings.index)
        self.fair = self.truth["fair_price"]
        self.today = self.history.today
        self.live = listings.assign(fair_price=self.fair)[listings["status"] == "live"]
        self.context = market_context(listings, self.history.looked_days, self.today)
        self.model = train_hazard(self.history, self.fair)

    def outlook(self, cars, model=None, context=None):
        return (model or self.model).outlook(cars, context or self.context, self.today)

    def odds(self, cars, model=None, context=None):
        return pd.DataFrame(self.outlook(cars, model, context).odds, cars.index)

    def days_until(self, event):
        return (self.truth[event][self.live.index] - pd.Timestamp(self.today)).dt.days


def window(**scenario):
    market = simulate(Scenario(**scenario))
    return Watched(market, derive_history(market.snapshots()))


@pytest.fixture(scope="session")
def patchy():
    """Day-one stock, missed sightings, a two-week outage and brisk inflation."""
    return window(stock=2_000, days=64, missed_share=0.02, outage=range(35, 49), yearly_inflation=0.4)


@pytest.fixture(scope="session")
def expiring():
    return window(
        stock=1_200, days=40, expiry_days=21, missed_share=0.02, outage=range(15, 22), shows_posted=True
    )


@pytest.fixture(scope="session")
def young():
    return window(stock=200, days=10)


@pytest.fixture(scope="session")
def newborn():
    return window(stock=100, days=3)
