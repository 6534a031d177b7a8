"""What all our tasks have in common."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from forecourt.errors import DatabaseUnavailable

P = ParamSpec("P")
R = TypeVar("R")

# Long enough for PostgreSQL to restart.
RETRY_SECONDS = [2.0, 10.0]

# Shown by the command line, and kept with the run in the Prefect UI.
log = logging.getLogger("forecourt")
log.setLevel(logging.INFO)


def _database_was_unavailable(_task: Any, _run: Any, state: Any) -> bool:
    return isinstance(state.data, DatabaseUnavailable)


def step(function: Callable[P, R]) -> Task[P, R]:
    """Make a function a Prefect task that is tried again if the database is unavailable.

    Its result is never cached, since its real inputs are in the database. It must be safe to run twice.
    """
    return task(
        name=function.__name__.replace("_", "-"),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_database_was_unavailable,
    )(function)


@contextmanager
def optional_output(what: str) -> Iterator[None]:
    """Log an error in the block and go on. Use it for artifacts and reports that the run can do without."""
    try:
        yield
    except Exception as error:
        log.warning("%s failed, and the run goes on without it: %s", what, error)
