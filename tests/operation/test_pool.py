"""Two real workers are too dear for every run of the tests: benchmarks/two_workers.py has them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.operation.compose import compose_environment

ROOT = Path(__file__).parents[2]


def test_a_worker_needs_the_shared_database_and_an_open_server_a_password(prefect_api, cli):
    assert "FORECOURT_DATABASE_URL" in cli("pool", "work", fails=True).err
    assert "PREFECT_API_AUTH_STRING" in cli("pool", "server", "--host", "0.0.0.0", fails=True).err


def compose_config(**variables):
    for compose in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(compose[0])
            and not subprocess.run([*compose, "version"], capture_output=True).returncode
        ):
            command = [*compose, "--env-file", os.devnull, "config", "--format", "json"]
            own = {name: os.environ[name] for name in ("PATH", "HOME")}
            return subprocess.run(command, cwd=ROOT, env=own | variables, capture_output=True, text=True)
    return pytest.skip("Docker Compose is not installed")


def test_the_compose_file_is_valid_private_and_has_no_password_of_its_own():
    assert "set POSTGRES_PASSWORD" in compose_config(FORECOURT_WEB_PASSWORD="b").stderr
    assert "set FORECOURT_WEB_PASSWORD" in compose_config(POSTGRES_PASSWORD="a").stderr
    services = json.loads(compose_config(POSTGRES_PASSWORD="a", FORECOURT_WEB_PASSWORD="b").stdout)[
        "services"
    ]
    assert {name for name in services if "healthcheck" in services[name]} == {
        "postgres",
        "prefect",
        "worker",
        "web",
    }
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }


def test_the_web_service_has_what_a_worker_has_to_reach_the_database_prefect_and_people():
    given = {"POSTGRES_PASSWORD": "a", "FORECOURT_WEB_PASSWORD": "b", "FORECOURT_NOTIFY": "c"}
    web, worker = (compose_environment(service, given) for service in ("web", "worker"))
    shared = {name: value for name, value in worker.items() if not name.startswith("PREFECT_WORKER_")}
    assert shared.items() <= web.items()
    assert (web["FORECOURT_NOTIFY"], web["PREFECT_API_AUTH_STRING"], web["TZ"]) == ("c", "forecourt:b", "UTC")
