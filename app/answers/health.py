"""How each market is doing."""

import datetime as dt

import pandas as pd
import sqlalchemy as sa

from db.connection import reading, transaction
from db.derivation import catch_up_with_upgrade
from db.listings import count_by_status
from db.markets import MarketRow, all_markets, get_market
from db.models import read_champion
from db.searches import followed_searches, is_stale
from db.snapshots import faults_by_day, last_snapshot_day

COLUMNS = (
    *("market", "currency", "unit", "today", "live", "missing", "gone", "searches"),
    *("model", "trained_through", "typical_error", "typical_basis", "mape", "made_up", "stale", "faults"),
)


def market_states(name: str | None = None) -> pd.DataFrame:
    with transaction() as connection:
        names = [name] if name else [market.name for market in all_markets(connection)]
        names = [catch_up_with_upgrade(connection, name).name for name in names]
    with reading() as connection:
        states = pd.DataFrame(
            [_state(connection, get_market(connection, name)) for name in names], columns=COLUMNS
        )
    return states.astype({"stale": bool})


def _state(connection: sa.Connection, market: MarketRow) -> dict[str, object]:
    champion = read_champion(connection, market)
    last_day = last_snapshot_day(connection, market) or dt.date.max
    faults = faults_by_day(connection, market, since=last_day).get(last_day)
    return {
        "market": market.name,
        "currency": market.currency,
        "unit": market.unit,
        "today": market.today,
        **count_by_status(connection, market),
        "searches": len(followed_searches(connection, market)),
        "model": market.champion,
        "trained_through": champion and champion.trained_through,
        "typical_error": champion and champion.typical.error,
        "typical_basis": champion and champion.typical.basis,
        "mape": champion and champion.errors.get("later_mape", champion.errors["mape"]),
        "made_up": market.made_up,
        "stale": is_stale(connection, market),
        "faults": " ".join(fault.sentence for fault in faults) if faults else None,
    }
