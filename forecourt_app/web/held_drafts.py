"""Holds pasted pages and uploads in memory, from their preview until the visitor confirms them."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from forecourt.errors import ForecourtError

KEPT_MINUTES = 30
# Few are held, since each may be an upload of the largest size. A new one pushes out the oldest.
_MOST_DRAFTS = 4


class UnknownDraft(ForecourtError):
    pass


Draft = TypeVar("Draft")


class HeldDrafts(Generic[Draft]):
    def __init__(self) -> None:
        self._held: dict[str, tuple[Draft, threading.Timer]] = {}
        self._lock, self._adding = threading.RLock(), threading.Lock()

    def hold(self, draft: Draft) -> str:
        """Hold a draft, and return the token with which to ask for it."""
        token = secrets.token_urlsafe(12)
        timer = threading.Timer(60 * KEPT_MINUTES, self.drop, [token])
        timer.daemon = True
        with self._lock:
            if len(self._held) >= _MOST_DRAFTS:
                self.drop(next(iter(self._held)))
            self._held[token] = draft, timer
        timer.start()
        return token

    def get(self, token: str) -> Draft:
        if held := self._held.get(token):
            return held[0]
        raise UnknownDraft(
            f"These cars were added, or their preview is over {KEPT_MINUTES} minutes old: give them again."
        )

    @contextmanager
    def adding(self, token: str) -> Iterator[Draft]:
        """Yield a draft to be stored, and drop it if that succeeds, so that a second click adds nothing."""
        with self._adding:
            yield self.get(token)
            self.drop(token)

    def drop(self, token: str) -> None:
        with self._lock:
            if held := self._held.pop(token, None):
                held[1].cancel()
