"""How often a host is asked."""

import threading
import time
from typing import Protocol

from forecourt.sources.urls import is_loopback

# Slower than a person who clicks through the results.
DEFAULT_DELAY_SECONDS = 3.0


def default_delay(url: str) -> float:
    return 0.0 if is_loopback(url) else DEFAULT_DELAY_SECONDS


class Pacer(Protocol):
    def reserve(self, host: str, seconds: float) -> float:
        """Books the host's next free slot, `seconds` long, and returns how long to wait for its start."""

    def hold(self, host: str, seconds: float) -> None:
        """No slot of the host starts within `seconds` from now."""


class ProcessPacer:
    """Paces the threads of one process."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def reserve(self, host: str, seconds: float) -> float:
        with self._lock:
            now = time.monotonic()
            start = max(now, self._free_at.get(host, now))
            self._free_at[host] = start + seconds
            return start - now

    def hold(self, host: str, seconds: float) -> None:
        with self._lock:
            until = time.monotonic() + seconds
            self._free_at[host] = max(until, self._free_at.get(host, until))
