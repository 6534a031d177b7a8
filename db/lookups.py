"""Finding the stored listings that a car is, or resembles."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import sqlalchemy as sa

from db.bulk import among, copy_out
from db.listings import IS_OPEN, Condition, is_in_stock, rated_listings, read_listings, read_rated
from db.markets import Market
from db.snapshots import sites_of
from db.tables import listings
from forecourt.errors import ForecourtError
from forecourt.history.record import HISTORY_COLUMNS
from forecourt.history.sightings import fingerprints
from forecourt.listings.names import model_keys
from forecourt.listings.record import DAY, DESCRIPTION

# The nearest by year and mileage are fetched, and `pricing.comparables` chooses among them.
CANDIDATES = 150
MILEAGE_PER_YEAR = 20_000
# In years, as `pricing.comparables` weighs these.
OTHER_FUEL, NOT_IN_STOCK = 2, 3
_COMPARED = ("site", "id", "car", "status", "last_seen", "price", *DESCRIPTION)


class UnknownListing(ForecourtError):
    pass


def find_listing(
    connection: sa.Connection, market: Market, url: str, site: str, id: str | None
) -> pd.DataFrame:
    """The advert at that address, or no rows."""
    if id and len(
        found := read_listings(connection, market, among(listings.c.listing, _numbers([site], [id])))
    ):
        return found
    return read_listings(connection, market, listings.c.url == url).sort_values("last_seen").tail(1)


def read_listing(connection: sa.Connection, market: Market, id: str, site: str | None) -> pd.DataFrame:
    """One row. The site may be left out unless several use the id."""
    sites = [site] if site else sites_of(connection, market)
    found = read_listings(connection, market, among(listings.c.listing, _numbers(sites, [id])))
    if found.empty:
        raise UnknownListing(f"Market {market.name} has no listing {id[:80]!r}: check the id and the market.")
    if len(found) > 1:
        raise ForecourtError(f"Several sites have a listing {id!r}: name one of {', '.join(found['site'])}.")
    return found


def is_advert_of(cars: pd.DataFrame) -> Condition:
    """Any advert, earlier or later, for one of these stored cars."""
    # A re-post is of the same model, which has an index.
    return of_models(cars) & among(listings.c.car, cars["car"].unique())


def of_models(cars: pd.DataFrame) -> Condition:
    return among(listings.c.model_key, model_keys(cars).unique())


def read_live_of_models(connection: sa.Connection, market: Market, cars: pd.DataFrame) -> pd.DataFrame:
    """The rated stock of the cars' models."""
    live = rated_listings(market).where(of_models(cars), is_in_stock(market))
    return read_rated(connection, market, live)


def read_adverts_of(connection: sa.Connection, market: Market, car: pd.DataFrame) -> pd.DataFrame:
    """Every advert for the stored car, oldest first."""
    same_car = is_advert_of(car)
    if connection.scalar(sa.select(sa.func.count()).where(listings.c.market_id == market.id, same_car)) == 1:
        return car
    return read_listings(connection, market, same_car).sort_values(["first_seen", "key"])


def with_stored_history(connection: sa.Connection, market: Market, cars: pd.DataFrame) -> pd.DataFrame:
    """The cars, with the history of those that are stored listings: the same id or URL, model and year."""
    if not cars["id"].count() and not cars["url"].count():
        return cars
    ids, urls = cars["id"].dropna().unique(), cars["url"].dropna().unique()
    named = among(listings.c.listing, _numbers(sites_of(connection, market), ids))
    if len(urls):
        named |= of_models(cars) & among(listings.c.url, urls)
    stored = read_listings(connection, market, named).sort_values("last_seen", kind="stable")
    matched = pd.Series(None, index=cars.index, dtype="Int64")
    for name in ("id", "url"):
        known = pd.Series(stored.index, _identity(stored, name), dtype="Int64")
        known = known[known.index.notna() & ~known.index.duplicated(keep="last")]
        matched = matched.fillna(_identity(cars, name).map(known))
    return with_history_of(cars, stored, matched)


def with_history_of(cars: pd.DataFrame, stored: pd.DataFrame, matched: pd.Series) -> pd.DataFrame:
    """`matched` labels the stored listing that each car is, if any."""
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
    year, mileage, fuel = (car[name].iloc[0] for name in ("year", "mileage", "fuel"))
    model_key = model_keys(car).iloc[0]
    distance: sa.ColumnElement = sa.case((is_in_stock(market), 0), else_=NOT_IN_STOCK)
    if pd.notna(year):
        distance += sa.func.abs(listings.c.year - float(year))
    if pd.notna(mileage):
        distance += sa.func.abs(listings.c.mileage - float(mileage)) / MILEAGE_PER_YEAR
    if pd.notna(fuel):
        distance += sa.case((listings.c.fuel == fuel, 0), else_=OTHER_FUEL)
    columns = [listings.c[name] for name in _COMPARED]
    of_model = sa.select(*columns).filter_by(market_id=market.id, model_key=model_key, excluded=None)
    rows = connection.execute(of_model.order_by(distance, listings.c.listing).limit(CANDIDATES)).all()
    # Every valuation waits for this, and typing each column as `read_listings` does would double its time.
    found = pd.DataFrame(
        np.array([tuple(row) for row in rows], object).reshape(-1, len(columns)), dtype=object
    )
    found.columns = pd.Index(_COMPARED)
    return found.assign(
        **{name: found[name].to_numpy(float) for name in ("year", "mileage", "price")},
        last_seen=np.array([day or market.today for day in found["last_seen"]], DAY),
    )


def count_values(
    connection: sa.Connection, market: Market, names: Sequence[str], of: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The values that usable open listings have in those columns, with their `cars`, the commonest first."""
    columns, cars = [listings.c[name] for name in names], sa.func.count().label("cars")
    query = sa.select(*columns, cars).filter_by(market_id=market.id, excluded=None)
    query = query.where(IS_OPEN if of is None else of_models(of), *(c.is_not(None) for c in columns))
    return copy_out(connection, query.group_by(*columns).order_by(cars.desc(), *columns))


def stated_fields(connection: sa.Connection, market: Market, names: Sequence[str]) -> frozenset[str]:
    query = sa.select(*(sa.func.count(listings.c[name]) for name in names))
    counts = connection.execute(query.where(listings.c.market_id == market.id, IS_OPEN)).one()
    return frozenset(name for name, count in zip(names, counts, strict=True) if count)


def _numbers(sites: Sequence[str], ids: Sequence[str]) -> np.ndarray:
    return fingerprints(f"{site}:{id}" for site in sites for id in ids)


def _identity(cars: pd.DataFrame, name: str) -> pd.Series:
    return cars[name] + "|" + model_keys(cars) + "|" + cars["year"].fillna(0).astype(str)
