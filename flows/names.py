"""What a run on one market is called in the Prefect UI."""

from prefect.runtime import flow_run

from forecourt.errors import ForecourtError
from tasks.history import market_with_listings


def market_run_name() -> str:
    given = flow_run.parameters.get("market")
    try:
        market = market_with_listings.fn(given)
    except ForecourtError:
        return given or "no market chosen"
    return f"{market.name} {market.today}"
