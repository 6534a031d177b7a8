"""Finding flow runs on the Prefect server."""

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import FlowRun
from prefect.client.schemas.filters import FlowFilter, FlowFilterName, FlowRunFilter
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.sorting import FlowRunSort

_UNFINISHED = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]


def latest_run(client: SyncPrefectClient, flow: str, **which: object) -> FlowRun | None:
    """The one that started last. `which` holds the fields of a FlowRunFilter."""
    runs = client.read_flow_runs(
        flow_filter=FlowFilter(name=FlowFilterName(any_=[flow])),
        flow_run_filter=FlowRunFilter.model_validate({"start_time": {"is_null_": False}, **which}),
        sort=FlowRunSort.START_TIME_DESC,
        limit=1,
    )
    return runs[0] if runs else None


def unfinished_runs(client: SyncPrefectClient, **which: object) -> list[FlowRun]:
    unfinished = FlowRunFilter.model_validate({"state": {"type": {"any_": _UNFINISHED}}, **which})
    return client.read_flow_runs(flow_run_filter=unfinished)
