"""Training, comparing and promoting models."""

from dataclasses import dataclass, replace

from db.bulk import to_parquet
from db.connection import reading, transaction
from db.listings import read_newest_history
from db.markets import MarketRow, get_market, lock_for_writing, update_market
from db.models import add_version, promote, read_champion, renew_odds
from db.ratings import load_valuer, refresh_ratings
from db.snapshots import believed_snapshots
from forecourt.drift.cards import model_card
from forecourt.drift.distributions import profile
from forecourt.drift.promotion import Contest, contest
from forecourt.history.record import History, in_stock
from forecourt.liquidity.hazard import HazardModel, train_hazard
from forecourt.pricing.accuracy import TypicalError
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import rate
from forecourt.valuation.valuer import CALIBRATION_DAYS
from tasks.artifacts import publish_markdown
from tasks.step import aside, log, step

# A retrain takes about 7 KB for each listing, and must not outgrow its machine as the years pass.
MOST_LISTINGS = 700_000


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
        history = read_newest_history(connection, market, MOST_LISTINGS, CALIBRATION_DAYS)
        version, record = read_champion(connection, market), believed_snapshots(connection, market)
        if version is None or version.outdated:
            return TrainingData(market, history, None, lacks_odds=False, record=record)
        valuer = load_valuer(connection, market)
    return TrainingData(
        market,
        history,
        # One that knows no families would refuse names that its challenger can read.
        valuer.models.price if valuer.models.price.reader.families else None,
        valuer.lacks_horizons or valuer.models.hazard.is_withheld,
        record,
    )


@step
def train_and_compare(data: TrainingData) -> Contest:
    return contest(data.history.listings, data.history.today, data.market.unit, data.champion)


@step
def train_selling_odds(data: TrainingData, outcome: Contest) -> HazardModel | None:
    """For the winner. A champion that stays keeps its odds too, unless it lacks some."""
    model = outcome.model if outcome.promoted else data.champion if data.lacks_odds else None
    if model is None:
        return None
    listings = data.history.listings
    fair = rate(model, model.calibration, listings, model.estimate(listings))["fair_price"]
    return train_hazard(data.history, fair)


@step
def store_version(
    data: TrainingData, outcome: Contest, hazard: HazardModel | None, reason: str, triggers: list[str]
) -> int | None:
    """The version, its promotion and the new ratings are stored together or not at all.

    Nothing is, if some of the data has been taken back meanwhile.
    """
    history, model = data.history, outcome.model
    errors, parts = outcome.errors, {}
    if outcome.promoted and hazard:
        errors = errors | hazard.errors
        stock = history.listings[in_stock(history.listings, history.today)]
        parts = {
            "price_model": model.to_bytes(),
            "hazard_model": hazard.to_bytes(),
            "reference": to_parquet(profile(stock)),
        }
    with transaction() as connection:
        market = lock_for_writing(connection, data.market.name)
        if not data.record <= believed_snapshots(connection, market):
            log.info("Data was removed or corrected during the training, so it starts again.")
            return None
        before = read_champion(connection, market)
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
            **parts,
        )
        if outcome.promoted:
            market = promote(connection, market, version)
        elif hazard:
            renew_odds(connection, market, hazard.to_bytes())
        refresh_ratings(connection, update_market(connection, market, held=False))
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
        card = model_card(title, reason, history.today, replace(outcome, errors=errors), earlier, caveats)
        publish_markdown(market.name, "model", card)
    return version
