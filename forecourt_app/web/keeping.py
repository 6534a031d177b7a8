"""Keeps what a page has worked out, for as long as nothing at all is written to the database.

A market changes once a day, while its lists and charts are asked for all day long.
"""

from collections.abc import Callable, Hashable
from functools import partial
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache, cached
from starlette.requests import Request

from forecourt.system import clock
from forecourt_app.answers.home import database_state

# A page takes up to about 100 KB.
MOST_KEPT = 200

Kept = TypeVar("Kept")


def kept(request: Request, work: Callable[..., Kept], *arguments: Hashable) -> Kept:
    """`work` may depend only on its arguments, the request's address, the database and the date."""
    return _result((database_state(), clock.today(), str(request.url), arguments), partial(work, *arguments))


@cached(LRUCache(MOST_KEPT), key=lambda key, work: key, lock=Lock())
def _result(key: Hashable, work: Callable[[], Any]) -> Any:
    return work()
