"""Finding the markets of a run, deriving their history and rating their listings."""

import datetime as dt

from db.connection import reading, transaction
from db.derivation import derive
from db.markets import all_markets, get_market, lock_for_writing
from db.snapshots import list_snapshots
from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow
from forecourt_app.upkeep.catching_up import catch_up_with_upgrade, up_to_date
from forecourt_app.upkeep.rating import refresh_ratings
from tasks.artifacts import publish_table
from tasks.step import log, optional_output, step


@step
def choose_markets(name: str | None, made_up_day: dt.date | None) -> list[MarketRow]:
    with reading() as connection:
        markets = [get_market(connection, name)] if name else all_markets(connection)
    if made_up_day and not all(market.made_up for market in markets):
        raise ForecourtError("Only a made-up market can be crawled under another date: leave the day out.")
    return markets


@step
def market_with_listings(name: str | None) -> MarketRow:
    return up_to_date(name)


@step
def derive_history(market_name: str, day: dt.date) -> MarketRow:
    with transaction() as connection:
        catch_up_with_upgrade(connection, market_name)
        market = derive(connection, market_name)
        shown = list_snapshots(connection, market, since=day)
    for origin, notes in shown[["origin", "notes"]].dropna().to_numpy():
        log.info("%s: %s", origin, notes)
    if len(shown):
        with optional_output("The snapshots artifact"):
            publish_table(market.name, "snapshots", shown, f"{market.title} on {day}")
    return market


@step
def rate_listings(market_name: str) -> int:
    with transaction() as connection:
        return refresh_ratings(connection, lock_for_writing(connection, market_name))
