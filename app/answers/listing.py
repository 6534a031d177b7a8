"""One stored advert's story."""

from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from db.listings import read_prices
from db.lookups import read_adverts_of
from db.markets import MarketRow
from forecourt.history.record import days_on_market


@dataclass(frozen=True)
class Story:
    # Every advert for the car, oldest first, by stored `listing` number.
    adverts: pd.DataFrame
    # Each advert's first price and changes, oldest first: listing, id, date, price.
    prices: pd.DataFrame
    # From the car's first advert, or its posting date, to its last sighting in any advert.
    days_on_market: int
    # False for a car that was already there at the first look, and so has stood for longer.
    start_known: bool


def story_of(connection: sa.Connection, market: MarketRow, listing: pd.DataFrame) -> Story:
    adverts = read_adverts_of(connection, market, listing)
    prices = read_prices(connection, market, of=adverts).join(adverts["id"], on="listing")
    return Story(
        adverts,
        prices.sort_values("date", kind="stable", ignore_index=True),
        int(days_on_market(adverts).max()),
        bool(adverts.iloc[0][["absent_before", "posted"]].notna().any()),
    )
