"""A car that a user gave, by typing it or in a file's row."""

import datetime as dt
from dataclasses import dataclass, field

from forecourt.listings.car import Facts


@dataclass(frozen=True, slots=True)
class GivenCar:
    # Listing columns and extras; and any `days_in_stock`, `days_at_price`, `cost`, `stocked` and `repriced`.
    stated: Facts
    # The fields that were given but not kept, because they could not be read or no car has such a value.
    dropped: tuple[str, ...] = ()
    # What could not be read in its row.
    problem: str | None = None
    # The row's number in its file. A frame's rows count from 0.
    row: int = 0
    # The facts of the advert that the user named, if any. The user's own facts override them.
    of_advert: Facts = field(default_factory=dict)
    # A day on which a dealer still had the car. If its advert left before then, that was not a sale.
    unsold_on: dt.date | None = None
