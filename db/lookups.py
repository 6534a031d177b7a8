"""Finding the stored listings that a car is, or resembles."""

import pandas as pd
import sqlalchemy as sa

from db.bulk import among
from db.listings import is_in_stock, read_listings
from db.markets import Market
from db.snapshots import sites_of
from db.tables import listings
from forecourt.history.record import HISTORY_COLUMNS
from forecourt.history.sightings import fingerprints
from forecourt.listings.names import model_keys

# The nearest by year and mileage are fetched, and `pricing.comparables` chooses among them.
CANDIDATES = 150
MILEAGE_PER_YEAR = 20_000
# In years, as `pricing.comparables` weighs these.
OTHER_FUEL, NOT_IN_STOCK = 2, 3


def find_listing(
    connection: sa.Connection, market: Market, url: str, site: str, id: str | None
) -> pd.DataFrame:
    """The advert at that address, or no rows."""
    if id and len(
        found := read_listings(connection, market, among(listings.c.listing, fingerprints([f"{site}:{id}"])))
    ):
        return found
    return read_listings(connection, market, listings.c.url == url).sort_values("last_seen").tail(1)


def with_stored_history(connection: sa.Connection, market: Market, cars: pd.DataFrame) -> pd.DataFrame:
    """The cars, with the history of those that are stored listings: the same id or URL, model and year."""
    ids, urls = cars["id"].dropna().unique(), cars["url"].dropna().unique()
    if not len(ids) and not len(urls):
        return cars
    numbers = fingerprints(f"{site}:{id}" for site in sites_of(connection, market) for id in ids)
    named = among(listings.c.listing, numbers) | among(listings.c.url, urls)
    stored = read_listings(connection, market, named).sort_values("last_seen", kind="stable")
    matched = pd.Series(None, index=cars.index, dtype="Int64")
    for name in ("id", "url"):
        known = pd.Series(stored.index, _identity(stored, name), dtype="Int64")
        known = known[known.index.notna() & ~known.index.duplicated(keep="last")]
        matched = matched.fillna(_identity(cars, name).map(known))
    if matched.isna().all():
        return cars
    # The user's own row says what the car is, so the advert's exclusion is not carried over.
    history = stored.loc[
        matched.dropna().to_numpy("int64"), [n for n in HISTORY_COLUMNS if n not in ("excluded", "digest")]
    ]
    history = history.set_axis(matched.dropna().index).reindex(cars.index)
    return pd.concat([cars, history.assign(watched=history["watched"].eq(True))], axis=1)


def comparable_candidates(connection: sa.Connection, market: Market, car: pd.DataFrame) -> pd.DataFrame:
    """The nearest usable listings of the car's model. Another model would be no evidence."""
    year, mileage, fuel = car.iloc[0][["year", "mileage", "fuel"]]
    distance: sa.ColumnElement = sa.case((is_in_stock(market), 0), else_=NOT_IN_STOCK)
    if pd.notna(year):
        distance += sa.func.abs(listings.c.year - float(year))
    if pd.notna(mileage):
        distance += sa.func.abs(listings.c.mileage - float(mileage)) / MILEAGE_PER_YEAR
    if pd.notna(fuel):
        distance += sa.case((listings.c.fuel == fuel, 0), else_=OTHER_FUEL)
    of_model = sa.select(listings.c.listing).filter_by(market_id=market.id, model_key=model_keys(car).iloc[0])
    nearest = (
        of_model.where(listings.c.excluded.is_(None)).order_by(distance, listings.c.listing).limit(CANDIDATES)
    )
    return read_listings(connection, market, among(listings.c.listing, connection.scalars(nearest).all()))


def _identity(cars: pd.DataFrame, name: str) -> pd.Series:
    return cars[name] + "|" + model_keys(cars) + "|" + cars["year"].fillna(0).astype(str)
