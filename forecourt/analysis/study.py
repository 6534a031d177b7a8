"""One market, with the results that several statistics need, each worked out once."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from forecourt.analysis.cars import model_inputs, modelled_cars
from forecourt.analysis.hedonic import Regression, hedonic_regression
from forecourt.analysis.models import out_of_fold
from forecourt.analysis.support import MIN_CARS, MIN_MODEL_CARS, require, require_cars, some
from forecourt.history.record import History, Status
from forecourt.history.same_car import twin_keys
from forecourt.liquidity.cox import CoxStudy, cox_study
from forecourt.liquidity.spells import Spells, spells
from forecourt.listings.record import Unit
from forecourt.pricing.accuracy import TypicalError
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train

# More cars would add minutes and no visible precision.
MAX_CARS = 30_000
# The sample for statistics that are costly: associations, structure, importance, the comparison of models and
# the gain from titles.
SAMPLE_CARS = 6_000


class Study:
    """A market and the results that its report's sections share.

    It trains its own price model, so that every car has a fold however old the champion is.
    """

    def __init__(
        self,
        whole: History,
        *,
        name: str,
        currency: str,
        unit: Unit,
        sightings: int,
        made_up: bool = False,
        date_assumed: bool = False,
        typical: TypicalError | None = None,
    ) -> None:
        self.whole = whole
        self.name, self.currency, self.unit, self.typical = name, currency, unit, typical
        self.sightings, self.made_up, self.date_assumed = sightings, made_up, date_assumed

    @cached_property
    def all_cars(self) -> pd.DataFrame:
        """Each usable car of the whole market, at its first price."""
        return observations(self.whole.listings)

    @cached_property
    def history(self) -> History:
        """The history of at most MAX_CARS random cars, each with all of its adverts."""
        listings, prices = self.whole.listings, self.whole.prices
        car, names = pd.factorize(listings["car"])
        if len(names) <= MAX_CARS:
            return self.whole
        chosen = np.random.default_rng(0).permutation(len(names)) < MAX_CARS
        listings = listings[chosen[car]].reset_index(drop=True)
        return replace(self.whole, listings=listings, prices=prices.merge(listings[["key"]], validate="m:1"))

    @property
    def is_sampled(self) -> bool:
        return self.history is not self.whole

    @cached_property
    def cars(self) -> pd.DataFrame:
        cars = modelled_cars(self.history)
        require(cars["price"].nunique() > 1, "Every car has the same price.")
        return cars

    @cached_property
    def regression(self) -> Regression:
        return hedonic_regression(self.cars, self.unit)

    @cached_property
    def model(self) -> PriceModel:
        return self.train(self.cars)

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """`cars`, with the columns of `out_of_fold`."""
        return self.cars.join(out_of_fold(self.model, self.cars))

    @cached_property
    def sample(self) -> pd.DataFrame:
        """At most SAMPLE_CARS cars, with out-of-fold estimates from a model trained on those alone."""
        require_cars(self.cars, MIN_MODEL_CARS)
        if len(self.cars) <= SAMPLE_CARS:
            return self.held_out
        cars = some(self.cars, SAMPLE_CARS)
        return cars.join(out_of_fold(self.train(cars), cars))

    @cached_property
    def inputs(self) -> pd.DataFrame:
        return model_inputs(self.sample, self.unit)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return self.model.estimate(self.history.listings)

    @cached_property
    def fair(self) -> pd.Series:
        """Each listing's fair price today."""
        return rate(self.model, self.model.calibration, self.history.listings, self.estimates)["fair_price"]

    @cached_property
    def spells(self) -> Spells:
        """The spells of the whole market, which are never sampled."""
        self._require_exits()
        return spells(self.whole)

    @cached_property
    def cox(self) -> CoxStudy:
        self._require_exits()
        return cox_study(self.history, self.fair)

    def train(self, cars: pd.DataFrame) -> PriceModel:
        different = len(np.unique(twin_keys(cars)))
        require(
            different >= MIN_CARS,
            f"Measuring a price model takes {MIN_CARS} different cars, and there are {different}.",
        )
        return train(cars, self.history.today, self.unit)

    def _require_exits(self) -> None:
        require(
            (self.history.listings["status"] == Status.GONE).any(),
            "No car has been seen to go yet: that takes complete snapshots of the market on several days.",
        )
