"""Which listings are deals."""

import datetime as dt

import pandas as pd

from forecourt.history.record import in_stock
from forecourt.pricing.rating import Rating

# The deals that a watch tells of.
GOOD_RATINGS = (Rating.GREAT.value, Rating.GOOD.value)
TOO_GOOD = "A price this low may be a mistake, a deposit, hidden damage or a fraud. Never pay in advance."


def is_deal(valued: pd.DataFrame, today: dt.date) -> pd.Series:
    """On offer, and below its fair price. A listing without a verdict has no score."""
    return in_stock(valued, today) & (valued["score"] > 0) & (valued["price"] < valued["fair_price"])
