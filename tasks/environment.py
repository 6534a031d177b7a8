"""Prefect's settings. It reads them on import, so this module must not import it."""

import os
import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from forecourt.settings import Settings

PRIVATE = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # Prefect starts Python with -m, which would let the user's own db.py or tasks.py hide our packages.
    "PYTHONSAFEPATH": "1",
}
DEFAULTS = {
    # A first start migrates Prefect's database, which can take most of the default 20 seconds.
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    "PREFECT_LOGGING_EXTRA_LOGGERS": "forecourt",
}


def server_address_file() -> Path:
    """Where `forecourt up` leaves its API's address."""
    return Settings().home / "prefect" / "api-url"


def running_server() -> str | None:
    """The API address of the Prefect server that flows should report to, if there is one."""
    if given := os.environ.get("PREFECT_API_URL"):
        return given
    with suppress(OSError, ValueError):
        url = server_address_file().read_text().strip()
        with socket.create_connection((urlsplit(url).hostname, urlsplit(url).port or 80), timeout=2):
            return url
    return None


def prepare_prefect() -> None:
    """Keep Prefect's state in Forecourt's home, away from any profile of the user's own."""
    home = Settings().folder("prefect")
    os.environ.update(
        PRIVATE | {"PREFECT_HOME": str(home), "PREFECT_PROFILES_PATH": str(home / "profiles.toml")}
    )
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)
    if url := running_server():
        os.environ["PREFECT_API_URL"] = url
