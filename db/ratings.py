"""Loading the champion with its daily calibration, and storing its ratings of the live listings."""

import datetime as dt
from dataclasses import replace

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.bulk import copy_in, from_feather, from_parquet, read_bytes, to_feather, to_parquet
from db.forecasts import store_forecasts
from db.margins import store_margins
from db.models import read_part
from db.tables import calibrations, deals, models, ratings
from forecourt.drift.triggers import FIRST_PRICES
from forecourt.liquidity.context import MarketContext
from forecourt.liquidity.hazard import HazardModel
from forecourt.markets import MarketRow
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.comparables import Pool
from forecourt.pricing.model import PriceModel
from forecourt.valuation.daily import DayRatings
from forecourt.valuation.valuer import Models, Valuer

# What was last loaded for each market, with the moment at which it was stored.
_loaded_models: dict[int, tuple[dt.datetime, Models]] = {}
_loaded_valuers: dict[int, tuple[dt.datetime, Valuer]] = {}
_RATED_AT = sa.select(calibrations.c.rated_at).where(calibrations.c.market_id == sa.bindparam("market"))


def load_models(connection: sa.Connection, market: MarketRow) -> Models:
    champion = {"market_id": market.id, "version": market.require_champion()}
    trained_at, triggers, outdated = connection.execute(
        sa.select(*models.c["trained_at", "triggers", "outdated"]).filter_by(**champion)
    ).one()
    loaded = _loaded_models.get(market.id)
    if loaded is None or loaded[0] != trained_at:
        price = PriceModel.from_bytes(read_part(connection, market, "price_model"))
        hazard = HazardModel.from_bytes(read_part(connection, market, "hazard_model"))
        loaded = _loaded_models[market.id] = trained_at, Models(price, hazard, FIRST_PRICES in triggers)
    return replace(loaded[1], is_outdated=outdated)


def load_valuer(connection: sa.Connection, market: MarketRow) -> Valuer:
    """The valuer of the last rating. It stays in memory until the market is rated again.

    Whatever changes the champion rates the market in the same transaction, so `rated_at` covers both.
    """
    market.require_champion()
    rated_at = connection.execute(_RATED_AT, {"market": market.id}).scalar_one()
    loaded = _loaded_valuers.get(market.id)
    if loaded is None or loaded[0] != rated_at:
        query = sa.select(*calibrations.c["calibration", "context", "doubt"])
        calibration, context, doubt = connection.execute(query.filter_by(market_id=market.id)).one()
        pool = read_bytes(connection, sa.select(calibrations.c.comparables).filter_by(market_id=market.id))
        valuer = Valuer(
            load_models(connection, market),
            Calibration.from_dict(calibration),
            MarketContext.from_json(context),
            Pool(from_feather(pool)),
            doubt,
        )
        loaded = _loaded_valuers[market.id] = rated_at, valuer
    return loaded[1]


def read_cached_estimates(connection: sa.Connection, market: MarketRow) -> pd.DataFrame | None:
    """The `DayRatings.cache` that was last stored, if today's champion made it."""
    cache = sa.select(calibrations.c.estimates).filter_by(market_id=market.id, version=market.champion)
    content = connection.scalar(cache)
    return from_parquet(content) if content else None


def store_ratings(connection: sa.Connection, market: MarketRow, day: DayRatings) -> None:
    for table, rows in ((ratings, day.ratings), (deals, day.deals)):
        connection.execute(table.delete().filter_by(market_id=market.id))
        copy_in(connection, table, rows.assign(market_id=market.id)[table.c.keys()])
    store_forecasts(connection, market, day.forecasts)
    store_margins(connection, market, day.valuer.calibration)
    row = {
        "version": market.champion,
        "day": day.valuer.day,
        "calibration": day.valuer.calibration.to_dict(),
        "context": day.valuer.context.to_json(),
        "comparables": to_feather(day.valuer.pool.table),
        "doubt": day.valuer.doubt,
        "estimates": to_parquet(day.cache),
        # Unlike now(), this moves on within a transaction.
        "rated_at": sa.func.clock_timestamp(),
    }
    stored = insert(calibrations).values(market_id=market.id, **row)
    connection.execute(stored.on_conflict_do_update(index_elements=["market_id"], set_=row))
