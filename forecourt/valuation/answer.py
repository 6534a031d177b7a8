"""What Forecourt says of one car. The terminal, the web page, the API and Python only render it."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

from forecourt.dictionary import table_named
from forecourt.display.phrases import fact_in_words
from forecourt.history.advert import Advert
from forecourt.liquidity.hazard import GONE_COLUMNS
from forecourt.listings.car import Car
from forecourt.pricing.rating import BAND_COLUMNS
from forecourt.valuation.unused import Unused, listed


@dataclass(frozen=True, slots=True)
class Answer:
    """The dictionary's table `value` says what each field means. An unknown or withheld figure is None."""

    # The car as it was valued: what the user gave, with what its own advert and its name add.
    car: Car
    advert: Advert | None
    as_of: dt.date

    # How it was read.
    read_as: str | None
    possible_advert: str | None
    from_advert: str | None
    unused_facts: tuple[Unused, ...]
    problem: str | None

    # Its price.
    fair_price: float | None
    low: float | None
    high: float | None
    error_scale: float | None
    rating: str | None
    firmness: str | None
    why_rough: str | None
    doubt: str | None
    caution: str | None
    # Whether more adverts for such cars would make the verdict firmer.
    is_rare: bool
    great_from: float | None
    good_from: float | None
    fair_from: float | None
    high_from: float | None
    overpriced_from: float | None

    # How fast it will go, and what to offer.
    gone_7d: float | None
    gone_14d: float | None
    gone_30d: float | None
    median_days_left: float | None
    cut_14d: float | None
    gone_first_14d: float | None
    opening_offer: float | None
    walk_away: float | None
    offer_grounds: str | None

    # What it will be worth.
    value_1y: float | None
    value_1y_low: float | None
    value_1y_high: float | None
    value_3y: float | None
    value_3y_low: float | None
    value_3y_high: float | None
    yearly_loss: float | None
    # Whether `yearly_loss` counts from the price asked. If not, it counts from the fair price.
    loss_is_from_price: bool
    per_year: float

    @property
    def price(self) -> float | None:
        return self.car["price"]

    @property
    def own_advert(self) -> str | None:
        return self.advert["key"] if self.advert else None

    @property
    def unused(self) -> str | None:
        return listed(fact.name for fact in self.unused_facts)

    @property
    def inferred(self) -> str | None:
        return ", ".join(self.car.filled) or None

    @property
    def bands(self) -> dict[str, float]:
        """The price at which each rating begins. It is empty for a car in doubt."""
        return {name: price for name in BAND_COLUMNS if (price := getattr(self, name)) is not None}

    @property
    def odds(self) -> dict[int, float]:
        """The chance that it is gone within each number of days, as far as the history reaches."""
        chances = {days: getattr(self, name) for days, name in GONE_COLUMNS.items()}
        return {days: chance for days, chance in chances.items() if chance is not None}

    @property
    def reading(self) -> str | None:
        """A sentence on how the car's name was read, or None if it was read just as given."""
        car = self.car
        given = " ".join(filter(None, [car["make"], car["model"]]))
        if not self.read_as or (self.read_as.startswith(given) and not car.filled):
            return None
        details = [fact_in_words(name, car[name]) for name in car.filled if name != "make"]
        inferred = f"; inferred: {', '.join(details)}" if details else ""
        return f"Read as {self.read_as}{inferred}."

    def cells(self) -> dict[str, Any]:
        """Return its row of the table `value`. There, `car` is the key that all of a car's adverts share."""
        cells = {name: getattr(self, name) for name in table_named("value").columns}
        cells["car"] = self.advert["car"] if self.advert else None
        return cells
