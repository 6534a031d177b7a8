"""Which listings are deals, and which of some cars is the best buy."""

import datetime as dt

import numpy as np
import pandas as pd

from forecourt.history.record import days_on_market, has_left, in_stock
from forecourt.listings.arrays import objects
from forecourt.listings.record import TEXT
from forecourt.pricing.rating import Rating, is_wide

GOOD_RATINGS = (Rating.GREAT.value, Rating.GOOD.value)
_CHEAP_RATINGS = (*GOOD_RATINGS, Rating.SUSPICIOUSLY_LOW.value)
TOO_GOOD = "A price this low may be a mistake, a deposit, hidden damage or a fraud. Never pay in advance."
# A cheap car that nobody takes probably has a fault that its advert does not show. Its saving is believed
# half as much after HALF_LIFE_DAYS, and after STALE_DAYS it is doubtful.
HALF_LIFE_DAYS, STALE_DAYS = 30, 60
STALE = f"cheap, yet on offer for over {STALE_DAYS} days"
WIDE = "such cars' prices vary by a factor of two"


def is_deal(valued: pd.DataFrame, today: dt.date) -> pd.Series:
    """On offer, and rated better than fair."""
    return in_stock(valued, today) & valued["rating"].isin(_CHEAP_RATINGS)


def caution(valued: pd.DataFrame) -> pd.Series:
    """Why a good price may be no bargain."""
    is_good = valued["rating"].isin(GOOD_RATINGS)
    reasons = {STALE: _days_stood(valued) > STALE_DAYS, WIDE: is_wide(valued["low"], valued["high"])}
    first = np.select([is_good & rule for rule in reasons.values()], range(len(reasons)), len(reasons))
    return pd.Series(objects([*reasons, None])[first], valued.index, TEXT)


def merit(valued: pd.DataFrame) -> pd.Series:
    """Higher is the better buy. A sound deal is above 1, a doubtful one above 0, and any other car below.

    A deal's saving counts both in money and against the likely error of its fair price. That like cars are
    soon taken, and that this one has not been passed over, are evidence that the saving is real.
    """
    saving = np.sqrt((valued["fair_price"] - valued["price"]).clip(lower=0) * valued["score"].clip(lower=0))
    demand = valued["gone_14d"].fillna(valued["gone_7d"]).fillna(1)
    believed = saving * demand**2 * 0.5 ** (_days_stood(valued).fillna(0) / HALF_LIFE_DAYS)
    of_deal = believed / (1 + believed) + caution(valued).isna()
    is_cheap = valued["rating"].isin(_CHEAP_RATINGS)
    return of_deal.where(is_cheap, -valued["price"] / valued["fair_price"]).where(valued["score"].notna())


def ranks(valued: pd.DataFrame) -> pd.Series:
    """From 1, in the order of the deals. None for a car that cannot be bought or whose price is in doubt."""
    is_ranked = ~has_left(valued) & (valued["rating"] != Rating.SUSPICIOUSLY_LOW)
    return merit(valued).where(is_ranked).rank(method="first", ascending=False)


def _days_stood(valued: pd.DataFrame) -> pd.Series:
    """A user's car that has no advert may state them."""
    return days_on_market(valued).fillna(valued.get("days_in_stock", np.nan))
