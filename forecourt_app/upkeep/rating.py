"""Rates a market's live listings with its champion, and stores the result."""

import datetime as dt

import pandas as pd
import sqlalchemy as sa

from db.forecasts import read_weekly_odds
from db.listings import newest_since, read_listings, read_looked_days, seen_since
from db.ratings import load_models, read_cached_estimates, store_ratings
from db.tables import IS_OPEN
from forecourt.markets import MarketRow
from forecourt.valuation.daily import estimate_changed, rate_day
from forecourt.valuation.valuer import CALIBRATION_DAYS

# A small market has few recent cars of each model, so older adverts are added until the pool of comparables
# has this many.
FEWEST_COMPARED = 4_000


def estimate_listings(connection: sa.Connection, market: MarketRow, listings: pd.DataFrame) -> pd.DataFrame:
    """The champion's estimates of stored listings, from the last rating's cache where that still holds."""
    model = load_models(connection, market).price
    return estimate_changed(model, listings, read_cached_estimates(connection, market))


def refresh_ratings(connection: sa.Connection, market: MarketRow) -> int:
    """Re-level the champion, rate every live listing and return their number. Needs the write lock."""
    today = market.require_today()
    since = newest_since(connection, market, FEWEST_COMPARED, CALIBRATION_DAYS)
    recent = read_listings(connection, market, seen_since(since) | IS_OPEN)
    day = rate_day(
        load_models(connection, market),
        recent,
        estimate_listings(connection, market, recent),
        read_looked_days(connection, market),
        today,
        read_weekly_odds(connection, market, today - dt.timedelta(days=CALIBRATION_DAYS)),
    )
    store_ratings(connection, market, day)
    return len(day.ratings)
