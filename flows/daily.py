"""The daily flow: collect every search, then review each market."""

import datetime as dt
from contextlib import closing

from prefect import flow, unmapped
from prefect.runtime import deployment, flow_run
from prefect.task_runners import ThreadPoolTaskRunner

from flows.failures import SourceFault, notify_failure
from flows.review import first_prices, review
from forecourt.errors import ForecourtError, explained
from forecourt.system import clock
from tasks.collecting import HOSTS_AT_ONCE, Collected, SearchJob, collect_host, jobs_by_host
from tasks.history import choose_markets
from tasks.retrying import markets_to_retry, schedule_retry
from tasks.sharing import Round, call_other_workers, claim_markets


def _daily_run_name() -> str:
    given = flow_run.parameters
    name = f"{given['market'] or 'all markets'} {given['made_up_day'] or clock.today()}"
    return f"{name}, after an outage" if given.get("retry") else name


@flow(
    name="daily",
    flow_run_name=_daily_run_name,
    task_runner=ThreadPoolTaskRunner(max_workers=HOSTS_AT_ONCE),
    on_failure=[notify_failure],
    on_crashed=[notify_failure],
)
def daily(
    market: str | None = None,
    again: bool = False,
    made_up_day: dt.date | None = None,
    retry: bool = False,
    search: int | None = None,
) -> None:
    """Crawl, store, derive, rate, check drift and alert.

    Args:
        market: Leave it out for every market.
        again: Also crawl the searches that already have a complete snapshot today.
        made_up_day: For the demo's market only. A real snapshot bears the day on which it was taken.
        retry: Set by a run that met an outage, to crawl only the searches that it spoilt. Leave it off.
        search: Crawl only the search with this number.
    """
    markets = choose_markets(market, made_up_day)
    today = Round(
        made_up_day or clock.today(), flow_run.scheduled_start_time, again, retry, bool(deployment.id)
    )
    wanted = markets_to_retry(markets, today) if retry else markets
    call_other_workers(today)
    try:
        failures = _collect(jobs_by_host(wanted, search), today)
    finally:
        today.ended.set()
    next_try = schedule_retry(markets, today)
    faults = [ahead for chosen in wanted if (ahead := chosen.why_ahead_of(today.day))]
    with closing(claim_markets(wanted, today)) as claimed:
        for chosen in claimed:
            outcome = review(chosen.name, today.day, return_state=True).result(raise_on_failure=False)
            if isinstance(outcome, BaseException):
                failures.append(f"Market {chosen.name}: {explained(outcome)}")
            else:
                faults.extend(outcome)
    if failures or faults:
        later = [f"The next try is at {next_try.astimezone():%H:%M}."] if next_try else []
        raise (ForecourtError if failures else SourceFault)(" ".join(failures + faults + later))


def _collect(hosts: list[list[SearchJob]], today: Round) -> list[str]:
    """Crawl every search, and return a sentence for each that broke down.

    The first pass skips searches that another run holds, and a long first crawl stops after its result pages.
    Those markets get their first prices at once. Later passes wait for the held searches and read the advert
    pages.
    """
    done = _crawl(hosts, today, wait=False)
    for name in dict.fromkeys(job.market for of_host in done for job in of_host.unfinished):
        first_prices(name, today.day, return_state=True)
    failures: list[str] = []
    while done:
        failures += [failure for of_host in done for failure in of_host.failures]
        rest = [jobs for of_host in done if (jobs := of_host.unfinished + of_host.taken)]
        done = _crawl(rest, today, wait=True)
    return failures


def _crawl(hosts: list[list[SearchJob]], today: Round, wait: bool) -> list[Collected]:
    return collect_host.map(hosts, unmapped(today), unmapped(wait)).result() if hosts else []
