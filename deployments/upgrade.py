"""Retiring the deployments of releases before 0.9.1, which were all named `forecourt`."""

import datetime as dt
from contextlib import suppress

import yaml
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import StateType
from prefect.exceptions import ObjectNotFound

from deployments.schedule import DEFINITIONS
from tasks.runs import recover_runs


def retire_old_deployments() -> None:
    """Delete the old deployments. Call this once the new ones exist.

    A schedule that was paused stays paused, and a missed run is started on the new deployment.
    """
    with get_client(sync_client=True) as client:
        for defined in yaml.safe_load(DEFINITIONS.read_text())["deployments"]:
            flow = defined["entrypoint"].rpartition(".")[2]
            with suppress(ObjectNotFound):
                old = client.read_deployment_by_name(f"{flow}/forecourt")
                new = client.read_deployment_by_name(f"{flow}/{defined['name']}")
                if old.entrypoint != defined["entrypoint"]:
                    continue
                missed = {
                    "deployment_id": {"any_": [old.id]},
                    "state": {"type": {"any_": [StateType.SCHEDULED]}},
                    "expected_start_time": {"before_": dt.datetime.now(dt.UTC)},
                }
                recover_runs(client, of=old.id, by=new.id)
                if old.paused or (old.schedules and not any(schedule.active for schedule in old.schedules)):
                    client.pause_deployment(new.id)
                elif (
                    client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(missed), limit=1)
                    and old.schedules
                ):
                    client.create_flow_run_from_deployment(new.id, idempotency_key=f"after {old.id}")
                client.delete_deployment(old.id)
