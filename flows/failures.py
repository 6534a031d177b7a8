"""What happens when a run fails or crashes."""

from typing import Any

from prefect.client.schemas import FlowRun, State

from forecourt.errors import ForecourtError
from forecourt.notifying import targets


class SourceFault(ForecourtError):
    """The run did its work, but a source was blocked or incomplete. The operator has been told."""


def notify_failure(flow: Any, flow_run: FlowRun, state: State) -> None:
    """Sent at once rather than through the outbox, because the database may be what failed."""
    # A subflow's failure is reported by the run that started it.
    if flow_run.parent_task_run_id or isinstance(state.data, SourceFault):
        return
    for target in targets():
        target.send(
            f"Forecourt: {flow.name} run '{flow_run.name}' {state.type.value.lower()}", state.message or ""
        )
