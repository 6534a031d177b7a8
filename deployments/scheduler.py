"""Serving the deployments, for `forecourt up`: `python -m deployments.scheduler READY_FILE`."""

import asyncio
import pkgutil
import sys
from pathlib import Path
from uuid import UUID

import yaml
from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import StateType
from prefect.deployments.runner import EntrypointType
from prefect.runner import Runner
from prefect.schedules import Schedule
from prefect.utilities.templating import apply_values

from deployments.schedule import DEFINITIONS
from deployments.upgrade import retire_old_deployments
from forecourt.system.lock_files import announce
from tasks.runs import close_run, latest_run, unfinished_runs


async def serve(ready: Path) -> None:
    # A paused schedule would drop the runs that are missed while Forecourt is down.
    runner, served = Runner("forecourt", pause_on_shutdown=False), []
    for defined in apply_values(yaml.safe_load(DEFINITIONS.read_text())["deployments"], {}):
        # The runner keeps the flow itself, so nothing that is sent to the API can make it load other code.
        deployment = await runner.aadd_flow(
            pkgutil.resolve_name(defined["entrypoint"]),
            name=defined["name"],
            description=defined["description"],
            schedules=[Schedule(**schedule) for schedule in defined.get("schedules", [])],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        served.append(deployment)
    await asyncio.to_thread(retire_old_deployments)
    await asyncio.to_thread(_recover, served)
    with announce(ready, "ready"):
        await runner.start()


def _recover(served: list[UUID]) -> None:
    """Earlier runs ended with the scheduler that started them. A daily one is taken up again."""
    with get_client(sync_client=True) as client:
        for run in unfinished_runs(client, deployment_id={"any_": served}):
            close_run(client, run)
        last = latest_run(client, "daily", deployment_id={"any_": served})
        if last and last.deployment_id and last.state_type in (StateType.CRASHED, StateType.CANCELLED):
            client.create_flow_run_from_deployment(
                last.deployment_id, parameters=last.parameters, idempotency_key=f"after {last.id}"
            )


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1])))
