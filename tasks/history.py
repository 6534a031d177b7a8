"""Deriving history from the record."""

import datetime as dt

from db.connection import transaction
from db.derivation import derive
from db.markets import Market
from db.snapshots import list_snapshots
from tasks.step import publish_table, step


@step
def derive_history(market_name: str, day: dt.date) -> Market:
    with transaction() as connection:
        market = derive(connection, market_name)
        shown = list_snapshots(connection, market, since=day)
    if len(shown):
        publish_table(market.name, "snapshots", shown, f"What market {market.name} showed on {day}")
    return market
