"""The daily flow after the crawl. A replay passes each imported day through it."""

import datetime as dt

from prefect import flow

from db.markets import Lock, one_at_a_time
from flows.retrain import retrain
from forecourt.drift.measure import Measure
from tasks import alerts, drift
from tasks.history import derive_history, rate_listings


@flow(name="review", flow_run_name="{market} {day}")
def review(market: str, day: dt.date, alert: bool = True) -> list[str]:
    """Derive history, rate, check drift, retrain if due and alert. Returns what is wrong with the sources."""
    derived = derive_history(market, day)
    with one_at_a_time(Lock.DAILY, derived.id):
        samples = drift.load_samples(market) if derived.today else None
        faults = drift.find_faults(derived, day, samples)
        if alert and faults.sentences:
            alerts.queue_fault_notice(derived, day, faults.sentences)
        try:
            if samples:
                _keep_models_fresh(samples, faults)
        finally:
            if alert:
                alerts.queue_digest(market)
                alerts.send_notices(derived)
    return faults.sentences


def _keep_models_fresh(samples: drift.Samples, faults: drift.Faults) -> None:
    market, sound = samples.market, faults.left_out_of(samples)
    measures: list[Measure] = []
    if market.champion:
        rate_listings(market.name)
        measures = drift.psi(sound) + drift.ks(sound) + drift.emd(sound) + drift.measure_decay(market, faults)
        measures = drift.record_drift(market, measures)
    if triggers := drift.decide_on_retraining(samples, measures, faults.days):
        if any(trigger.is_alarm for trigger in triggers):
            drift.keep_drift_report(sound)
        retrain(market.name, "; ".join(t.reason for t in triggers), [trigger.key for trigger in triggers])
