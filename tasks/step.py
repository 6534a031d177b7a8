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
    """A task. Its inputs live in the database, so nothing is cached, and it is safe to run again."""
    return task(
        name=function.__name__.replace("_", "-"),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_database_was_unavailable,
    )(function)


@contextmanager
def aside(what: str) -> Iterator[None]:
    """Around something for people to look at, which the main job does not depend on."""
    try:
        yield
    except Exception as error:
        log.warning("%s failed, and the run goes on without it: %s", what, error)
