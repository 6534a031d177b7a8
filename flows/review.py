"""The daily flow after the crawl. A replay passes each imported day through it."""

import datetime as dt
from contextlib import ExitStack

from prefect import flow

from db.markets import Lock, one_at_a_time
from flows.retrain import retrain
from forecourt.drift.measure import Measure
from forecourt.drift.triggers import FIRST_PRICES
from forecourt.markets import MarketRow
from tasks import alerts, drift
from tasks.history import derive_history, rate_listings
from tasks.step import log
from tasks.stock import review_kept_stock


@flow(name="review", flow_run_name="{market} {day}")
def review(market: str, day: dt.date, alert: bool = True) -> list[str]:
    """Derive history, rate, check drift, retrain if due and alert. Returns what is wrong with the sources."""
    derived = derive_history(market, day)
    with one_at_a_time(Lock.DAILY, derived.id):
        samples = drift.load_samples(market) if derived.today else None
        faults = drift.find_faults(derived, day, samples)
        try:
            if samples:
                _keep_models_fresh(samples, faults)
        finally:
            if alert:
                _alert(derived, day, faults.news)
    return faults.sentences


@flow(name="first-prices", flow_run_name="{market} {day}")
def first_prices(market: str, day: dt.date) -> None:
    """Rate the cars of a first crawl from their result rows, while their advert pages wait."""
    derived = derive_history(market, day)
    with one_at_a_time(Lock.DAILY, derived.id):
        if derived.held:
            rate_listings(market)
        else:
            retrain(market, "first prices, from the result rows", [FIRST_PRICES])
    log.info("Market %s has its first prices. They will sharpen once the advert pages are read.", market)


def _alert(market: MarketRow, day: dt.date, faults: dict[str, str]) -> None:
    """Queue and send the notices. If one step fails, the others still run, and then the run fails."""
    # An ExitStack runs its callbacks in reverse order, so the notices are sent last.
    with ExitStack() as last_first:
        last_first.callback(alerts.send_notices, market)
        last_first.callback(review_kept_stock, market.name)
        last_first.callback(alerts.queue_digest, market.name)
        last_first.callback(alerts.queue_lost_training_notice, market)
        if faults:
            alerts.queue_fault_notice(market, day, faults)


def _keep_models_fresh(samples: drift.Samples, faults: drift.Faults) -> None:
    market, sound = samples.market, faults.without_faulty_feeds(samples)
    measures: list[Measure] = []
    if market.champion:
        rate_listings(market.name)
        measures = drift.psi(sound) + drift.ks(sound) + drift.emd(sound) + drift.measure_decay(market, faults)
        measures = drift.record_drift(market, measures)
    if triggers := drift.decide_on_retraining(samples, measures, faults.days):
        try:
            retrain(market.name, "; ".join(t.reason for t in triggers), [trigger.key for trigger in triggers])
        finally:
            if any(trigger.is_alarm for trigger in triggers):
                drift.keep_drift_report(sound)
