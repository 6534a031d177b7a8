"""Finding the stored listings that a car is."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from db.adverts import ADVERTS, fetch_adverts, read_adverts, read_asked_prices
from db.bulk import Values, among, array_of
from db.listings import Condition, is_named
from db.snapshots import sites_of
from db.tables import IS_LINKED, address_key, listings
from forecourt.display.phrases import car_name
from forecourt.errors import ForecourtError, UnknownListing
from forecourt.history.advert import Advert, ListingHistory
from forecourt.history.same_car import ROUNDING
from forecourt.history.sightings import fingerprints
from forecourt.listings.car import Car
from forecourt.markets import MarketRow
from forecourt.sources.advert_ids import numbered_id
from forecourt.sources.privacy import advert_address

CARS_NAMED = 5
_FIGURES = ("model_key", "year", "mileage", "price")


def find_listing(
    connection: sa.Connection, market: MarketRow, url: str, site: str, id: str | None
) -> Advert | None:
    """The advert at that address."""
    bare = url.partition("?")[0]
    copies = [advert_address(url), *([bare] if numbered_id(bare) == numbered_id(url) else [])]
    for condition in (_has_id([site], [id] if id else []), *(_has_address([copy]) for copy in copies)):
        if found := read_adverts(connection, market, condition):
            return _latest(found)
    return None


def read_listing(connection: sa.Connection, market: MarketRow, id: str, site: str | None) -> Advert:
    """The site may be left out unless several use the id, and `id` may be the listing's key.

    Of several cars that have had an id on one site, it names the one that is on offer.
    """
    sites = [site] if site else sites_of(connection, market)
    names = fingerprints([id, *(f"{site}:{id}" for site in sites)]).tolist()
    found = fetch_adverts(connection, market, _by_name(), names=names)
    if not found:
        raise UnknownListing(f"Market {market.name} has no listing {id[:80]!r}: check the id and the market.")
    found.sort(key=lambda advert: advert["key"])
    if by_key := next((advert for advert in found if advert["key"] == id), None):
        return by_key
    if len(its_sites := dict.fromkeys(advert["site"] for advert in found)) > 1:
        raise ForecourtError(f"Several sites have a listing {id!r}: name one of {', '.join(its_sites)}.")
    if len(live := [advert for advert in found if advert.is_live]) > 1:
        named = "; ".join(f"{advert['key']} ({car_name(advert)})" for advert in live[:CARS_NAMED])
        raise ForecourtError(f"Several cars on offer have the id {id!r}: give one of {named}.")
    return _latest(found)


def is_advert_of(car_keys: Collection[str]) -> Condition:
    """Build the condition for all the adverts of these cars, including re-posts and copies."""
    return _is_advert_of(fingerprints(car_keys), list(car_keys))


def read_listing_history(connection: sa.Connection, market: MarketRow, advert: Advert) -> ListingHistory:
    car_keys = [advert["car"]]
    adverts = fetch_adverts(
        connection, market, _of_car(), firsts=fingerprints(car_keys).tolist(), keys=car_keys
    )
    adverts.sort(key=lambda each: (each["first_seen"], each["key"]))
    return ListingHistory(adverts, read_asked_prices(connection, market, adverts))


def read_matching(connection: sa.Connection, market: MarketRow, cars: Sequence[Car]) -> list[Advert]:
    """Every listing that a `Matcher` could take for one of the cars, and some more."""
    figures = {(car.model_key, car["year"], car["mileage"], car["price"]) for car in cars}
    columns = dict(zip(_FIGURES, map(list, zip(*figures, strict=True)), strict=True))
    found = fetch_adverts(connection, market, _near_figures(), **columns)
    if ids := {car["id"] for car in cars if car["id"]}:
        names = fingerprints(f"{site}:{id}" for site in sites_of(connection, market) for id in ids)
        found += fetch_adverts(connection, market, _by_name(), names=names.tolist())
    if urls := {car["url"] for car in cars if car["url"]}:
        found += read_adverts(connection, market, _has_address(urls))
    return list({advert.number: advert for advert in found}.values())


# Building these queries takes longer than running them, so each is built once.


@cache
def _by_name() -> sa.Select:
    return ADVERTS.where(is_named(sa.bindparam("names")))


@cache
def _of_car() -> sa.Select:
    return ADVERTS.where(_is_advert_of(sa.bindparam("firsts"), sa.bindparam("keys")))


@cache
def _near_figures() -> sa.Select:
    """The listings of each car's model and year whose mileage is the car's, or could be a rounding of it."""
    arrays = (sa.bindparam(name, type_=ARRAY(listings.c[name].type)) for name in _FIGURES)
    given = sa.func.unnest(*arrays).table_valued(*_FIGURES).render_derived()
    car, stored = given.c, listings.alias("near").c
    is_rounded = (sa.func.floor(side.mileage / ROUNDING) * ROUNDING == side.mileage for side in (car, stored))
    near = sa.select(stored.listing).where(
        stored.market_id == sa.bindparam("market"),
        stored.model_key == car.model_key,
        stored.year == car.year,
        stored.mileage.between(car.mileage - ROUNDING, car.mileage + ROUNDING),
        sa.or_(stored.mileage == car.mileage, stored.price == car.price, *is_rounded),
    )
    # A subquery for each car keeps PostgreSQL to the indexes.
    of_each = sa.select(sa.func.unnest(sa.func.array(near.scalar_subquery()))).select_from(given)
    return ADVERTS.where(listings.c.listing == sa.any_(sa.func.array(of_each.scalar_subquery())))


def _latest(adverts: list[Advert]) -> Advert:
    return max(adverts, key=lambda advert: (advert["last_seen"], advert["key"]))


def _is_advert_of(first_adverts: Values, car_keys: Values) -> Condition:
    is_later = IS_LINKED & _has_text(lambda car: car, listings.c.car, car_keys)
    return among(listings.c.listing, first_adverts) | is_later


def _has_id(sites: Sequence[str], ids: Collection[str]) -> Condition:
    return is_named(fingerprints(f"{site}:{id}" for site in sites for id in ids))


def _has_address(urls: Collection[str]) -> Condition:
    return _has_text(address_key, listings.c.url, urls)


def _has_text(key: Callable[[Any], sa.ColumnElement], column: sa.Column, texts: Values) -> Condition:
    """Build the condition that `key(column)` equals the key of one of the texts.

    The hashes are compared too, because the index is on `hashtext` and would otherwise not be used.
    """
    text = sa.func.unnest(array_of(texts, column))
    keys, hashes = (sa.select(each).scalar_subquery() for each in (key(text), sa.func.hashtext(key(text))))
    return (sa.func.hashtext(key(column)) == sa.any_(sa.func.array(hashes))) & key(column).in_(keys)
