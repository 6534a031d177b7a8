"""The listings to which something happened since a date."""

import datetime as dt
from collections.abc import Collection

import pandas as pd
import sqlalchemy as sa

from db.bulk import among
from db.filtering import matches
from db.listings import read_columns
from db.tables import listings
from forecourt.markets import MarketRow
from forecourt.valuation.filters import CarFilter

_READ = (
    *("key", "car", "is_double", "copy_of", "model_key", "year", "status", "censored", "reposted_as"),
    *("posted", "first_seen", "last_change", "absent_before", "absent_since", "first_price", "price"),
)


def read_changed(
    connection: sa.Connection,
    market: MarketRow,
    since: dt.date,
    wanted: CarFilter,
    model_keys: Collection[str] | None = None,
) -> pd.DataFrame:
    """Read the plausible listings that arrived, changed price or went absent since that day.

    With `model_keys`, only listings of those models are read.
    """
    dates = listings.c["first_seen", "last_change", "absent_since"]
    where = [sa.or_(*(date >= since for date in dates)), listings.c.excluded.is_(None), matches(wanted)]
    if model_keys is not None:
        where.append(among(listings.c.model_key, model_keys))
    found = read_columns(connection, market, _READ, *where)
    return found.assign(car_goes_on=(found["reposted_as"] != 0) | found["is_double"])
