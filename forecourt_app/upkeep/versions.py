"""The steps of making a model version that a retrain and an upgrade share."""

import sqlalchemy as sa

from db.bulk import to_parquet
from db.listings import read_newest_history
from db.models import add_version, promote, renew_odds
from forecourt.drift.distributions import profile
from forecourt.drift.promotion import Contest
from forecourt.history.record import History, in_stock
from forecourt.liquidity.hazard import HazardModel, train_hazard
from forecourt.markets import MarketRow
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import rate
from forecourt.valuation.valuer import CALIBRATION_DAYS

# A retrain takes about 7 KB for each listing, and must not outgrow its machine as the years pass.
MOST_LISTINGS = 700_000


def read_training_history(connection: sa.Connection, market: MarketRow) -> History:
    return read_newest_history(connection, market, MOST_LISTINGS, CALIBRATION_DAYS)


def train_odds(history: History, model: PriceModel) -> HazardModel:
    """Train the selling odds for a price model. They depend on it, since they use its fair prices."""
    listings = history.listings
    fair = rate(model, model.calibration, listings, model.estimate(listings))["fair_price"]
    return train_hazard(history, fair)


def store_contest(
    connection: sa.Connection,
    market: MarketRow,
    history: History,
    outcome: Contest,
    hazard: HazardModel | None,
    reason: str,
    triggers: list[str],
) -> int:
    """Store the challenger as a new version and return its number. Needs the write lock.

    A winner is stored whole and promoted. A loser leaves only its row, and `hazard` then renews the odds of
    the champion that stays.
    """
    errors, parts = outcome.errors, {}
    if outcome.promoted and hazard:
        errors = errors | hazard.errors
        stock = history.listings[in_stock(history.listings, history.today)]
        parts = {
            "price_model": outcome.model.to_bytes(),
            "hazard_model": hazard.to_bytes(),
            "reference": to_parquet(profile(stock)),
        }
    version = add_version(
        connection,
        market,
        trained_through=history.today,
        reason=reason,
        triggers=triggers,
        promoted=outcome.promoted,
        decision=outcome.decision,
        method="model",
        errors=errors,
        calibration=outcome.model.calibration.to_dict(),
        **parts,
    )
    if outcome.promoted:
        promote(connection, market, version)
    elif hazard:
        renew_odds(connection, market, hazard.to_bytes())
    return version
