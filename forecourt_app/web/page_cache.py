"""A cache of what pages work out. An entry holds until anything is written to the database.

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
MOST_ENTRIES = 200

Result = TypeVar("Result")


def from_cache(request: Request, work: Callable[..., Result], *arguments: Hashable) -> Result:
    """Return `work(*arguments)`, from the cache if this address has been asked for before.

    The result may depend only on the arguments, the request's address, the database and the date.
    """
    return _result((database_state(), clock.today(), str(request.url), arguments), partial(work, *arguments))


@cached(LRUCache(MOST_ENTRIES), key=lambda key, work: key, lock=Lock())
def _result(key: Hashable, work: Callable[[], Any]) -> Any:
    return work()
