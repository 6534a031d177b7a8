"""What a running Forecourt holds: its home, which has room for one `up`, and Prefect's port."""

import errno
import os
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from forecourt.errors import ForecourtError
from forecourt.lifeline import GRACE_SECONDS
from forecourt.presence import POLL_SECONDS, announce, announced
from forecourt.settings import Settings
from forecourt.sources.urls import is_loopback

# Three services, one after another, and then PostgreSQL.
STOP_SECONDS = 3 * GRACE_SECONDS + 60


@contextmanager
def take_over() -> Iterator[int]:
    """Yields a file descriptor for every service to hold, so that the next `up` can wait for the last."""
    folder = Settings().folder("run")
    with ExitStack() as stack:
        try:
            stack.enter_context(announce(folder / "up", str(os.getpid())))
            alive = stack.enter_context(announce(folder / "services", "", patience=STOP_SECONDS))
        except BlockingIOError:
            raise ForecourtError("Forecourt is already up: `forecourt down` stops it.") from None
        yield alive


def is_up(home: Path) -> bool:
    return any(announced(home / "run" / name) is not None for name in ("up", "services"))


def stop_supervisor(home: Path) -> bool:
    """Whether `up` was running there."""
    if pid := announced(home / "run" / "up"):
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    while is_up(home):
        if time.monotonic() > deadline:
            raise ForecourtError(f"`forecourt up` has not stopped: see the logs in {home / 'logs'}.")
        time.sleep(POLL_SECONDS)
    return bool(pid)


def show_prefect_log() -> None:
    """Other commands hide it, but it is all that a service has to say."""
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "INFO"


def listen_for_prefect(host: str, port: int) -> socket.socket:
    # Whoever can reach a work pool's server can have its workers run any command.
    if not is_loopback(f"http://{host}") and not os.environ.get("PREFECT_API_AUTH_STRING"):
        raise ForecourtError(
            f"Others could reach Prefect on {host}: set PREFECT_API_AUTH_STRING to user:password."
        )
    try:
        return socket.create_server((host, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ForecourtError(
                f"Port {port} is taken: stop what uses it, or give another with --prefect-port."
            ) from None
        raise
