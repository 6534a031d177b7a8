"""The daily flow: collect every search, then review each market."""

import datetime as dt
from contextlib import closing

from prefect import flow, unmapped
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner

from db.markets import MarketRow
from flows.failures import SourceFault, notify_failure
from flows.review import review
from forecourt.errors import ForecourtError
from forecourt.system import clock
from tasks.collecting import HOSTS_AT_ONCE, collect_host, jobs_by_host
from tasks.history import choose_markets
from tasks.sharing import Round, call_other_workers, claim_markets


def _daily_run_name() -> str:
    given = flow_run.parameters
    return f"{given['market'] or 'all markets'} {given['made_up_day'] or clock.today()}"


@flow(
    name="daily",
    flow_run_name=_daily_run_name,
    task_runner=ThreadPoolTaskRunner(max_workers=HOSTS_AT_ONCE),
    on_failure=[notify_failure],
    on_crashed=[notify_failure],
)
def daily(market: str | None = None, again: bool = False, made_up_day: dt.date | None = None) -> None:
    """Crawl, store, derive, rate, check drift and alert.

    Args:
        market: Leave it out for every market.
        again: Also crawl the searches that already have a complete snapshot today.
        made_up_day: For the demo's market only. A real snapshot bears the day on which it was taken.
    """
    markets = choose_markets(market, made_up_day)
    today = Round(made_up_day or clock.today(), flow_run.scheduled_start_time, again)
    call_other_workers(today)
    failures, faults = _collect(markets, today), []
    with closing(claim_markets(markets, today)) as claimed:
        for chosen in claimed:
            outcome = review(chosen.name, today.day, return_state=True).result(raise_on_failure=False)
            if isinstance(outcome, BaseException):
                failures.append(f"Market {chosen.name}: {outcome}")
            else:
                faults.extend(outcome)
    if failures or faults:
        raise (ForecourtError if failures else SourceFault)(" ".join(failures + faults))


def _collect(markets: list[MarketRow], today: Round) -> list[str]:
    hosts, failures = jobs_by_host(markets), []
    try:
        for wait in (False, True):
            collected = collect_host.map(hosts, unmapped(today), unmapped(wait)).result() if hosts else []
            failures += [failure for of_host in collected for failure in of_host.failures]
            hosts = [of_host.taken for of_host in collected if of_host.taken]
    finally:
        today.ended.set()
    return failures
