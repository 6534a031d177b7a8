"""Finding the stored listings that a car resembles."""

from collections.abc import Collection
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import sqlalchemy as sa

from db.adverts import known_columns
from db.bulk import among, copy_out
from db.filtering import is_offered
from db.listings import Condition, in_stock_since, rated_listings
from db.snapshots import record_key
from db.tables import listings, ratings
from forecourt.dictionary import table_named
from forecourt.history.record import fresh_since
from forecourt.listings.car import Car
from forecourt.listings.record import PANELS
from forecourt.markets import MarketRow
from forecourt.pricing.comparables import COMPARED, NOT_LIVE, OTHER_LABEL
from forecourt.valuation.filters import CarFilter
from forecourt.valuation.standing import Offered
from forecourt.valuation.valuer import Valuer

# The nearest by year and mileage are fetched, and `pricing.comparables` chooses among them.
CANDIDATES = 150
MILEAGE_PER_YEAR = 20_000
# Distances, in years, within which to look in turn. A model with fewer cars on offer than a common one seldom
# has enough candidates within the first two, and has too few for the wider search to be slow.
REACHES = (1, NOT_LIVE, 2 * NOT_LIVE, None)
COMMON_STOCK = 10 * CANDIDATES
# What is compared, and what a page or the API shows of a comparable.
_READ = (*COMPARED, *table_named("comparables").columns, "site", "key", "location", "inferred", *PANELS)

# For each valuer: the state of the market's record, and each model's stock as of then.
_offered: WeakKeyDictionary[Valuer, tuple[str, dict[str, Offered]]] = WeakKeyDictionary()
_NONE_OFFERED = Offered({}, *np.empty((3, 0)))


def read_offered(
    connection: sa.Connection, market: MarketRow, valuer: Valuer, model_keys: Collection[str]
) -> dict[str, Offered]:
    """The stock of each of those models. It stays in memory until the listings or their ratings change."""
    record = record_key(connection, market)
    as_of, known = _offered.get(valuer, (None, {}))
    if as_of != record:
        _, known = _offered[valuer] = record, {}
    if missing := [key for key in model_keys if key not in known]:
        columns = (*listings.c["model_key", "car", "year", "price"], ratings.c.score)
        query = rated_listings(market).with_only_columns(*columns).order_by(listings.c.price)
        is_wanted = among(listings.c.model_key, missing) & (listings.c.price > 0)
        stock = copy_out(connection, query.where(is_offered(market, CarFilter()), is_wanted))
        rows, car_keys = stock.groupby("model_key").indices, stock["car"].to_numpy(object)
        figures = stock[["year", "price", "score"]].to_numpy(float).T
        for key, own in rows.items():
            places = {car_key: place for place, car_key in enumerate(car_keys[own])}
            known[str(key)] = Offered(places, *figures[:, own])
    return {key: known.get(key, _NONE_OFFERED) for key in model_keys}


def comparable_candidates(
    connection: sa.Connection, market: MarketRow, car: Car, stock: int
) -> list[dict[str, Any]]:
    """The nearest usable listings of the car's model. Another model would be no evidence.

    `stock` is the number of the model's cars on offer, which only says where to begin the search.
    """
    today = market.require_today()
    known = {name: car[name] for name in ("year", "mileage", "fuel") if car[name] is not None}
    given = {"market": market.id, "model_key": car.model_key, "today": today, "fresh": fresh_since(today)}
    given["most"] = CANDIDATES
    reaches = REACHES if stock >= COMMON_STOCK else REACHES[2:]
    for reach in reaches if "year" in known else [None]:
        rows = known_columns(connection.execute(_nearest(frozenset(known), reach), given | known))
        if len(rows) == CANDIDATES:
            break
    return rows


@cache
def _nearest(known: frozenset[str], reach: float | None) -> sa.Select:
    """The query for a car of which those facts are known. Building it takes longer than running it."""
    year, mileage = sa.bindparam("year", type_=sa.Double), sa.bindparam("mileage", type_=sa.Double)
    in_stock = in_stock_since(sa.bindparam("fresh"))
    distance: sa.ColumnElement = sa.case((in_stock, 0.0), else_=NOT_LIVE)
    if "year" in known:
        distance += sa.func.abs(listings.c.year - year)
    if "mileage" in known:
        distance += sa.func.abs(listings.c.mileage - mileage) / MILEAGE_PER_YEAR
    if "fuel" in known:
        distance += sa.case((listings.c.fuel == sa.bindparam("fuel"), 0.0), else_=OTHER_LABEL["fuel"])

    def within(years: float) -> Condition:
        if years <= 0:
            return sa.false()
        is_near = (listings.c.year > year - years) & (listings.c.year < year + years)
        if "mileage" in known:
            gap = years * MILEAGE_PER_YEAR
            is_near &= listings.c.mileage.between(mileage - gap, mileage + gap)
        return is_near

    last_seen = sa.func.coalesce(listings.c.last_seen, sa.bindparam("today")).label("last_seen")
    columns = (last_seen if name == "last_seen" else listings.c[name] for name in dict.fromkeys(_READ))
    query = sa.select(*columns).where(
        listings.c.market_id == sa.bindparam("market"),
        listings.c.model_key == sa.bindparam("model_key"),
        listings.c.excluded.is_(None),
    )
    if reach:
        # The second condition follows from the first, and lets the indexes do the work.
        query = query.where(distance < reach, (in_stock & within(reach)) | within(reach - NOT_LIVE))
    return query.order_by(distance, listings.c.listing).limit(sa.bindparam("most"))
