"""A retrain: training, comparing and promoting models. The flow, the command and notebooks all run this."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from db.connection import reading, transaction
from db.markets import Lock, get_market, lock_for_writing, one_at_a_time, update_market
from db.models import read_champion, read_versions
from db.ratings import load_valuer
from db.snapshots import believed_snapshots
from db.trainings import begin_training, end_training, note_failure
from forecourt.drift.cards import model_card
from forecourt.drift.promotion import Contest, contest
from forecourt.errors import DatabaseUnavailable, explained
from forecourt.history.record import History
from forecourt.liquidity.hazard import HazardModel
from forecourt.markets import MarketRow
from forecourt.pricing.accuracy import TypicalError
from forecourt.pricing.model import PriceModel
from forecourt_app.upkeep.rating import refresh_ratings
from forecourt_app.upkeep.versions import read_training_history, store_contest, train_odds


@dataclass(frozen=True)
class TrainingData:
    market: MarketRow
    history: History
    # The model to beat. It is None if there is no champion, or if the champion is outdated.
    champion: PriceModel | None
    # Whether the champion lacks odds that the history may now give.
    lacks_odds: bool
    # The snapshots that the history rests on, each with whether it was accepted.
    record: frozenset[tuple[int, bool]]


@dataclass(frozen=True)
class Retrained:
    version: int
    # Sentences on how the new version did.
    notes: list[str]
    # The model card for the Prefect UI, in Markdown.
    card: str


def retrain(
    market: MarketRow,
    reason: str,
    triggers: Sequence[str] = (),
    as_step: Callable[[Any], Any] = lambda work: work,
) -> Retrained:
    """Train a challenger, compare it with the champion, and store it as a new version.

    A flow passes `as_step`, which turns each step into a Prefect task.
    """
    with one_at_a_time(Lock.RETRAIN, market.id), _on_record(market, reason):
        stored = None
        while stored is None:
            data = as_step(load_training_data)(market.name)
            outcome = as_step(train_and_compare)(data)
            hazard = as_step(train_selling_odds)(data, outcome)
            stored = as_step(store_version)(data, outcome, hazard, reason, list(triggers))
        return stored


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


def train_and_compare(data: TrainingData) -> Contest:
    return contest(data.history.listings, data.history.today, data.market.unit, data.champion)


def train_selling_odds(data: TrainingData, outcome: Contest) -> HazardModel | None:
    """Train selling odds for a promoted challenger, or for a champion that stays but lacks some."""
    model = outcome.model if outcome.promoted else data.champion if data.lacks_odds else None
    return None if model is None else train_odds(data.history, model)


def store_version(
    data: TrainingData, outcome: Contest, hazard: HazardModel | None, reason: str, triggers: list[str]
) -> Retrained | None:
    """Store the version, its promotion and the new ratings in one transaction.

    If a snapshot that it learnt from was removed or changed during the training, store nothing and return
    None. The retrain then starts again.
    """
    with transaction() as connection:
        market = lock_for_writing(connection, data.market.name)
        if not data.record <= believed_snapshots(connection, market):
            return None
        before = market.champion
        version = store_contest(connection, market, data.history, outcome, hazard, reason, triggers)
        market = update_market(connection, market, held=False)
        refresh_ratings(connection, market)
        errors = read_versions(connection, market)[-1].errors
        valuer = load_valuer(connection, market)
        end_training(connection, market)
    result = "promoted" if outcome.promoted else "not promoted"
    notes = [f"Version {version} is {result}: {outcome.decision}.", str(TypicalError.of(errors))]
    notes += valuer.price_caveats
    if valuer.models.hazard.is_withheld:
        notes.append(" ".join(valuer.odds_caveats))
    caveats = [*valuer.price_caveats, *valuer.odds_caveats] if outcome.promoted else []
    title = f"{market.title}, version {version}"
    card = model_card(title, reason, data.history.today, replace(outcome, errors=errors), before, caveats)
    return Retrained(version, notes, card)


@contextmanager
def _on_record(market: MarketRow, reason: str) -> Iterator[None]:
    """Record the retrain in the database, so that others can see that it runs, has failed or was killed."""
    with transaction() as connection:
        begin_training(connection, market, reason)
    try:
        yield
    except KeyboardInterrupt:
        with transaction() as connection:
            end_training(connection, market)
        raise
    except Exception as error:
        with suppress(DatabaseUnavailable), transaction() as connection:
            note_failure(connection, market, explained(error))
        raise
