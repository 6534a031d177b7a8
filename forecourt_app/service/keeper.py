"""Keeping child processes running."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from forecourt.errors import ForecourtError
from forecourt.settings import Settings
from forecourt.system.processes import Child
from forecourt_app.messages import say
from forecourt_app.upkeep.notifying import send_now

FIRST_PAUSE_SECONDS = 1.0
# The pause before a restart doubles up to this. A service that has run for this long counts as well again, so
# its next death gets a new notice and the shortest pause.
LONGEST_PAUSE_SECONDS = 300.0


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str]
    fds: Sequence[int]
    is_ready: Callable[[], bool]

    @property
    def log(self) -> Path:
        return Settings().folder("logs") / f"{self.name}.log"


class Keeper:
    """Restarts a service whenever it dies, with pauses that double. Only the first death is notified."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._pause = 0.0
        self._restart_at: float | None = None
        self._start()

    def is_ready(self) -> bool:
        if not self._child.is_running():
            raise ForecourtError(f"The {self._service.name} service did not start: see {self._service.log}.")
        return self._service.is_ready()

    def tend(self) -> None:
        now = time.monotonic()
        if self._restart_at is not None:
            if now >= self._restart_at:
                self._start()
        elif not self._child.is_running():
            self._child.stop()
            if not self._pause or now - self._started > LONGEST_PAUSE_SECONDS:
                self._pause = FIRST_PAUSE_SECONDS
                death = f"{self._service.name} service stopped"
                alarm(f"the {death}", f"The {death} and is being started again: see {self._service.log}.")
            else:
                self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)
            self._restart_at = now + self._pause

    def stop(self) -> None:
        self._child.stop()

    def _start(self) -> None:
        self._child = Child(self._service.command, self._service.log, self._service.fds)
        self._started = time.monotonic()
        self._restart_at = None


def alarm(subject: str, sentence: str) -> None:
    send_now(f"Forecourt: {subject}", sentence)
    # Standard error may be a file on the disk that has filled up.
    with suppress(OSError):
        say(sentence, "yellow")
