"""Brings all that is derived up to date, after a change to the record or an upgrade."""

import sqlalchemy as sa

from db.connection import transaction
from db.derivation import derive, first_pending_day
from db.markets import get_market, lock_for_writing, update_market
from db.models import read_champion
from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow
from forecourt_app.upkeep.rating import refresh_ratings

REBUILT = "rebuilt after an upgrade"


def derive_and_rate(connection: sa.Connection, market_name: str) -> MarketRow:
    """Derive the history and rate the listings, after a change to the record outside the daily flow."""
    market = derive(connection, market_name)
    champion = read_champion(connection, market)
    if champion and champion.pruned:
        market = _rebuild_champion(connection, market)
    if market.champion and market.today:
        refresh_ratings(connection, market)
    return update_market(connection, market, ratings_due=False) if market.ratings_due else market


def catch_up_with_upgrade(connection: sa.Connection, market_name: str | None) -> MarketRow:
    """Do any deriving, training or rating that a migration left due, and return the market."""
    market = get_market(connection, market_name)
    if market.ratings_due and lock_for_writing(connection, market.name).ratings_due:
        return derive_and_rate(connection, market.name)
    return get_market(connection, market.name) if market.ratings_due else market


def up_to_date(name: str | None) -> MarketRow:
    """Derive whatever is stored but not yet derived, and return the market. Raise if it has no listings."""
    with transaction() as connection:
        market = lock_for_writing(connection, name)
        # A run that was killed may have stored snapshots without deriving them.
        if market.ratings_due or first_pending_day(connection, market):
            market = derive_and_rate(connection, market.name)
    market.require_today()
    return market


def _rebuild_champion(connection: sa.Connection, market: MarketRow) -> MarketRow:
    """Train a new version in place of one that a migration could not convert, and so pruned."""
    # Training is slow to import, and only the first question after such an upgrade needs it.
    from threadpoolctl import threadpool_limits

    from forecourt.drift.promotion import contest
    from forecourt_app.upkeep.versions import read_training_history, store_contest, train_odds

    # This may run in a user's notebook, whose numeric libraries Forecourt has left as they were.
    with threadpool_limits(1):
        try:
            history = read_training_history(connection, market)
            outcome = contest(history.listings, history.today, market.unit, champion=None)
        except ForecourtError:
            # Too few listings are left to learn from, so the market goes back to having no model.
            return update_market(connection, market, champion=None)
        hazard = train_odds(history, outcome.model)
    store_contest(connection, market, history, outcome, hazard, REBUILT, triggers=[])
    # A hold keeps the version that a person rolled back to, and that version is gone.
    return update_market(connection, get_market(connection, market.name), held=False)
