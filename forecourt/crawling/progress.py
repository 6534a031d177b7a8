"""Logs how far a long crawl has come, and how long it has left."""

import logging
import time

from forecourt.display.phrases import count

# The gap between reports is a share of the time so far, within these bounds, so that a crawl of hours does
# not fill the log.
SHORTEST_GAP_SECONDS, LONGEST_GAP_SECONDS = 5.0, 120.0
_GAP_SHARE = 0.2

log = logging.getLogger("forecourt")


class Progress:
    def __init__(self, host: str, things: str) -> None:
        self._host, self._things = host, things
        self._began = self._reported = time.monotonic()
        self._fetched = 0

    def report(self, done: int, total: int | None) -> None:
        """Count one fetch, and log it if a report is due. `done` may include an earlier run's pages."""
        self._fetched += 1
        now = time.monotonic()
        gap = min(max(_GAP_SHARE * (now - self._began), SHORTEST_GAP_SECONDS), LONGEST_GAP_SECONDS)
        if now - self._reported < gap:
            return
        self._reported = now
        if total and total > done:
            left = in_words((total - done) * (now - self._began) / self._fetched)
            log.info(
                "%s: %s of %s %s read, %s left.", self._host, f"{done:,}", f"{total:,}", self._things, left
            )
        else:
            log.info("%s: %s %s read.", self._host, f"{done:,}", self._things)


def in_words(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    hours, minutes = divmod(round(seconds / 60), 60)
    parts = [count(number, noun) for number, noun in ((hours, "hour"), (minutes, "minute")) if number]
    return f"about {' '.join(parts)}"
