"""Which listings are deals, and which of some cars is the best buy."""

import datetime as dt
from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from forecourt.history.record import days_on_market, has_left, in_stock
from forecourt.liquidity.days import day_number, day_numbers
from forecourt.listings.arrays import Cars, each, numbers
from forecourt.pricing.rating import Rating, is_wide

Order = Literal["best", "saving", "price", "mileage", "newest"]
GOOD_RATINGS = (Rating.GREAT.value, Rating.GOOD.value)
_CHEAP_RATINGS = (*GOOD_RATINGS, Rating.SUSPICIOUSLY_LOW.value)
TOO_GOOD = "A price this low may be a mistake, a deposit, hidden damage or a fraud. Never pay in advance."
# A cheap car that nobody takes probably has a fault that its advert does not show. Its saving is believed
# half as much after HALF_LIFE_DAYS, and after STALE_DAYS it is doubtful.
HALF_LIFE_DAYS, STALE_DAYS = 30, 60
# An advert that was last seen so long ago is half as likely to be there.
UNSEEN_HALF_LIFE_DAYS = 7
STALE = f"cheap, yet on offer for over {STALE_DAYS} days"
WIDE = "such cars' prices vary by a factor of two"


def is_deal(valued: pd.DataFrame, today: dt.date) -> pd.Series:
    """Whether each listing is on offer and rated cheaper than fair."""
    return in_stock(valued, today) & valued["rating"].isin(_CHEAP_RATINGS)


def caution(valued: Cars) -> np.ndarray:
    """Return, for each car, why its good price may be no bargain, or None."""
    is_good = _is_rated(valued, GOOD_RATINGS)
    reasons = np.full(len(valued), None)
    reasons[is_good & is_wide(numbers(valued, "low"), numbers(valued, "high"))] = WIDE
    reasons[is_good & (_days_stood(valued) > STALE_DAYS)] = STALE
    return reasons


def merit(valued: Cars, today: dt.date, usual_odds: float) -> np.ndarray:
    """Score each car as a buy. Higher is better.

    A deal without a caution scores above 1, and one with a caution between 0 and 1. Any other car scores
    minus its price over its fair price.

    A deal's saving is the geometric mean of the saving in money and the saving against the fair price's
    likely error. It is then weighed by the evidence that it is real. It is multiplied by the square of the
    odds of going within two weeks, since true bargains are soon taken. It halves for every HALF_LIFE_DAYS
    that the car has stood, and for every UNSEEN_HALF_LIFE_DAYS since its advert was seen. A car without
    selling odds is taken to have `usual_odds`.
    """
    price, fair_price, score = (numbers(valued, name) for name in ("price", "fair_price", "score"))
    saving = np.sqrt(np.maximum(fair_price - price, 0) * np.maximum(score, 0))
    in_a_week, in_two = numbers(valued, "gone_7d"), numbers(valued, "gone_14d")
    demand = np.nan_to_num(np.where(np.isnan(in_two), in_a_week, in_two), nan=usual_odds)
    days_unseen = np.nan_to_num(day_number(today) - day_numbers(valued, "last_seen"))
    halvings = np.nan_to_num(_days_stood(valued)) / HALF_LIFE_DAYS + days_unseen / UNSEEN_HALF_LIFE_DAYS
    believed = saving * demand**2 * 0.5**halvings
    # The first term squeezes the saving into 0 to 1, and the second adds 1 if there is no caution.
    of_deal = believed / (1 + believed) + pd.isna(caution(valued))
    merits = np.where(_is_rated(valued, _CHEAP_RATINGS), of_deal, -price / fair_price)
    return np.where(np.isnan(score), np.nan, merits)


def ranks(valued: Cars, today: dt.date, usual_odds: float) -> np.ndarray:
    """Rank cars by merit, from 1. One that has left, has no verdict or is suspiciously low gets NaN."""
    is_ranked = ~has_left(valued) & ~_is_rated(valued, [Rating.SUSPICIOUSLY_LOW])
    merits = pd.Series(np.where(is_ranked, merit(valued, today, usual_odds), np.nan))
    return merits.rank(method="first", ascending=False).to_numpy()


def _is_rated(valued: Cars, ratings: Collection[str]) -> np.ndarray:
    return each(valued, "rating", ratings.__contains__, False).astype(bool)


def _days_stood(valued: Cars) -> np.ndarray:
    """Return the days on the market, or the stated days in stock for a car that has no advert."""
    advertised = days_on_market(valued)
    return np.where(np.isnan(advertised), numbers(valued, "days_in_stock"), advertised)
