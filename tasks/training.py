"""Training, comparing and promoting models."""

from dataclasses import dataclass, replace

from db.connection import reading, transaction
from db.markets import get_market, lock_for_writing, update_market
from db.models import read_champion, read_versions
from db.ratings import load_valuer
from db.snapshots import believed_snapshots
from forecourt.drift.cards import model_card
from forecourt.drift.promotion import Contest, contest
from forecourt.history.record import History
from forecourt.liquidity.hazard import HazardModel
from forecourt.markets import MarketRow
from forecourt.pricing.accuracy import TypicalError
from forecourt.pricing.model import PriceModel
from forecourt_app.upkeep.rating import refresh_ratings
from forecourt_app.upkeep.versions import read_training_history, store_contest, train_odds
from tasks.artifacts import publish_markdown
from tasks.step import aside, log, step


@dataclass(frozen=True)
class TrainingData:
    market: MarketRow
    history: History
    # The model to beat, if there is one that deserves a contest.
    champion: PriceModel | None
    # Whether the champion lacks odds that the history may now give.
    lacks_odds: bool
    # The snapshots that the history rests on, each with whether it was accepted.
    record: frozenset[tuple[int, bool]]


@step
def load_training_data(market_name: str) -> TrainingData:
    with reading() as connection:
        market = get_market(connection, market_name)
        history = read_training_history(connection, market)
        version, record = read_champion(connection, market), believed_snapshots(connection, market)
        if version is None or version.outdated:
            return TrainingData(market, history, None, lacks_odds=False, record=record)
        valuer = load_valuer(connection, market)
    lacks_odds = valuer.lacks_horizons or valuer.models.hazard.is_withheld
    return TrainingData(market, history, valuer.models.price, lacks_odds, record)


@step
def train_and_compare(data: TrainingData) -> Contest:
    return contest(data.history.listings, data.history.today, data.market.unit, data.champion)


@step
def train_selling_odds(data: TrainingData, outcome: Contest) -> HazardModel | None:
    """For the winner. A champion that stays keeps its odds too, unless it lacks some."""
    model = outcome.model if outcome.promoted else data.champion if data.lacks_odds else None
    return None if model is None else train_odds(data.history, model)


@step
def store_version(
    data: TrainingData, outcome: Contest, hazard: HazardModel | None, reason: str, triggers: list[str]
) -> int | None:
    """The version, its promotion and the new ratings are stored together or not at all.

    Nothing is, if some of the data has been taken back meanwhile.
    """
    with transaction() as connection:
        market = lock_for_writing(connection, data.market.name)
        if not data.record <= believed_snapshots(connection, market):
            log.info("Data was removed or corrected during the training, so it starts again.")
            return None
        before = read_champion(connection, market)
        version = store_contest(connection, market, data.history, outcome, hazard, reason, triggers)
        market = update_market(connection, market, held=False)
        refresh_ratings(connection, market)
        errors = read_versions(connection, market)[-1].errors
        valuer = load_valuer(connection, market)
    result = "promoted" if outcome.promoted else "not promoted"
    log.info("Version %s is %s: %s.", version, result, outcome.decision)
    log.info("%s", TypicalError.of(errors))
    for caveat in valuer.price_caveats:
        log.info("%s", caveat)
    if valuer.models.hazard.is_withheld:
        log.info("%s", " ".join(valuer.odds_caveats))
    with aside("The model card"):
        title = f"{market.title}, version {version}"
        earlier = (before.version, before.errors) if before else None
        caveats = [*valuer.price_caveats, *valuer.odds_caveats] if outcome.promoted else []
        card = model_card(
            title, reason, data.history.today, replace(outcome, errors=errors), earlier, caveats
        )
        publish_markdown(market.name, "model", card)
    return version
