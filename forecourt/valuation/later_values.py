"""What cars will be worth in the years to come, at today's price level."""

from dataclasses import dataclass

import numpy as np

from forecourt.display.phrases import distance
from forecourt.listings.arrays import Cars, Columns, numbers
from forecourt.listings.record import Unit
from forecourt.pricing.depreciation import range_stretch
from forecourt.pricing.rating import spoken
from forecourt.valuation.valuer import sure_price

YEARS = np.arange(1, 6)
# `yearly_loss` is the mean loss over this many years.
OWNED_YEARS = 3
NO_OLDER_CARS = "The market has too few older cars of this model to tell what it will lose."


@dataclass(frozen=True)
class LaterValue:
    """A row of the dictionary's table `later_values`."""

    years: int
    mileage: float
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class LaterValues:
    # The distance that is driven each year.
    per_year: float
    # What a buyer would pay: the price asked, or the fair price if none is asked or it is suspiciously low.
    paid: np.ndarray
    pays_price_asked: np.ndarray
    # A row for each car, and a column for each of YEARS.
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, valued: Cars, kept: np.ndarray, per_year: float) -> "LaterValues":
        """Work out the later values. A car without a verdict gets none.

        `kept` is the share of its value that each car keeps after each of YEARS, from
        `PriceModel.value_kept`.
        """
        fair_price = sure_price(valued)
        today = fair_price[:, None]
        stretch = range_stretch(numbers(valued, "error_scale")[:, None], YEARS)
        low, high = (
            spoken(today * kept * (numbers(valued, edge)[:, None] / today) ** stretch)
            for edge in ("low", "high")
        )
        price = numbers(valued, "price")
        pays_price_asked = price >= numbers(valued, "great_from")
        paid = np.where(pays_price_asked, price, fair_price)
        return cls(per_year, paid, pays_price_asked, worth(today, kept), low, high)

    @property
    def columns(self) -> Columns:
        columns = {
            f"value_{years}y{suffix}": figures[:, years - 1]
            for years in (1, OWNED_YEARS)
            for suffix, figures in {"": self.value, "_low": self.low, "_high": self.high}.items()
        }
        return columns | {
            "yearly_loss": yearly_loss(self.paid, self.value[:, OWNED_YEARS - 1]),
            "loss_is_from_price": self.pays_price_asked,
            "per_year": np.full(len(self.value), self.per_year),
        }

    def curve(self, mileage: float) -> list[LaterValue]:
        """Return a row for each year that has a figure. The batch must be of one car."""
        rows = zip(
            YEARS.tolist(), *(part[0].tolist() for part in (self.value, self.low, self.high)), strict=True
        )
        return [
            LaterValue(years, mileage + years * self.per_year, value, low, high)
            for years, value, low, high in rows
            if value > 0
        ]


def worth(price: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Return the rounded later value. It is capped at `price`, so that rounding never makes a car gain."""
    return np.minimum(spoken(price * kept), price)


def yearly_loss(price: np.ndarray, after_owned_years: np.ndarray) -> np.ndarray:
    return (np.maximum(price - after_owned_years, 0) / OWNED_YEARS).round()


def later_values_note(per_year: float, unit: Unit) -> str:
    return (
        f"Later values are asking prices at today's price level, for {distance(per_year, unit)} a year. "
        "They have been checked over most of a year, but not over three."
    )
