"""The market report's flow."""

from prefect import flow

from flows.failures import notify_failure
from flows.names import market_run_name
from tasks.history import market_with_listings
from tasks.report import keep_report, load_study, write_report


@flow(name="report", flow_run_name=market_run_name, on_failure=[notify_failure], on_crashed=[notify_failure])
def report(market: str | None = None) -> None:
    """Write the market report, and keep it for the web page.

    Args:
        market: May be left out when there is only one.
    """
    chosen, record, study = load_study(market_with_listings(market).name)
    keep_report(chosen, record, write_report(chosen, study))
