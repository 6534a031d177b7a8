"""Finding the stored listings that a car is."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from db.bulk import among, copy_out
from db.listings import Condition, is_named, rated_listings, read_listings, read_rated
from db.markets import MarketRow
from db.snapshots import sites_of
from db.tables import IS_LINKED, address_key, listings, prices
from forecourt.display.phrases import car_name
from forecourt.display.tables import to_records
from forecourt.errors import ForecourtError
from forecourt.history.record import ListingHistory, Status
from forecourt.history.same_car import ROUNDING
from forecourt.history.sightings import fingerprints
from forecourt.listings.frames import arrays_of
from forecourt.listings.names import model_keys
from forecourt.sources.advert_ids import numbered_id

CARS_NAMED = 5


class UnknownListing(ForecourtError):
    pass


def find_listing(
    connection: sa.Connection, market: MarketRow, url: str, site: str, id: str | None
) -> pd.DataFrame:
    """The advert at that address, or no rows."""
    # Parameters that no list knows are passed over too, unless they hold the advert's number.
    bare = url.partition("?")[0]
    copies = [url, bare] if numbered_id(bare) == numbered_id(url) else [url]
    for condition in (_has_id([site], [id] if id else []), *(_has_address([copy]) for copy in copies)):
        if len(found := read_listings(connection, market, condition)):
            break
    return found.sort_values("last_seen").tail(1)


def read_listing(connection: sa.Connection, market: MarketRow, id: str, site: str | None) -> pd.DataFrame:
    """One row. The site may be left out unless several use the id, and `id` may be the listing's key.

    Of several cars that have had an id on one site, it names the one that is on offer.
    """
    sites = [site] if site else sites_of(connection, market)
    found = read_listings(
        connection, market, _has_id(sites, [id]) | among(listings.c.listing, fingerprints([id]))
    )
    if found.empty:
        raise UnknownListing(f"Market {market.name} has no listing {id[:80]!r}: check the id and the market.")
    if (found["key"] == id).any():
        return found[found["key"] == id]
    if found["site"].nunique() > 1:
        sites = found["site"].unique().tolist()
        raise ForecourtError(f"Several sites have a listing {id!r}: name one of {', '.join(sites)}.")
    if (found["status"] == Status.LIVE).sum() > 1:
        cars = found[found["status"] == Status.LIVE].head(CARS_NAMED)
        named = "; ".join(f"{car['key']} ({car_name(car)})" for car in to_records(cars))
        raise ForecourtError(f"Several cars on offer have the id {id!r}: give one of {named}.")
    return found.sort_values("last_seen").tail(1)


def is_advert_of(cars: pd.DataFrame) -> Condition:
    """Any advert, earlier or later, for one of these stored cars."""
    return among(listings.c.listing, fingerprints(cars["car"].unique())) | (
        IS_LINKED & _has_text(lambda car: car, listings.c.car, cars["car"].unique())
    )


def read_listing_history(
    connection: sa.Connection, market: MarketRow, listing: pd.DataFrame
) -> ListingHistory:
    query = rated_listings(market).where(is_advert_of(listing))
    adverts = read_rated(connection, query.order_by(listings.c.first_seen, listings.c.key.collate("C")))
    changes = sa.select(*prices.c["listing", "date", "price"], listings.c.id).where(
        *(table.c.market_id == market.id for table in (prices, listings)),
        *(among(table.c.listing, adverts.index) for table in (prices, listings)),
        prices.c.listing == listings.c.listing,
    )
    return ListingHistory(adverts, copy_out(connection, changes.order_by(*prices.c["date", "listing"])))


def read_matching(connection: sa.Connection, market: MarketRow, cars: pd.DataFrame) -> pd.DataFrame:
    """Every listing that `match_adverts` could take for one of the cars, and some more."""
    ids, urls = (cars[name].dropna().unique() for name in ("id", "url"))
    facts = pd.DataFrame(
        arrays_of(cars, ("year", "mileage", "price")) | {"model_key": model_keys(cars).array}
    )
    facts = facts.drop_duplicates()
    arrays = (sa.literal(facts[name].tolist(), ARRAY(listings.c[name].type)) for name in facts)
    given, stored = sa.func.unnest(*arrays).table_valued(*facts).render_derived(), listings.c
    car, numbers = given.c, sa.select(stored.listing).filter_by(market_id=market.id)
    is_rounded = (sa.func.floor(side.mileage / ROUNDING) * ROUNDING == side.mileage for side in (car, stored))
    near = numbers.filter_by(model_key=car.model_key, year=car.year).where(
        stored.mileage.between(car.mileage - ROUNDING, car.mileage + ROUNDING),
        sa.or_(stored.mileage == car.mileage, stored.price == car.price, *is_rounded),
    )
    # A subquery for each car, and a union, keep PostgreSQL to the indexes.
    of_each = sa.select(sa.func.unnest(sa.func.array(near.scalar_subquery()))).select_from(given)
    named = [numbers.where(_has_id(sites_of(connection, market), ids))] if len(ids) else []
    named += [numbers.where(_has_address(urls))] if len(urls) else []
    found = connection.scalars(sa.union(*named, of_each)).all()
    return read_listings(connection, market, among(stored.listing, found))


def _has_id(sites: Sequence[str], ids: Sequence[str]) -> Condition:
    return is_named(fingerprints(f"{site}:{id}" for site in sites for id in ids))


def _has_address(urls: Sequence[str]) -> Condition:
    return _has_text(address_key, listings.c.url, urls)


def _has_text(key: Callable[[Any], sa.ColumnElement], column: sa.Column, texts: Sequence[str]) -> Condition:
    """Whether the column's key is that of one of the texts, spelt so that its index of hashes serves it."""
    text = sa.func.unnest(sa.literal(list(texts), ARRAY(sa.Text)))
    keys, hashes = (sa.select(each).scalar_subquery() for each in (key(text), sa.func.hashtext(key(text))))
    return (sa.func.hashtext(key(column)) == sa.any_(sa.func.array(hashes))) & key(column).in_(keys)
