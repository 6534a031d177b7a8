"""Lock files that show which processes are running. A file that no process holds is ignored."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

POLL_SECONDS = 0.05


@contextmanager
def announce(path: Path, text: str, patience: float = 1.0) -> Iterator[int]:
    """Write `text` to a file and lock it, so that other processes can read it with `announced`.

    Yields a file descriptor. The announcement stands for as long as any process holds a copy of it, so a
    crash leaves no stale one. Raises BlockingIOError if another process holds the lock for `patience`
    seconds.
    """
    deadline = time.monotonic() + patience
    path.touch(mode=0o600)
    with path.open("r+") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(POLL_SECONDS)
        file.truncate()
        print(text, file=file, flush=True)
        yield file.fileno()


def announced(path: Path) -> str | None:
    """Return the text of the file if a running process holds it, and otherwise None."""
    try:
        with path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read().strip()
    except FileNotFoundError:
        pass
    return None
