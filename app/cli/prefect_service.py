"""What `up` and `pool` do before they run Prefect as a service."""

import os
import socket

from app.ports import open_port
from forecourt.errors import ForecourtError
from forecourt.sources.urls import is_loopback


def show_prefect_log() -> None:
    """Other commands hide it, but it is all that a service has to say."""
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "INFO"


def listen_for_prefect(host: str, port: int) -> socket.socket:
    # Whoever can reach a work pool's server can have its workers run any command.
    if not is_loopback(f"http://{host}") and not os.environ.get("PREFECT_API_AUTH_STRING"):
        raise ForecourtError(
            f"Others could reach Prefect on {host}: set PREFECT_API_AUTH_STRING to user:password."
        )
    return open_port((host, port), "--prefect-port")
