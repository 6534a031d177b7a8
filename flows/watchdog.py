"""The watchdog flow: notice what has stopped without a word."""

import datetime as dt

from prefect import flow

from flows.failures import notify_failure
from tasks import alerts
from tasks.history import choose_markets
from tasks.runs import LOST_AFTER, close_lost_runs


@flow(name="watchdog", flow_run_name="all markets", on_failure=[notify_failure], on_crashed=[notify_failure])
def watchdog() -> None:
    """Report silent searches and runs whose machine has died, and send any notice that is still waiting."""
    try:
        for market in choose_markets(None, None):
            alerts.queue_silence_notices(market)
            alerts.send_notices(market)
    finally:
        close_lost_runs(dt.datetime.now(dt.UTC) - LOST_AFTER)
