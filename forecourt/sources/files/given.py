"""A car that a user gave, by typing it or in a file's row."""

import datetime as dt
from dataclasses import dataclass, field

from forecourt.listings.car import Facts


@dataclass(frozen=True, slots=True)
class GivenCar:
    # Listing columns and extras; and any `days_in_stock`, `days_at_price`, `cost`, `stocked` and `repriced`.
    stated: Facts
    # The fields whose text gave nothing, as it could not be read or no car has such a value.
    dropped: tuple[str, ...] = ()
    # What could not be read in its row.
    problem: str | None = None
    # As the file numbers it. A frame's rows count from 0.
    row: int = 0
    # Where the user named an advert: what that states. The user's own facts take the place of these.
    of_advert: Facts = field(default_factory=dict)
    # Of a dealer's car: an advert of it that left before this day did not leave because the car was sold.
    unsold_on: dt.date | None = None
