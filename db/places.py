"""The towns of a market's locations, looked up when first needed and again when a new one appears."""

from dataclasses import dataclass, replace
from threading import Lock

import sqlalchemy as sa
from cachetools import LRUCache, cached
from sqlalchemy.dialects.postgresql import insert

from db.connection import transaction
from db.listings import is_in_stock
from db.snapshots import record_key
from db.tables import listings, places
from forecourt.errors import ForecourtError
from forecourt.listings.names import name_key
from forecourt.listings.towns import Town, gazetteer_of, place_towns
from forecourt.markets import MarketRow
from forecourt.valuation.area import Area, distances_within, locations_named
from forecourt.valuation.filters import CarFilter

MARKETS_KEPT = 20


@dataclass(frozen=True)
class _Locations:
    # How many listings each location has ever had.
    adverts: dict[str, int]
    # And how many it has on offer. Those that state no location are counted under None.
    on_offer: dict[str | None, int]


def with_area(connection: sa.Connection, market: MarketRow, wanted: CarFilter) -> CarFilter:
    """The filter, with the locations that its `location` and `near` mean today."""
    if not (wanted.location or wanted.near):
        return wanted
    known = _count_locations(connection, market)
    named = locations_named(wanted.location, known.adverts) if wanted.location else list(known.adverts)
    if not wanted.near:
        return replace(wanted, area=Area(named))
    origin, towns, countries = _towns(connection, market, known, wanted.near)
    distances = distances_within(wanted.reach, origin, {name: towns[name] for name in named}, market.unit)
    unplaced = sum(adverts for name, adverts in known.on_offer.items() if not (name and towns[name]))
    return replace(wanted, area=Area(list(distances), distances, unplaced, countries))


@cached(
    LRUCache(MARKETS_KEPT), lambda connection, market: (market.id, record_key(connection, market)), Lock()
)
def _count_locations(connection: sa.Connection, market: MarketRow) -> _Locations:
    is_offered = is_in_stock(market) & listings.c.excluded.is_(None)
    query = sa.select(listings.c.location, sa.func.count(), sa.func.count().filter(is_offered))
    rows = connection.execute(query.filter_by(market_id=market.id).group_by("location")).all()
    return _Locations({name: ever for name, ever, _ in rows if name}, {name: now for name, _, now in rows})


def _towns(
    connection: sa.Connection, market: MarketRow, known: _Locations, near: str
) -> tuple[Town, dict[str, Town | None], tuple[str, ...]]:
    """The buyer's town, that of each location, and their countries."""
    stored = connection.execute(places.select().filter_by(market_id=market.id)).one_or_none()
    countries: tuple[str, ...] = tuple(stored.countries) if stored else ()
    towns = {name: town and Town(*town) for name, town in stored.towns.items()} if stored else {}
    if known.adverts.keys() - towns.keys():
        countries, towns = place_towns(known.adverts)
        _store(market, countries, towns)
    if not countries:
        raise ForecourtError(f"The adverts of market {market.name} name no towns, so none is near {near!r}.")
    key = name_key(near)
    if origin := next((town for name, town in towns.items() if town and name_key(name) == key), None):
        return origin, towns, countries
    origin = gazetteer_of(countries).require(near, likely=(name for name, town in towns.items() if town))
    # Only a plain name is kept, so that the list cannot grow without end.
    if near.replace(" ", "").isalpha() and near not in known.adverts:
        _store(market, countries, towns | {near: origin})
    return origin, towns, countries


def _store(market: MarketRow, countries: tuple[str, ...], towns: dict[str, Town | None]) -> None:
    """Cache the towns in a separate transaction, since a question's own transaction is never committed."""
    row = {"countries": list(countries), "towns": towns}
    with transaction() as connection:
        stored = insert(places).values(market_id=market.id, **row)
        connection.execute(stored.on_conflict_do_update(index_elements=["market_id"], set_=row))
