"""The lock that allows one `up` in a home, and stopping the `up` that holds it."""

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
def hold_up_lock() -> Iterator[int]:
    """Take the home's lock, and yield a file descriptor that every service must inherit.

    If `up` is killed, its services go on holding that descriptor until they end, so the next `up` waits for
    them.
    """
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
    """Stop `up` and wait for its services to end. Return whether it was running."""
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
