"""Whether a daily schedule is running, and where its runs can be seen."""

import os
from contextlib import suppress
from dataclasses import dataclass

import httpx

from forecourt.settings import Settings
from forecourt.sources.urls import absolute, is_loopback
from forecourt.system.lock_files import announced

# As deployments/prefect.yaml names it.
DAILY_DEPLOYMENT = "daily/crawl-and-review"
_PATIENCE_SECONDS = 3


@dataclass(frozen=True)
class Schedule:
    # One or the other: when it runs, or why it does not and what to do.
    when: str | None = None
    trouble: str | None = None


def daily_schedule() -> Schedule:
    """Prefect is asked too: a work pool is known only there, and so is a pause."""
    when, deployment = announced(Settings().schedule_file), _daily_deployment()
    if deployment and (deployment["paused"] or not any(s["active"] for s in deployment["schedules"])):
        return Schedule(
            trouble="The daily schedule is paused. Resume it under Deployments in the Prefect UI."
        )
    if when:
        return Schedule(when)
    if deployment and deployment["work_pool_name"]:
        if deployment["status"] == "READY":
            return Schedule("every day by the work pool")
        return Schedule(
            trouble="No worker is there to run the daily schedule. `forecourt pool work` starts one."
        )
    return Schedule(
        trouble="No daily schedule is running here, so a search is read only when you ask. "
        "`forecourt up` starts one."
    )


def prefect_ui() -> str | None:
    """PREFECT_UI_URL serves where the API has a name that the browser cannot reach, as between containers."""
    return absolute(os.environ.get("PREFECT_UI_URL") or _api().removesuffix("/api"))


def _api() -> str:
    return (os.environ.get("PREFECT_API_URL") or announced(Settings().prefect_address_file) or "").rstrip("/")


def _daily_deployment() -> dict | None:
    if not (api := absolute(_api())):
        return None
    user, given, password = os.environ.get("PREFECT_API_AUTH_STRING", "").partition(":")
    with suppress(httpx.HTTPError, ValueError):
        answer = httpx.get(
            f"{api}/deployments/name/{DAILY_DEPLOYMENT}",
            auth=(user, password) if given else None,
            timeout=_PATIENCE_SECONDS,
            trust_env=not is_loopback(api),
        )
        return answer.raise_for_status().json()
    return None
