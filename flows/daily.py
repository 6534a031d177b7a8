"""The daily flow: collect every search, then review each market."""

import datetime as dt

from prefect import flow, unmapped
from prefect.runtime import flow_run

from db.markets import Lock, Market, one_at_a_time
from flows.failures import SourceFault, notify_failure
from flows.retrain import retrain
from forecourt import clock
from forecourt.drift.measure import Measure
from forecourt.errors import ForecourtError
from tasks import alerts, collecting, drift
from tasks.markets import choose_markets
from tasks.rating import rate_listings


def _daily_run_name() -> str:
    given = flow_run.parameters
    return f"{given['market'] or 'all markets'} {given['made_up_day'] or clock.today()}"


@flow(name="daily", flow_run_name=_daily_run_name, on_failure=[notify_failure], on_crashed=[notify_failure])
def daily(market: str | None = None, again: bool = False, made_up_day: dt.date | None = None) -> None:
    """Crawl, store, derive, rate, check drift and alert.

    Args:
        market: Leave it out for every market.
        again: Also crawl the searches that already have a complete snapshot today.
        made_up_day: For the demo's market only. A real snapshot bears the day on which it was taken.
    """
    markets, day = choose_markets(market, made_up_day), made_up_day or clock.today()
    crawls = collecting.collect_host.map(collecting.errands_by_host(markets), unmapped(day), unmapped(again))
    failures = [failure for of_host in crawls.result() for failure in of_host]
    faults = []
    for chosen in markets:
        outcome = review(chosen.name, day, return_state=True).result(raise_on_failure=False)
        if isinstance(outcome, BaseException):
            failures.append(f"Market {chosen.name}: {outcome}")
        else:
            faults.extend(outcome)
    if failures or faults:
        raise (ForecourtError if failures else SourceFault)(" ".join(failures + faults))


@flow(name="review", flow_run_name="{market} {day}")
def review(market: str, day: dt.date, alert: bool = True) -> list[str]:
    """The daily flow after the crawl, for one market. Returns what is wrong with its sources."""
    derived = collecting.derive_history(market, day)
    with one_at_a_time(Lock.DAILY, derived.id):
        samples = drift.load_samples(market) if derived.today else None
        faults = drift.find_faults(derived, day, samples)
        if alert and faults:
            alerts.queue_fault_notice(derived, day, faults[0])
        try:
            if samples:
                _keep_models_fresh(samples, faulty_days=len(faults))
        finally:
            if alert:
                alerts.send_notices(derived)
    return faults[0] if faults else []


def _keep_models_fresh(samples: drift.Samples, faulty_days: int) -> None:
    market: Market = samples.market
    measures: list[Measure] = []
    if market.champion:
        rate_listings(market.name)
        measures = drift.psi(samples) + drift.ks(samples) + drift.emd(samples) + drift.measure_decay(market)
        measures = drift.record_drift(market, measures)
    if triggers := drift.decide_on_retraining(samples, measures, faulty_days):
        if any(trigger.is_alarm for trigger in triggers):
            drift.keep_drift_report(samples)
        retrain(market.name, "; ".join(t.reason for t in triggers), [trigger.key for trigger in triggers])
