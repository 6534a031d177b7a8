"""What all our tasks have in common."""

import json
import logging
import re
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import pandas as pd
from prefect import Task, task
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE

from db.connection import DatabaseUnavailable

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


def publish_table(market: str, kind: str, rows: pd.DataFrame, description: str) -> None:
    # By way of JSON, since Prefect takes neither numpy's integers nor dates.
    dates = {name: rows[name].dt.strftime("%Y-%m-%d") for name in rows.select_dtypes("datetime")}
    table = json.loads(rows.assign(**dates).to_json(orient="records", double_precision=4))
    create_table_artifact(table, key=_key(market, kind), description=_as_text(description))


def publish_card(market: str, kind: str, title: str, facts: dict[str, object]) -> None:
    lines = (f"| {_as_text(name)} | {_as_text(str(value))} |" for name, value in facts.items())
    create_markdown_artifact(
        "\n".join([f"# {_as_text(title)}", "", "| | |", "|---|---|", *lines]), key=_key(market, kind)
    )


def _key(market: str, kind: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", f"{market}-{kind}".lower()).strip("-")


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|!#])", r"\\\1", text)
