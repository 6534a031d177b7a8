"""Loading the champion with its daily calibration, and storing its ratings of the live listings."""

import datetime as dt

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.bulk import copy_in, from_parquet, to_parquet
from db.forecasts import store_forecasts
from db.listings import read_listings, read_looked_days, seen_since
from db.markets import MarketRow
from db.models import read_part
from db.tables import IS_OPEN, calibrations, deals, models, ratings
from forecourt.drift.triggers import FIRST_PRICES
from forecourt.history.record import Status
from forecourt.liquidity.context import MarketContext
from forecourt.liquidity.hazard import HazardModel
from forecourt.listings.names import model_keys
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.model import ESTIMATE_COLUMNS, PriceModel
from forecourt.valuation.deals import is_deal, merit
from forecourt.valuation.valuer import CALIBRATION_DAYS, Models, Valuer

# An estimate stands while the advert's description and its link to earlier adverts do.
_ESTIMATED_FROM = ["digest", "car"]

# Each market's champion, once loaded, with the moment at which it was stored.
_loaded: dict[int, tuple[dt.datetime, Models]] = {}


def load_models(connection: sa.Connection, market: MarketRow) -> Models:
    champion = {"market_id": market.id, "version": market.require_champion()}
    stored_at, triggers = connection.execute(
        sa.select(*models.c["trained_at", "triggers"]).filter_by(**champion)
    ).one()
    loaded = _loaded.get(market.id)
    if loaded is None or loaded[0] != stored_at:
        price = PriceModel.from_bytes(read_part(connection, market, "price_model"))
        hazard = HazardModel.from_bytes(read_part(connection, market, "hazard_model"))
        loaded = _loaded[market.id] = stored_at, Models(price, hazard, FIRST_PRICES in triggers)
    return loaded[1]


def load_valuer(connection: sa.Connection, market: MarketRow) -> Valuer:
    champion = load_models(connection, market)
    query = sa.select(calibrations.c.calibration, calibrations.c.context, calibrations.c.doubt).filter_by(
        market_id=market.id
    )
    calibration, context, doubt = connection.execute(query).one()
    return Valuer(champion, Calibration.from_dict(calibration), MarketContext.from_json(context), doubt)


def read_estimates(connection: sa.Connection, market: MarketRow, listings: pd.DataFrame) -> pd.DataFrame:
    """The champion's estimates of stored listings. Only new or changed cars go through the price model."""
    cache = sa.select(calibrations.c.estimates).filter_by(market_id=market.id, version=market.champion)
    known = []
    if content := connection.scalar(cache):
        cached = from_parquet(content)
        cached = cached[cached.index.isin(listings.index)]
        stands = (cached[_ESTIMATED_FROM] == listings.loc[cached.index, _ESTIMATED_FROM]).all(axis=1)
        known.append(cached.loc[stands, list(ESTIMATE_COLUMNS)])
    new = listings.drop(known[0].index) if known else listings
    return pd.concat([*known, load_models(connection, market).price.estimate(new)]).loc[listings.index]


def refresh_ratings(connection: sa.Connection, market: MarketRow) -> int:
    """Re-level the champion, rate every live listing and return their number. Needs the write lock."""
    today = market.require_today()
    recent = read_listings(
        connection, market, seen_since(today - dt.timedelta(days=CALIBRATION_DAYS)) | IS_OPEN
    )
    estimates = read_estimates(connection, market, recent)
    champion, looked_days = load_models(connection, market), read_looked_days(connection, market)
    its_row = sa.select(models.c.outdated).filter_by(market_id=market.id, version=market.champion)
    outdated = connection.execute(its_row).scalar_one()
    valuer = Valuer.for_day(champion, recent, estimates, looked_days, today, outdated)
    live = recent["status"] == Status.LIVE
    rated = valuer.value(recent[live], estimates[live]).reset_index(names="listing")
    rated = rated.assign(market_id=market.id, model_key=model_keys(rated), merit=merit(rated))
    for table, rows in ((ratings, rated), (deals, rated[is_deal(rated, today)])):
        connection.execute(table.delete().filter_by(market_id=market.id))
        copy_in(connection, table, rows[table.c.keys()])
    new = rated[(rated["first_seen"] == pd.Timestamp(today)) & rated["excluded"].isna()]
    new = new.dropna(subset="fair_price")
    store_forecasts(connection, market, new[~champion.price.has_seen(new)])
    row = {
        "version": market.champion,
        "day": today,
        "calibration": valuer.calibration.to_dict(),
        "context": valuer.context.to_json(),
        "doubt": valuer.doubt,
        "estimates": to_parquet(pd.concat([estimates, recent[_ESTIMATED_FROM]], axis=1)),
    }
    stored = insert(calibrations).values(market_id=market.id, **row)
    connection.execute(stored.on_conflict_do_update(index_elements=["market_id"], set_=row))
    return len(rated)
