"""Training, comparing and promoting models."""

from dataclasses import dataclass

import sqlalchemy as sa

from db.bulk import to_parquet
from db.connection import reading, transaction
from db.listings import read_history
from db.markets import Market, get_market, lock_for_writing, update_market
from db.models import add_version, promote, read_champion
from db.outlooks import load_appraiser, refresh_outlook
from forecourt.drift.distributions import profile
from forecourt.drift.promotion import Contest, contest
from forecourt.history.record import History, in_stock
from forecourt.liquidity.hazard import HazardModel, train_hazard
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import rate
from tasks.step import log, publish_card, step


@dataclass(frozen=True)
class Lessons:
    market: Market
    history: History
    # The model to beat, if there is one that deserves a contest.
    champion: PriceModel | None


@step
def load_lessons(market_name: str) -> Lessons:
    with reading() as connection:
        market = get_market(connection, market_name)
        return Lessons(market, read_history(connection, market), _defender(connection, market))


@step
def train_and_compare(lessons: Lessons) -> Contest:
    return contest(lessons.history.listings, lessons.history.today, lessons.market.unit, lessons.champion)


@step
def train_selling_odds(lessons: Lessons, model: PriceModel) -> HazardModel:
    listings = lessons.history.listings
    fair = rate(model, model.calibration, listings, model.estimate(listings))["fair_price"]
    return train_hazard(lessons.history, fair)


@step
def store_version(
    lessons: Lessons, outcome: Contest, hazard: HazardModel | None, reason: str, triggers: list[str]
) -> int:
    """The version, its promotion and the new ratings are stored together or not at all."""
    history, model = lessons.history, outcome.model
    errors = outcome.errors | (hazard.errors if hazard else {})
    parts = hazard and {
        "price_model": model.to_bytes(),
        "hazard_model": hazard.to_bytes(),
        "reference": to_parquet(profile(history.listings[in_stock(history.listings, history.today)])),
    }
    with transaction() as connection:
        market = lock_for_writing(connection, lessons.market.name)
        version = add_version(
            connection,
            market,
            trained_through=history.today,
            reason=reason,
            triggers=triggers,
            promoted=outcome.promoted,
            decision=outcome.decision,
            method=model.method,
            errors=errors,
            calibration=model.calibration.to_dict(),
            **parts or {},
        )
        market = promote(connection, market, version) if outcome.promoted else market
        refresh_outlook(connection, update_market(connection, market, held=False))
    verdict = "promoted" if outcome.promoted else "not promoted"
    log.info("Version %s is %s: %s.", version, verdict, outcome.decision)
    log.info(_accuracy(outcome))
    facts = {
        "trained through": history.today,
        "reason": reason,
        verdict: outcome.decision,
        "method": model.method,
    }
    title = f"Market {market.name}{' (made-up data)' if market.made_up else ''}, version {version}"
    publish_card(market.name, "model", title, facts | errors)
    return version


def _defender(connection: sa.Connection, market: Market) -> PriceModel | None:
    version = read_champion(connection, market)
    if version is None or version.outdated:
        return None
    return load_appraiser(connection, market).models.price


def _accuracy(outcome: Contest) -> str:
    errors, later = outcome.errors, "later_" if "later_mape" in outcome.errors else ""
    small = (
        " The market is too small to model, so comparables stand in."
        if outcome.model.method != "model"
        else ""
    )
    return (
        f"On {errors[later + 'cars']:,} {'later' if later else 'out-of-fold'} cars its mean error is "
        f"{errors[later + 'mape']:.1f}%, and its 90% range holds {errors[later + 'coverage']:.0f}%.{small}"
    )
