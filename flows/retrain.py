"""The retrain flow. Drift, the calendar and people all start this one."""

from prefect import flow

from flows.failures import notify_failure
from flows.names import market_run_name
from tasks.history import market_with_listings
from tasks.training import retrain_in_steps


@flow(name="retrain", flow_run_name=market_run_name, on_failure=[notify_failure], on_crashed=[notify_failure])
def retrain(market: str | None = None, reason: str = "by hand", triggers: list[str] | None = None) -> int:
    """Train a challenger, compare it with the champion, and promote it if it is no worse.

    Args:
        market: May be left out when there is only one.
        reason: Stored with the new version.
        triggers: Filled in by the daily flow. Leave it empty.
    """
    return retrain_in_steps(market_with_listings(market), reason, triggers or [])
