"""The watchdog flow, which reports searches and runs that have stopped without an error."""

import datetime as dt

from prefect import flow

from flows.failures import notify_failure
from tasks import alerts
from tasks.history import choose_markets
from tasks.runs import HUNG_AFTER, LOST_AFTER, close_lost_runs, report_hung_runs


@flow(name="watchdog", flow_run_name="all markets", on_failure=[notify_failure], on_crashed=[notify_failure])
def watchdog() -> None:
    """Report silent searches and lost or hung runs, and send any notice that is still waiting."""
    try:
        for market in choose_markets(None, None):
            alerts.queue_silence_notices(market)
            alerts.queue_lost_training_notice(market)
            alerts.send_notices(market)
    finally:
        now = dt.datetime.now(dt.UTC)
        close_lost_runs(now - LOST_AFTER)
        report_hung_runs(now - HUNG_AFTER)
