"""The Prefect server, on a socket that is already open: `python -m tasks.prefect_server FD`."""

import gc
import os
import socket
import sqlite3
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

import uvicorn
from filelock import FileLock
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from forecourt.system.request_headers import has_foreign_origin, has_loopback_host

# Prefect keeps a file for each failed run's exception and never deletes it. Nothing here reads them.
_RESULT_SECONDS = 7 * 24 * 3600


def serve(listener: socket.socket) -> None:
    home, password = Path(os.environ["PREFECT_HOME"]), os.environ.get("PREFECT_API_AUTH_STRING")
    database = home / "prefect.db"
    os.environ.update(
        # Another Prefect's database may be named in the environment. This server would delete its old runs.
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{database}",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_UI_API_URL="/api",
        # The default is inside Prefect's package, which this user may be unable to write.
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
        **({"PREFECT_SERVER_API_AUTH_STRING": password} if password else {}),
    )
    # Connections inherit this. Without it, a small answer waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with ExitStack() as starting:
        must_migrate = starting.enter_context(_migrating(database))
        os.environ["PREFECT_SERVER_DATABASE_MIGRATE_ON_START"] = str(must_migrate)
        _forget_old_results(home / "storage")
        # The start creates many long-lived objects and little garbage, so collecting would only slow it.
        gc.disable()
        # `prefect server start` makes this same call, but takes neither an open socket nor a guard.
        from prefect.server.api.server import create_app

        site = _guarded(create_app(), by_any_name=bool(password))
        settings = uvicorn.Config(site, log_level="warning", lifespan="on", timeout_graceful_shutdown=2)
        _Server(settings, starting.close).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, settings: uvicorn.Config, on_start: Callable[[], None]) -> None:
        super().__init__(settings)
        self._on_start = on_start

    async def main_loop(self) -> None:
        self._on_start()
        gc.freeze()
        gc.enable()
        await super().main_loop()


@contextmanager
def _migrating(database: Path) -> Iterator[bool]:
    """Yield whether Prefect must migrate its database, and hold a lock while it does.

    That is needed once for each release of Prefect. SQLite's `user_version` holds a checksum of the last one.
    """
    release = zlib.crc32(version("prefect").encode()) >> 1
    with FileLock(database.with_name("database.lock")):
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            [stamp] = connection.execute("PRAGMA user_version").fetchone()
        if stamp != release:
            if not stamp:
                # A first start was cut short. No run has been recorded yet.
                for part in database.parent.glob(f"{database.name}*"):
                    part.unlink()
            yield True
            with closing(sqlite3.connect(database, timeout=60)) as connection:
                connection.execute(f"PRAGMA user_version = {release}")
            return
    yield False


def _forget_old_results(folder: Path) -> None:
    for result in folder.glob("*"):
        # Another server may be starting too.
        with suppress(FileNotFoundError):
            if result.is_file() and result.stat().st_mtime < time.time() - _RESULT_SECONDS:
                result.unlink()


def _guarded(prefect: ASGIApp, by_any_name: bool) -> ASGIApp:
    """Wrap Prefect's API so that it refuses requests from other sites' pages.

    By default, any page that is open in the user's browser could call it. `by_any_name` lets it be reached by
    other host names than loopback, which is safe once it has a password.
    """

    async def site(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            answer = prefect
        elif _is_from_another_site(Headers(scope=scope), by_any_name):
            answer = PlainTextResponse("Open the Prefect UI at localhost.", HTTPStatus.FORBIDDEN)
        elif scope["path"].startswith("/api/collections/"):
            answer = PlainTextResponse("Prefect would fetch this from GitHub.", HTTPStatus.NOT_FOUND)
        else:
            answer = prefect
        await answer(scope, receive, send)

    return site


def _is_from_another_site(headers: Headers, by_any_name: bool) -> bool:
    # A missing Host header counts as an empty one.
    given = {"host": "", **headers}
    return has_foreign_origin(given) or not (by_any_name or has_loopback_host(given))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
