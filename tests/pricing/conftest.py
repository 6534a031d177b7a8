"""One made-up market, with a model trained part of the way through it."""

import datetime as dt
from dataclasses import dataclass

import pandas as pd
import pytest

from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train
from forecourt.simulation.market import Scenario, SimulatedMarket, simulate
from tests.history.in_memory import derive_history
from tests.made_up import resolve

TRAINING_DAY = 20
SHOCK_DAY = 35


@dataclass(frozen=True)
class Trained:
    market: SimulatedMarket
    today: dt.date
    listings: pd.DataFrame
    model: PriceModel
    # Every listing up to the market's last day, ten days after prices rose by 5%.
    later: pd.DataFrame

    @property
    def unseen(self):
        """Cars that arrived after the training and before the shock."""
        calm = self.later["first_seen"] < pd.Timestamp(self.market.days[SHOCK_DAY])
        cars = self.later[calm & ~self.model.has_seen(self.later)]
        return cars.assign(price=cars["first_price"])

    def value(self, cars):
        return rate(self.model, self.model.calibration, cars, self.model.estimate(cars))


@pytest.fixture(scope="session")
def trained():
    market = simulate(Scenario(seed=1, stock=1200, days=SHOCK_DAY + 10, shock_day=SHOCK_DAY, shock_size=0.05))
    snapshots = list(market.snapshots())
    known = derive_history(snapshots[: TRAINING_DAY + 1])
    model = train(known.listings, known.today, "km")
    return Trained(market, known.today, known.listings, model, derive_history(snapshots).listings)


@pytest.fixture
def typed():
    """Cars as a user types them: a common one, with the given fields changed. A list gives several."""

    def cars(**fields):
        rows = max((len(value) for value in fields.values() if isinstance(value, list)), default=1)
        usual = {"make": "Fabula", "model": "Pebble", "year": 2020, "mileage": 85_000}
        return resolve(pd.DataFrame(usual | fields, index=range(rows)))

    return cars
