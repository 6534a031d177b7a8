"""Calendar events: a tax change, a new plate, a currency move."""

import datetime as dt
from dataclasses import dataclass

import pandas as pd

from forecourt.errors import ForecourtError

LONGEST_TEXT = 200
# An event can trigger a retrain for this many days. By then, the ordinary triggers have caught its effects.
EVENT_DAYS = 120


@dataclass(frozen=True)
class Event:
    date: dt.date
    text: str
    yearly: bool = False

    def __post_init__(self) -> None:
        if not (self.text.strip() and self.text.isprintable() and len(self.text) <= LONGEST_TEXT):
            raise ForecourtError(f"Describe the event in one line of up to {LONGEST_TEXT} characters.")

    def last_occurrence(self, today: dt.date) -> dt.date | None:
        """The day on which it last fell, if that was within EVENT_DAYS."""
        years = range(today.year - self.date.year + 1 if self.yearly else 1)
        dates = [(self.date + pd.DateOffset(years=count)).date() for count in years]
        return max((date for date in dates if 0 <= (today - date).days <= EVENT_DAYS), default=None)
