"""Spaces out the requests to a host."""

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
        """Keep every request to the host waiting until `seconds` from now."""
