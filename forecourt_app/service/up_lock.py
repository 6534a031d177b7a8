"""A home has room for one `up`: taking that place, and stopping whichever holds it."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from db.server import Cluster
from forecourt.errors import ForecourtError
from forecourt.settings import Settings
from forecourt.system.lock_files import POLL_SECONDS, announce, announced
from forecourt.system.processes import GRACE_SECONDS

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


def stop_everything(home: Path) -> bool:
    """Stop `up`, and then the home's own PostgreSQL. Returns whether either was running."""
    return stop_supervisor(home) | Cluster(home).stop()
