"""The retrain flow. Drift, the calendar and people all start this one."""

from prefect import flow

from db.markets import Lock, one_at_a_time
from flows.failures import notify_failure
from flows.names import market_run_name
from tasks import training
from tasks.history import market_with_listings


@flow(name="retrain", flow_run_name=market_run_name, on_failure=[notify_failure], on_crashed=[notify_failure])
def retrain(market: str | None = None, reason: str = "by hand", triggers: list[str] | None = None) -> int:
    """Train a challenger, compare it with the champion, and promote it if it is no worse.

    Args:
        market: May be left out when there is only one.
        reason: Stored with the new version.
        triggers: Filled in by the daily flow. Leave it empty.
    """
    chosen = market_with_listings(market)
    with one_at_a_time(Lock.RETRAIN, chosen.id):
        version = None
        while version is None:
            data = training.load_training_data(chosen.name)
            contest = training.train_and_compare(data)
            hazard = training.train_selling_odds(data, contest)
            version = training.store_version(data, contest, hazard, reason, triggers or [])
        return version
