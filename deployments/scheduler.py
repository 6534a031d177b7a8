"""Serving the deployments, for `forecourt up`: `python -m deployments.scheduler READY_FILE`."""

import asyncio
import pkgutil
import sys
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import yaml
from prefect.client.orchestration import get_client
from prefect.deployments.runner import EntrypointType
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Schedule
from prefect.utilities.templating import apply_values

from deployments.schedule import DEFINITIONS
from deployments.upgrade import retire_old_deployments
from forecourt.system.lock_files import announce
from tasks.runs import take_up_runs


async def serve(ready: Path) -> None:
    # A paused schedule would drop the runs that are missed while Forecourt is down.
    runner, served = Runner("forecourt", pause_on_shutdown=False), []
    for defined in apply_values(yaml.safe_load(DEFINITIONS.read_text())["deployments"], {}):
        flow = pkgutil.resolve_name(defined["entrypoint"])
        # The runner keeps the flow itself, so nothing that is sent to the API can make it load other code.
        deployment = await runner.aadd_flow(
            flow,
            name=defined["name"],
            description=defined["description"],
            schedules=[Schedule(**schedule) for schedule in defined.get("schedules", [])],
            paused=await _is_paused(f"{flow.name}/{defined['name']}"),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        served.append(deployment)
    await asyncio.to_thread(retire_old_deployments)
    await asyncio.to_thread(_recover, served)
    with announce(ready, "ready"):
        await runner.start()


async def _is_paused(name: str) -> bool:
    """The runner would otherwise resume a deployment that its user has paused."""
    async with get_client() as client:
        with suppress(ObjectNotFound):
            return (await client.read_deployment_by_name(name)).paused
    return False


def _recover(served: list[UUID]) -> None:
    """Earlier runs ended with the scheduler that started them. A daily one is taken up again."""
    with get_client(sync_client=True) as client:
        for deployment in served:
            take_up_runs(client, of=deployment, by=deployment)


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1])))
