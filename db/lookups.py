"""Finding the stored listings that a car is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import sqlalchemy as sa

from db.bulk import among
from db.listings import Condition, has_text, read_listings
from db.markets import MarketRow
from db.snapshots import sites_of
from db.tables import IS_LINKED, listings
from forecourt.errors import ForecourtError
from forecourt.history.record import HISTORY_COLUMNS
from forecourt.history.sightings import fingerprints
from forecourt.listings.names import model_keys


class UnknownListing(ForecourtError):
    pass


def find_listing(
    connection: sa.Connection, market: MarketRow, url: str, site: str, id: str | None
) -> pd.DataFrame:
    """The advert at that address, or no rows."""
    if id and len(
        found := read_listings(connection, market, among(listings.c.listing, _numbers([site], [id])))
    ):
        return found
    return read_listings(connection, market, has_text("url", [url])).sort_values("last_seen").tail(1)


def read_listing(connection: sa.Connection, market: MarketRow, id: str, site: str | None) -> pd.DataFrame:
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
    return among(listings.c.listing, cars.index) | (IS_LINKED & has_text("car", cars["car"].unique()))


def read_adverts_of(connection: sa.Connection, market: MarketRow, car: pd.DataFrame) -> pd.DataFrame:
    """Every advert for the stored car, oldest first."""
    same_car = is_advert_of(car)
    if connection.scalar(sa.select(sa.func.count()).where(listings.c.market_id == market.id, same_car)) == 1:
        return car
    return read_listings(connection, market, same_car).sort_values(["first_seen", "key"])


def with_stored_history(connection: sa.Connection, market: MarketRow, cars: pd.DataFrame) -> pd.DataFrame:
    """The cars, with the history of those that are stored listings: the same id or URL, model and year."""
    if not cars["id"].count() and not cars["url"].count():
        return cars
    ids, urls = cars["id"].dropna().unique(), cars["url"].dropna().unique()
    named = among(listings.c.listing, _numbers(sites_of(connection, market), ids))
    if len(urls):
        named |= has_text("url", urls)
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


def _numbers(sites: Sequence[str], ids: Sequence[str]) -> np.ndarray:
    return fingerprints(f"{site}:{id}" for site in sites for id in ids)


def _identity(cars: pd.DataFrame, name: str) -> pd.Series:
    return cars[name] + "|" + model_keys(cars) + "|" + cars["year"].fillna(0).astype(str)
