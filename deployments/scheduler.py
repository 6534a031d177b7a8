"""Serving the deployments, for `forecourt up`: `python -m deployments.scheduler READY_FILE`."""

import asyncio
import pkgutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

import yaml
from prefect.client.orchestration import get_client
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import EntrypointType
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Schedule
from prefect.utilities.templating import apply_values

from deployments.schedule import DEFINITIONS
from deployments.upgrade import retire_old_deployments
from forecourt.system.lock_files import announce
from tasks.runs import recover_runs


async def serve(ready: Path) -> None:
    # A paused schedule would drop the runs that are missed while Forecourt is down.
    runner, served = Runner("forecourt", pause_on_shutdown=False), []
    for defined in apply_values(yaml.safe_load(DEFINITIONS.read_text())["deployments"], {}):
        flow = pkgutil.resolve_name(defined["entrypoint"])
        earlier = await _earlier(f"{flow.name}/{defined['name']}")
        # The runner keeps the flow itself, so nothing that is sent to the API can make it load other code.
        deployment = await runner.aadd_flow(
            flow,
            name=defined["name"],
            description=defined["description"],
            schedules=[_with_saved_hour(schedule, earlier) for schedule in defined.get("schedules", [])],
            # The runner would otherwise resume a deployment that its user has paused.
            paused=bool(earlier and earlier.paused),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        served.append(deployment)
    await asyncio.to_thread(retire_old_deployments)
    await asyncio.to_thread(_recover, served)
    with announce(ready, "ready"):
        await runner.start()


async def _earlier(name: str) -> DeploymentResponse | None:
    async with get_client() as client:
        with suppress(ObjectNotFound):
            return await client.read_deployment_by_name(name)
    return None


def _with_saved_hour(defined: dict[str, Any], earlier: DeploymentResponse | None) -> Schedule:
    """Build a schedule. The daily one keeps the hour last set on the web page or with `up --at`."""
    for kept in earlier.schedules if earlier and defined["slug"] == "daily" else ():
        if kept.slug == "daily" and isinstance(kept.schedule, CronSchedule):
            defined = {**defined, "cron": kept.schedule.cron}
    return Schedule(**defined)


def _recover(served: list[UUID]) -> None:
    """Close the runs that died with the last scheduler, and start a broken-off daily run again."""
    with get_client(sync_client=True) as client:
        for deployment in served:
            recover_runs(client, of=deployment, by=deployment)


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1])))
