"""Finding flow runs on the Prefect server, and closing those that died but show as running for ever."""

import datetime as dt
import time
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas import FlowRun, State
from prefect.client.schemas.filters import FlowFilter, FlowFilterName, FlowRunFilter
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.sorting import FlowRunSort, TaskRunSort
from prefect.events.filters import EventFilter
from prefect.states import Cancelled, Crashed

from db.connection import reading
from db.crawls import has_asked_since
from forecourt_app.upkeep.notifying import send_now
from tasks.alerts import notify_of_failed_run
from tasks.step import step

_UNFINISHED = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
_MOST_RETRIES = 100


def latest_runs(client: SyncPrefectClient, flow: str, limit: int, **which: object) -> list[FlowRun]:
    """Return a flow's runs, the newest first. `which` holds the fields of a FlowRunFilter."""
    return client.read_flow_runs(
        flow_filter=FlowFilter(name=FlowFilterName(any_=[flow])),
        flow_run_filter=FlowRunFilter.model_validate({"start_time": {"is_null_": False}, **which}),
        sort=FlowRunSort.START_TIME_DESC,
        limit=limit,
    )


def recover_runs(client: SyncPrefectClient, of: UUID, by: UUID) -> None:
    """Close the unfinished runs of deployment `of`, and repeat a broken-off daily run on deployment `by`.

    Only the last daily run and the retries that followed it count. If one of them crashed or was cancelled, a
    full daily run is started.
    """
    for run in unfinished_runs(client, deployment_id={"any_": [of]}):
        close_run(client, run)
    for run in latest_runs(client, "daily", _MOST_RETRIES, deployment_id={"any_": [of]}):
        if run.state_type in (StateType.CRASHED, StateType.CANCELLED):
            whole = run.parameters | {"retry": False}
            client.create_flow_run_from_deployment(by, parameters=whole, idempotency_key=f"after {run.id}")
            return
        if not run.parameters.get("retry"):
            return


def unfinished_runs(client: SyncPrefectClient, **which: object) -> list[FlowRun]:
    unfinished = FlowRunFilter.model_validate({"state": {"type": {"any_": _UNFINISHED}}, **which})
    return client.read_flow_runs(flow_run_filter=unfinished)


# A live run sends a heartbeat every three minutes.
LOST_AFTER = dt.timedelta(hours=1)
# A run that slept with its machine has been silent too, and wakes when the watchdog does. So the watchdog
# waits long enough for two heartbeats before it closes a run.
WAKING_SECONDS = 400.0


@step
def close_lost_runs(since: dt.datetime) -> None:
    """Mark as crashed the runs that have sent no heartbeat or other event since `since`."""
    with get_client(sync_client=True) as client:
        if _silent_runs(client, since):
            time.sleep(WAKING_SECONDS)
            for run in _silent_runs(client, since):
                close_run(client, run)


# A run with no progress for this long is reported. Only a crawl takes longer, and its requests are progress.
HUNG_AFTER = dt.timedelta(hours=3)
HUNG_TAG = "hung"


@step
def report_hung_runs(since: dt.datetime) -> None:
    """Notify, once for each, of runs that are alive but have made no progress since `since`."""
    with get_client(sync_client=True) as client:
        for run in unfinished_runs(client, parent_task_run_id={"is_null_": True}):
            if HUNG_TAG in run.tags or _last_progress(client, run) >= since:
                continue
            flow = client.read_flow(run.flow_id).name
            if flow != "daily" or not _has_crawled_since(since):
                client.update_flow_run(run.id, tags=[*run.tags, HUNG_TAG])
                advice = "It has made no progress for hours. Cancel it in the Prefect UI, or restart."
                send_now(f"Forecourt: {flow} run '{run.name}' seems to hang", advice)


def _last_progress(client: SyncPrefectClient, run: FlowRun) -> dt.datetime:
    """Return when a run, or one of its tasks or running subflows, last changed its state."""
    its_own = FlowRunFilter.model_validate({"id": {"any_": [run.id]}})
    tasks = client.read_task_runs(flow_run_filter=its_own, sort=TaskRunSort.EXPECTED_START_TIME_DESC)
    moments = [state.timestamp for state in (run.state, *(task.state for task in tasks)) if state]
    subflows = unfinished_runs(client, parent_flow_run_id={"any_": [run.id]})
    return max([*moments, *(_last_progress(client, subflow) for subflow in subflows)])


def _has_crawled_since(since: dt.datetime) -> bool:
    with reading() as connection:
        return has_asked_since(connection, since)


def _silent_runs(client: SyncPrefectClient, since: dt.datetime) -> list[FlowRun]:
    def has_spoken(run: FlowRun) -> bool:
        lately = {"occurred": {"since": since}, "resource": {"id": [f"prefect.flow-run.{run.id}"]}}
        return bool(client.read_events(EventFilter.model_validate(lately), limit=1).events)

    unfinished = unfinished_runs(client, parent_task_run_id={"is_null_": True})
    return [run for run in unfinished if run.state and run.state.timestamp < since and not has_spoken(run)]


def close_run(client: SyncPrefectClient, run: FlowRun) -> None:
    for subflow in unfinished_runs(client, parent_flow_run_id={"any_": [run.id]}):
        close_run(client, subflow)
    if run.state_type == StateType.CANCELLING:
        client.set_flow_run_state(run.id, Cancelled(), force=True)
        return
    crashed: State = Crashed(
        message="Its process or machine stopped without a word. The next run makes up for it."
    )
    client.set_flow_run_state(run.id, crashed, force=True)
    if run.deployment_id and not run.parent_task_run_id:
        notify_of_failed_run(client.read_flow(run.flow_id).name, run, crashed)
