"""Prefect's settings. Prefect reads them on import, so this module must not import it."""

import os

from forecourt.settings import Settings
from forecourt.system.network import tidy_proxy_variables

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


def configure_prefect() -> None:
    """Keep Prefect's state in Forecourt's home, away from the user's own profiles."""
    home = Settings().folder("prefect")
    os.environ.update(
        PRIVATE | {"PREFECT_HOME": str(home), "PREFECT_PROFILES_PATH": str(home / "profiles.toml")}
    )
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)
    tidy_proxy_variables()


def show_prefect_log() -> None:
    """Show Prefect's log on the console. Commands hide it, but a service has no other output."""
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "INFO"
