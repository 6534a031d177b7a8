"""Trying a search again later in the day, after an outage.

The next try is a run of its own, so it holds no worker while it waits, and outlasts a restart.
"""

import datetime as dt

import sqlalchemy as sa
from prefect.client.orchestration import get_client
from prefect.runtime import deployment, flow_run
from prefect.states import Scheduled

from db.connection import reading
from db.searches import StoredSearch, followed_searches, plan_retry
from forecourt.crawling.retries import TRIES_UNTIL_NOTICE, next_try
from forecourt.markets import MarketRow
from tasks.sharing import Round
from tasks.step import step


def is_retry_due(stored: StoredSearch, today: Round) -> bool:
    return stored.retry_at is not None and stored.retry_at <= max(today.due, dt.datetime.now(dt.UTC))


def note_outcome(connection: sa.Connection, stored: StoredSearch, may_pass: bool, today: Round) -> None:
    """Plan a search's next try if its crawl met a fault that may pass, and otherwise clear the plan."""
    if not may_pass:
        plan_retry(connection, stored.id, 0, None)
    elif today.is_deployed:
        failed = stored.failed_tries + 1 if today.is_retry and stored.retry_on(today.day) else 1
        plan_retry(connection, stored.id, failed, next_try(failed, dt.datetime.now(dt.UTC), today.day))


def brief_outages(connection: sa.Connection, market: MarketRow, day: dt.date) -> set[str]:
    """The addresses of the searches whose fault is not yet worth a notice."""
    return {
        stored.search.url
        for stored in followed_searches(connection, market)
        if stored.retry_on(day) and stored.failed_tries < TRIES_UNTIL_NOTICE
    }


@step
def markets_to_retry(markets: list[MarketRow], today: Round) -> list[MarketRow]:
    with reading() as connection:
        return [
            market
            for market in markets
            if any(is_retry_due(stored, today) for stored in followed_searches(connection, market))
        ]


@step
def schedule_retry(markets: list[MarketRow], today: Round) -> dt.datetime | None:
    """Schedule one run for the earliest planned try, and return its time. That run schedules the next."""
    with reading() as connection:
        searches = [stored for market in markets for stored in followed_searches(connection, market)]
    planned = [at for stored in searches if (at := stored.retry_on(today.day)) and at > today.due]
    if not (planned and today.is_deployed):
        return None
    parameters = flow_run.parameters | {"again": False, "retry": True}
    with get_client(sync_client=True) as client:
        client.create_flow_run_from_deployment(
            deployment.id,
            parameters=parameters,
            state=Scheduled(scheduled_time=min(planned)),
            idempotency_key=f"retry {parameters['market']} {min(planned).timestamp()}",
        )
    return min(planned)
