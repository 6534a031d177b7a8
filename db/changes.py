"""The listings to which something happened since a date."""

import datetime as dt

import pandas as pd
import sqlalchemy as sa

from db.filtering import matches
from db.listings import of_models, read_columns
from db.markets import MarketRow
from db.tables import listings
from forecourt.valuation.filters import CarFilter

_READ = (
    *(
        "site",
        "id",
        "key",
        "car",
        "is_double",
        "copy_of",
        "model_key",
        "year",
        "status",
        "censored",
        "reposted_as",
        "posted",
    ),
    *("first_seen", "absent_before", "absent_since", "first_price", "price"),
)


def read_changed(
    connection: sa.Connection,
    market: MarketRow,
    since: dt.date,
    wanted: CarFilter,
    of: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The plausible ones, as `changes` reads them. With `of`, only those of its models."""
    dates = listings.c["first_seen", "last_change", "absent_since"]
    where = [sa.or_(*(date >= since for date in dates)), listings.c.excluded.is_(None), matches(wanted)]
    found = read_columns(connection, market, _READ, *where, *([] if of is None else [of_models(of)]))
    return found.assign(car_goes_on=(found["reposted_as"] != 0) | found["is_double"])
