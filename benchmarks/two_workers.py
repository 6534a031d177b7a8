"""Two real workers share a daily run, and one is killed. The commands are docker-compose.yml's, on loopback.

    FORECOURT_DATABASE_URL=postgresql://... python -m benchmarks.two_workers

The database must be empty. It is left with two made-up markets.
"""

import os
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

from db.connection import reading
from db.markets import Lock, all_markets
from tests.operation.compose import SERVICES, compose_environment
from tests.operation.processes import kill_family
from tests.operation.scene import Scene, query, scenes, wait_for

DELAY_SECONDS = 0.5
FORECOURT = str(Path(sys.executable).with_name("forecourt"))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def start(stack: ExitStack, service: str, name: str, port: int = 0) -> subprocess.Popen:
    """With a home of its own and only the compose file's environment, and healthy by that file's check."""

    def local(words: list[str]) -> list[str]:
        swaps = {"0.0.0.0": "127.0.0.1"} | dict.fromkeys(("4200", "8000", "8080"), str(port))
        return [
            re.sub("|".join(map(re.escape, swaps)), lambda found: swaps[found[0]], word) for word in words
        ]

    home = stack.enter_context(tempfile.TemporaryDirectory())
    dotenv = {"POSTGRES_PASSWORD": "", "FORECOURT_WEB_PASSWORD": os.environ["FORECOURT_WEB_PASSWORD"]}
    given = compose_environment(service, dotenv | {"TZ": os.environ.get("TZ", "UTC")})
    # Only these name another container, and so differ on loopback.
    moved = {
        "FORECOURT_DATABASE_URL": os.environ["FORECOURT_DATABASE_URL"],
        "PREFECT_API_URL": os.environ["PREFECT_API_URL"],
        "PREFECT_WORKER_WEBSERVER_PORT": str(port),
    }
    given |= {variable: value for variable, value in moved.items() if variable in given}
    own = {"FORECOURT_HOME": home, "PGAPPNAME": name, "PATH": os.environ["PATH"]}
    process = subprocess.Popen(
        [FORECOURT, *local(SERVICES[service]["command"][1:])],
        env=given | own,
        stdout=stack.enter_context((Path(home) / "log").open("w")),
        stderr=subprocess.STDOUT,
    )
    stack.callback(process.wait)
    stack.callback(lambda: process.poll() is None and kill_family(process.pid))
    if check := SERVICES[service].get("healthcheck"):
        probe = [sys.executable, *local(check["test"][2:])]
        wait_for(lambda: time.sleep(1) or not subprocess.run(probe, capture_output=True).returncode)
    elif process.wait():
        sys.exit((Path(home) / "log").read_text())
    return process


def ask(path: str, **body: object) -> httpx.Response:
    user, password = os.environ["PREFECT_API_AUTH_STRING"].split(":")
    return httpx.post(os.environ["PREFECT_API_URL"] + path, json=body, auth=(user, password), timeout=60)


def crawlers() -> list[str]:
    """The workers that hold the searches, in the searches' order."""
    held = (
        "pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND granted AND classid = %s"
    )
    url = os.environ["FORECOURT_DATABASE_URL"]
    return [
        name for (name,) in query(url, f"SELECT application_name FROM {held} ORDER BY objid", int(Lock.CRAWL))
    ]


def share_a_run(north: Scene, south: Scene, workers: dict[str, subprocess.Popen]) -> None:
    [daily] = ask("/deployments/filter", flows={"name": {"any_": ["daily"]}}).json()
    with north.stalling(page=8) as is_near_the_end:
        with north.stalling(page=2) as north_waits, south.stalling(page=2) as south_waits:
            ask(f"/deployments/{daily['id']}/create_flow_run")
            wait_for(lambda: north_waits() and south_waits())
            holders, released = crawlers(), time.monotonic()
        print(f"Crawling at once: north on {holders[0]}, south on {holders[1]}.")
        wait_for(is_near_the_end)
        kill_family(workers[holders[0]].pid)
        print(f"Killed {holders[0]} at page 8 of north.")
    ended = {"deployment_id": {"any_": [daily["id"]]}, "state": {"type": {"any_": ["COMPLETED", "FAILED"]}}}
    [run] = wait_for(lambda: ask("/flow_runs/filter", flow_runs=ended).json())
    print(f"The other's run: {run['state_name']}.")
    print(f"Pages asked for: north {north.asked}, south {south.asked}.")
    times = [request.time for request in north.site.requests if request.time > released]
    # A busy machine can delay a request, but nothing may bring one forward.
    early = sum(moment < released + number * DELAY_SECONDS for number, moment in enumerate(times))
    print(f"Requests ahead of the host's pace of {DELAY_SECONDS} s: {early} of {len(times)}.")


def forecourt(*arguments: str) -> str:
    return subprocess.run([FORECOURT, *arguments], capture_output=True, text=True, check=True).stdout


def exports() -> list[str]:
    kinds, markets = ("listings", "snapshots", "models"), ("north", "south")
    return [
        forecourt("export", kind, "-m", market, "--format", "csv") for kind in kinds for market in markets
    ]


def main() -> None:
    if not os.environ.get("FORECOURT_DATABASE_URL"):
        sys.exit(__doc__)
    with reading() as connection:
        if all_markets(connection):
            sys.exit(__doc__)
    port, password = free_port(), secrets.token_hex()
    os.environ.pop("FORECOURT_NOTIFY", None)
    os.environ.update(
        PREFECT_API_URL=f"http://127.0.0.1:{port}/api",
        PREFECT_API_AUTH_STRING=f"forecourt:{password}",
        FORECOURT_WEB_PASSWORD=password,
    )
    with ExitStack() as stack, scenes() as new_scene:
        os.environ["FORECOURT_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        start(stack, "prefect", "prefect", port)
        start(stack, "deploy", "deploy")
        start(stack, "web", "web", web_port := free_port())
        workers = {name: start(stack, "worker", name, free_port()) for name in ("worker A", "worker B")}
        stranger = httpx.post(f"{os.environ['PREFECT_API_URL']}/flows/filter").status_code
        print(f"All services are healthy. Prefect without its password: {stranger}.")
        both = [
            new_scene(name, seed, stock=150).follow(DELAY_SECONDS)
            for seed, name in enumerate(("north", "south"))
        ]
        share_a_run(both[0], both[1], workers)
        shared = exports()
        page = httpx.get(
            f"http://127.0.0.1:{web_port}/schedule?market=north", auth=("", password), timeout=60
        )
        print(f"The web page sees the schedule: {'A daily schedule is running' in page.text}.")

        del os.environ["FORECOURT_DATABASE_URL"]
        stack.callback(forecourt, "down")
        for scene in both:
            scene.follow()
        forecourt("run")
        print(f"Exports equal to those of one run alone: {exports() == shared}.")


if __name__ == "__main__":
    main()
