"""What happens in a made-up market."""

import datetime as dt
from dataclasses import dataclass

import numpy as np

from forecourt.pricing.features import DAYS_PER_YEAR


@dataclass(frozen=True)
class Scenario:
    """Days are numbered from 0, the first day on which anyone looks."""

    seed: int = 0
    # About this many adverts are live on any day.
    stock: int = 300
    days: int = 60
    last_day: dt.date = dt.date(2026, 6, 30)
    yearly_inflation: float = 0.0
    # From this day on, cars are worth `shock_size` more. Standing adverts follow as sellers review them.
    shock_day: int | None = None
    shock_size: float = 0.1
    # The chance that a snapshot misses an advert that is still up.
    missed_share: float = 0.0
    # The days with no snapshot, such as range(20, 34).
    outage: range = range(0)
    # The share of sellers who would replace an advert that has stood for some time with a new one.
    repost_share: float = 0.05
    # The share of cars that belong to a fleet of look-alikes.
    fleet_share: float = 0.0
    # The site takes every advert down at this age, whether or not the car has gone.
    expiry_days: int | None = None
    shows_posted: bool = False
    # The median time on the market of an ordinary car that is kept at its fair price.
    typical_days: float = 18.0
    # The slope of the log exit hazard in log(price / fair price).
    price_effect: float = -4.0
    # The standard deviation of log(first price / fair price).
    price_spread: float = 0.08

    @property
    def first_day(self) -> dt.date:
        return self.last_day - dt.timedelta(days=self.days - 1)

    def dates(self, numbers: np.ndarray) -> np.ndarray:
        return (np.datetime64(self.first_day) + numbers.astype("timedelta64[D]")).astype("datetime64[s]")

    def level(self, numbers: np.ndarray | int) -> np.ndarray:
        """The market's price level, which is 1 on day 0 before any shock."""
        shocked = np.asarray(numbers) >= (np.inf if self.shock_day is None else self.shock_day)
        return (1 + self.yearly_inflation) ** (numbers / DAYS_PER_YEAR) * np.where(
            shocked, 1 + self.shock_size, 1
        )
