"""The daily drift check, and the decision to retrain."""

import datetime as dt
from dataclasses import dataclass
from itertools import takewhile

import pandas as pd
import sqlalchemy as sa

from db import tables
from db.connection import reading, transaction
from db.drift import read_samples, store_measures
from db.events import read_events
from db.listings import count_arrivals, read_listings, seen_since
from db.markets import get_market
from db.models import read_champion, read_versions
from db.ratings import load_models, load_valuer
from db.reports import store_report
from db.searches import searches_new_to_champion
from db.snapshots import faults_by_day, sound_days
from forecourt.drift import decay, distributions
from forecourt.drift.calendar import EVENT_DAYS
from forecourt.drift.cards import drift_card
from forecourt.drift.measure import Measure
from forecourt.drift.report import evidently_report
from forecourt.drift.triggers import Attempt, Champion, Situation, Trigger, due
from forecourt.history.coverage import LOOKS_TO_ACCEPT
from forecourt.history.record import feeds_of
from forecourt.markets import MarketRow
from forecourt_app.upkeep.rating import estimate_listings
from tasks.artifacts import publish_markdown
from tasks.retrying import brief_outages
from tasks.step import log, optional_output, step


@dataclass(frozen=True)
class Samples:
    """The cars on offer on the champion's training day (`reference`) and today (`current`)."""

    market: MarketRow
    reference: pd.DataFrame
    current: pd.DataFrame


@dataclass(frozen=True)
class Faults:
    # A sentence on each thing that is wrong with the day's sources.
    sentences: list[str]
    # The feeds at fault, whose cars say nothing about drift.
    feeds: frozenset[str]
    # For how many days running no source has been sound.
    days: int
    # The sentences to notify of, keyed by the source that each is about. Brief outages are left out.
    news: dict[str, str]

    def without_faulty_feeds(self, samples: Samples) -> Samples:
        """Return the samples without the feeds at fault. If no source is sound, return them whole."""
        frames = (
            distributions.without_feeds(frame, self.feeds) for frame in (samples.reference, samples.current)
        )
        return samples if self.days else Samples(samples.market, *frames)


@step
def load_samples(market_name: str) -> Samples:
    with reading() as connection:
        market = get_market(connection, market_name)
        return Samples(market, *read_samples(connection, market))


@step
def psi(samples: Samples) -> list[Measure]:
    frames = samples.reference, samples.current
    return distributions.psi(*frames) + distributions.unknown_shares(*frames)


@step
def ks(samples: Samples) -> list[Measure]:
    return distributions.ks(samples.reference, samples.current)


@step
def emd(samples: Samples) -> list[Measure]:
    return distributions.emd(samples.reference, samples.current)


@step
def measure_decay(market: MarketRow, faults: Faults) -> list[Measure]:
    today = market.require_today()
    with reading() as connection:
        model = load_models(connection, market).price
        since = today - dt.timedelta(days=decay.WINDOW_DAYS)
        recent = read_listings(connection, market, seen_since(since), tables.listings.c.first_seen >= since)
        recent = recent if faults.days else recent[~feeds_of(recent).isin(faults.feeds)]
        estimates = estimate_listings(connection, market, recent)
    return decay.decay_of(model, recent, estimates, today)


@step
def record_drift(market: MarketRow, measures: list[Measure]) -> list[Measure]:
    measures = distributions.with_shift_alarms(measures)
    with transaction() as connection:
        store_measures(connection, market, measures)
    if measures:
        with optional_output("The drift artifact"):
            publish_markdown(
                market.name,
                "drift",
                drift_card(f"{market.title} on {market.today}", market.champion, measures),
            )
    return measures


@step
def keep_drift_report(samples: Samples) -> None:
    with optional_output("Evidently's report"):
        html = evidently_report(samples.reference, samples.current)
        with transaction() as connection:
            store_report(connection, samples.market, "drift", html)


@step
def find_faults(market: MarketRow, day: dt.date, samples: Samples | None) -> Faults:
    since = day - dt.timedelta(days=2 * LOOKS_TO_ACCEPT)
    with reading() as connection:
        by_day, sound = faults_by_day(connection, market, since), sound_days(connection, market, since)
        brief = brief_outages(connection, market, day)
    found = by_day.get(day, [])
    sentences = [fault.sentence for fault in found]
    news = {fault.origin: fault.sentence for fault in found if fault.origin not in brief}
    feeds = frozenset(fault.feed for fault in found if fault.feed)
    if samples and (garbled := distributions.garbled(samples.reference, samples.current)):
        return Faults(sentences + garbled, feeds, 1, news | {sentence: sentence for sentence in garbled})
    looked = [date for date in sorted(by_day, reverse=True) if date <= day] if sentences else []
    return Faults(sentences, feeds, len(list(takewhile(lambda date: date not in sound, looked))), news)


@step
def decide_on_retraining(samples: Samples, measures: list[Measure], faulty_days: int) -> list[Trigger]:
    market, today = samples.market, samples.market.require_today()
    with reading() as connection:
        champion, events = _champion(connection, market), read_events(connection, market)
        since = min(
            today - dt.timedelta(days=EVENT_DAYS if events else 0),
            champion.trained_through if champion else today,
        )
        situation = Situation(
            today=today,
            champion=champion,
            arrivals=count_arrivals(connection, market, since),
            stock=int(samples.current["usable"].sum()),
            attempts=[Attempt(v.trained_through, v.triggers) for v in read_versions(connection, market)],
            measures=measures,
            events=events,
            faulty_days=faulty_days,
            held=market.held,
            new_searches=searches_new_to_champion(connection, market),
        )
    triggers = due(situation)
    for trigger in triggers:
        log.info("%s: retraining %s (%s).", today, market.name, trigger.reason)
    return triggers


def _champion(connection: sa.Connection, market: MarketRow) -> Champion | None:
    version = read_champion(connection, market)
    if version is None:
        return None
    valuer = load_valuer(connection, market)
    return Champion(
        version.trained_through,
        valuer.models.price.cars,
        version.outdated,
        valuer.lacks_horizons,
        valuer.models.is_provisional,
    )
