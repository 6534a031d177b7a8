"""Prefect's settings and server. Prefect reads its settings on import, so this module must not import it."""

import atexit
import os
import socket

from forecourt.lifeline import Child, python
from forecourt.presence import announced
from forecourt.settings import Settings

LOOPBACK = "127.0.0.1"
PRIVATE = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # Prefect starts Python with -m, which would let the user's own db.py or tasks.py hide our packages.
    "PYTHONSAFEPATH": "1",
}
DEFAULTS = {
    # A first request waits for the server to start, and a first start builds Prefect's database.
    "PREFECT_API_REQUEST_TIMEOUT": "300",
    "PREFECT_LOGGING_EXTRA_LOGGERS": "forecourt",
    # Written one at a time, the tasks' states are the server's largest cost, and it falls behind.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "2",
    # By default Prefect forgets only events, and keeps every run with its logs and artifacts.
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": "P90D",
}
# A server that lasts for one command records its runs, and starts none.
_TEMPORARY = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    **{
        f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false"
        for service in ("SCHEDULER", "TRIGGERS", "LATE_RUNS", "PAUSE_EXPIRATIONS", "REPOSSESSOR", "FOREMAN")
    },
}


def prepare_prefect() -> None:
    """Keep Prefect's state in Forecourt's home, away from the user's own profiles, and find a server."""
    home = Settings().folder("prefect")
    os.environ.update(
        PRIVATE | {"PREFECT_HOME": str(home), "PREFECT_PROFILES_PATH": str(home / "profiles.toml")}
    )
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)
    # A proxy that is set for crawling cannot reach a server on this machine.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "localhost"
    if direct != "*" and LOOPBACK not in direct.split(","):
        os.environ["no_proxy"] = f"{direct},{LOOPBACK}"
    if not os.environ.get("PREFECT_API_URL"):
        if url := announced(Settings().prefect_address_file):
            os.environ["PREFECT_API_URL"] = url
        else:
            _start_temporary_server()


def _start_temporary_server() -> None:
    """It starts while this process imports its libraries. Early requests wait in the socket's queue.

    Prefect's own temporary server starts only at the first request, outlives a killed run, and fails
    when two of them build a new database at once.
    """
    with socket.create_server((LOOPBACK, 0)) as listener:
        os.environ["PREFECT_API_URL"] = f"http://{LOOPBACK}:{listener.getsockname()[1]}/api"
        command = python("tasks.prefect_server", listener.fileno())
        server = Child(command, Settings().folder("logs") / "prefect.log", [listener.fileno()], _TEMPORARY)
    # Registered before Prefect's own exit handlers, so it runs after they have sent the last events.
    atexit.register(server.stop)
