"""What happens when a run fails or crashes."""

import sys
from typing import Any

from prefect.client.schemas import FlowRun, State
from prefect.results import ResultRecord

from forecourt.errors import ForecourtError, UnknownMarket
from tasks.alerts import notify_of_failed_run


class SourceFault(ForecourtError):
    """The run did its work, but a source was blocked or incomplete. The operator has been told."""


def notify_failure(flow: Any, flow_run: FlowRun, state: State) -> None:
    cause = state.data.result if isinstance(state.data, ResultRecord) else state.data
    # A subflow's failure is reported by the run that started it.
    if flow_run.parent_task_run_id or isinstance(cause, SourceFault):
        return
    # Whoever mistypes a market, presses Ctrl-C or sits at the terminal knows already.
    is_watched = not flow_run.deployment_id and sys.stderr.isatty()
    if not (is_watched or isinstance(cause, UnknownMarket | KeyboardInterrupt)):
        notify_of_failed_run(flow.name, flow_run, state)
