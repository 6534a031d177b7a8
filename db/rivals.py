"""Finding the stored listings that a car resembles."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from db.bulk import among, copy_out
from db.filtering import is_offered
from db.listings import Condition, is_in_stock, of_models, rated_listings
from db.markets import MarketRow
from db.tables import listings, ratings
from forecourt.liquidity.rivals import RIVAL_YEARS
from forecourt.listings.names import model_keys
from forecourt.listings.record import DAY, DESCRIPTION, RESOLVED
from forecourt.pricing.comparables import NOT_LIVE, OTHER_LABEL
from forecourt.valuation.filters import CarFilter

# The nearest by year and mileage are fetched, and `pricing.comparables` chooses among them.
CANDIDATES = 150
MILEAGE_PER_YEAR = 20_000
# Distances, in years, within which to look in turn. A common model has its candidates within the first.
REACHES = (1, NOT_LIVE, 2 * NOT_LIVE, None)
_COMPARED = ("site", "id", "key", "car", "status", "last_seen", "price", *DESCRIPTION, *RESOLVED)


def read_rivals(connection: sa.Connection, market: MarketRow, cars: pd.DataFrame) -> pd.DataFrame:
    """The stock of the cars' models and years, as `standing` reads it."""
    years = np.add.outer(cars["year"].dropna().unique(), range(-RIVAL_YEARS, RIVAL_YEARS + 1))
    columns = (*listings.c["car", "make", "family", "year", "price"], ratings.c.score)
    query = rated_listings(market).with_only_columns(*columns)
    query = query.where(
        is_offered(market, CarFilter()), of_models(cars), among(listings.c.year, np.unique(years))
    )
    return copy_out(connection, query)


def comparable_candidates(connection: sa.Connection, market: MarketRow, car: pd.DataFrame) -> pd.DataFrame:
    """The nearest usable listings of the car's model. Another model would be no evidence."""
    year, distance = car["year"].iloc[0], _distance(market, car.iloc[0])
    of_model = sa.select(*(listings.c[name] for name in _COMPARED)).filter_by(
        market_id=market.id, model_key=model_keys(car).iloc[0], excluded=None
    )
    nearest = of_model.order_by(distance, listings.c.listing).limit(CANDIDATES)
    for reach in REACHES if pd.notna(year) else [None]:
        query = nearest
        if reach:
            # This follows from the distance, and lets the indexes do the work.
            near = (is_in_stock(market) & _within(year, reach)) | _within(year, reach - NOT_LIVE)
            query = query.where(distance < reach, near)
        if len(rows := connection.execute(query).all()) == CANDIDATES:
            break
    # Every valuation waits for this, and typing each column as `read_listings` does would double its time.
    cells = np.array([tuple(row) for row in rows], object).reshape(-1, len(_COMPARED))
    found = pd.DataFrame(cells, columns=pd.Index(_COMPARED), dtype=object)
    return found.assign(
        **{name: found[name].to_numpy(float) for name in ("year", "mileage", "price")},
        last_seen=np.array([day or market.today for day in found["last_seen"]], DAY),
    )


def _within(year: float, years: float) -> Condition:
    near = (listings.c.year > float(year - years)) & (listings.c.year < float(year + years))
    return near if years > 0 else sa.false()


def _distance(market: MarketRow, car: pd.Series) -> sa.ColumnElement[float]:
    distance: sa.ColumnElement = sa.case((is_in_stock(market), 0.0), else_=NOT_LIVE)
    if pd.notna(car["year"]):
        distance += sa.func.abs(listings.c.year - float(car["year"]))
    if pd.notna(car["mileage"]):
        distance += sa.func.abs(listings.c.mileage - float(car["mileage"])) / MILEAGE_PER_YEAR
    if pd.notna(car["fuel"]):
        distance += sa.case((listings.c.fuel == car["fuel"], 0.0), else_=OTHER_LABEL["fuel"])
    return distance
