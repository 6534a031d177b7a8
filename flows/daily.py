"""The daily flow: collect every search, then review each market."""

import datetime as dt

from prefect import flow, unmapped
from prefect.runtime import flow_run

from flows.failures import SourceFault, notify_failure
from flows.review import review
from forecourt import clock
from forecourt.errors import ForecourtError
from tasks import collecting
from tasks.markets import choose_markets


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
