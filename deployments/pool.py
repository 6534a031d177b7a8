"""The work pool, through Prefect's own command line."""

import os
import subprocess
import tempfile
from typing import NoReturn

from deployments.schedule import DEFINITIONS, POOL
from forecourt.errors import ForecourtError
from forecourt.system.processes import python


def deploy_all() -> None:
    _prefect("work-pool", "create", POOL, "--type=process", "--overwrite")
    _prefect("deploy", "--all", f"--prefect-file={DEFINITIONS}")
    from deployments.upgrade import retire_old_deployments

    retire_old_deployments()


def become_worker() -> NoReturn:
    # One run at a time, so that the copies of a daily run go to different workers.
    command = python(
        "prefect", "--no-prompt", "worker", "start", f"--pool={POOL}", "--type=process", "--limit=1"
    )
    if os.environ.get("PREFECT_WORKER_WEBSERVER_PORT"):
        command.append("--with-healthcheck")
    os.execv(command[0], command)


def _prefect(*arguments: str) -> None:
    # Prefect may write files of its own into the current folder.
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            python("prefect", "--no-prompt", *arguments),
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    if done.returncode:
        complaint = " ".join(done.stdout.strip().splitlines()[-2:])
        raise ForecourtError(
            f"Prefect refused ({complaint}): check PREFECT_API_URL and PREFECT_API_AUTH_STRING."
        )
