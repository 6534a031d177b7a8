"""How daily runs that overlap share a day's work, whether missed days fire together or workers join in.

No run leads. Each takes the searches and markets that no other holds, then waits for the rest and does
whatever their holders left undone. PostgreSQL frees the locks of a run that dies.
"""

import datetime as dt
import threading
from collections.abc import Generator
from dataclasses import dataclass, field

from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import StateType, WorkerStatus
from prefect.context import FlowRunContext
from prefect.states import Scheduled

from db.connection import reading
from db.crawls import last_stored
from db.markets import Lock, one_at_a_time
from forecourt.markets import MarketRow
from tasks.runs import latest_runs
from tasks.step import step

HELPER_TAG = "helper"


@dataclass(frozen=True)
class Round:
    """What the tasks of one daily run need to know about it."""

    day: dt.date
    # When the run should have started. For a missed run, that is long ago.
    due: dt.datetime
    # Whether to crawl even the searches that already have a complete snapshot today.
    again: bool
    # Whether the run is only for the searches that met an outage.
    is_retry: bool
    # Whether a deployment started it. Only such a run can schedule a retry.
    is_deployed: bool
    # Set when the crawling ends or is broken off, so that its threads stop.
    ended: threading.Event = field(default_factory=threading.Event)

    def is_already_done(self, work_done: dt.datetime | None) -> bool:
        """Whether work that was done at `work_done` makes this run's needless.

        It does if it was done after this run was due, even if a site blocked it. So three missed runs that
        start together make one crawl.
        """
        return not self.again and work_done is not None and work_done >= self.due


@step
def call_other_workers(today: Round) -> int:
    """In a work pool, start a copy of this run for each other worker."""
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    if (
        not (run and run.deployment_id and run.work_pool_name)
        or HELPER_TAG in run.tags
        or today.again
        or today.is_retry
    ):
        return 0
    with get_client(sync_client=True) as client:
        workers = client.read_workers_for_work_pool(run.work_pool_name)
        others = max(sum(worker.status == WorkerStatus.ONLINE for worker in workers) - 1, 0)
        for number in range(others):
            client.create_flow_run_from_deployment(
                run.deployment_id,
                parameters=run.parameters,
                state=Scheduled(scheduled_time=today.due),
                tags=[HELPER_TAG],
                idempotency_key=f"{run.id} {number}",
            )
    return others


def claim_markets(markets: list[MarketRow], today: Round) -> Generator[MarketRow, None, None]:
    """Yield each market that still needs its review, and hold its lock until the next is asked for.

    A market that another run holds goes to the back of the queue, and is then waited for.
    """
    queue = [(market, False) for market in markets]
    for market, wait in queue:
        with one_at_a_time(Lock.CLAIM, market.id, wait) as is_ours:
            if not is_ours:
                queue.append((market, True))
            elif not _is_reviewed(market, today):
                yield market


def _is_reviewed(market: MarketRow, today: Round) -> bool:
    ended = {"type": {"any_": [StateType.COMPLETED, StateType.FAILED]}}
    with get_client(sync_client=True) as client:
        reviews = latest_runs(client, "review", 1, name={"any_": [f"{market.name} {today.day}"]}, state=ended)
    if not (began := reviews[0].start_time if reviews else None):
        return False
    with reading() as connection:
        stored = last_stored(connection, today.day, market_id=market.id)
    return today.is_already_done(began) and (stored is None or stored <= began)
