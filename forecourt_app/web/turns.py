"""Limits how many requests are worked on at once. The others wait in the order of their arrival."""

import asyncio
from contextlib import ExitStack

from starlette.types import ASGIApp, Receive, Scope, Send

from forecourt_app.web.guard import HEALTH_PATH

# Python's threads share one core, so pages that are made together all end late. The second turn is used while
# the first waits for PostgreSQL.
TURNS = 2
# A request that takes longer, such as a download or an advert's fetch, goes on beside the others.
LONGEST_TURN_SECONDS = 1.0
_AT_ONCE = (HEALTH_PATH, "/static/")


class InTurn:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._turns = app, asyncio.Semaphore(TURNS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with ExitStack() as turn:
            if scope["type"] == "http" and not scope["path"].startswith(_AT_ONCE):
                await self._turns.acquire()
                turn.callback(self._turns.release)
                turn.callback(asyncio.get_running_loop().call_later(LONGEST_TURN_SECONDS, turn.close).cancel)
            await self._app(scope, receive, send)
