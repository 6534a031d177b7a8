"""Whether a daily schedule is running, at what hour, and where its runs can be seen."""

import datetime as dt
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

import httpx
from tenacity import RetryError, Retrying, retry_if_result, stop_after_delay, wait_fixed

from forecourt.errors import ForecourtError
from forecourt.settings import Settings
from forecourt.sources.urls import absolute, is_loopback
from forecourt.system.lock_files import announced

# As deployments/prefect.yaml names it.
DAILY_DEPLOYMENT = "daily/crawl-and-review"
# A server that is there may be slow, since a run can keep its database busy.
_PATIENCE = httpx.Timeout(30, connect=3)
# Prefect refuses a write with a 503 while its SQLite file is busy, and expects to be asked again.
_ASK_AGAIN_WHILE_BUSY = Retrying(
    retry=retry_if_result(lambda answer: answer.status_code == httpx.codes.SERVICE_UNAVAILABLE),
    wait=wait_fixed(0.2),
    stop=stop_after_delay(10),
)


@dataclass(frozen=True)
class Schedule:
    # Why it does not run, and what to do.
    trouble: str | None = None
    # The time of day, with its zone. None if the schedule was changed in Prefect to one that is not daily.
    at: dt.time | None = None

    @property
    def when(self) -> str:
        return f"every day at {self.at:%H:%M} ({self.at.tzinfo})" if self.at else "as scheduled in Prefect"

    @property
    def next_run(self) -> dt.datetime | None:
        if self.trouble or not self.at:
            return None
        now = dt.datetime.now(self.at.tzinfo)
        todays = dt.datetime.combine(now.date(), self.at)
        return todays if todays > now else todays + dt.timedelta(days=1)

    def next_read(self, last_read: dt.datetime | None) -> dt.datetime | None:
        """Return when a search is next read. One that was read in full on the next run's day waits a day."""
        run = self.next_run
        return run + dt.timedelta(days=1) if run and last_read and last_read.date() >= run.date() else run


def daily_schedule() -> Schedule:
    deployment = _daily_deployment()
    at = _time_of(deployment) if deployment else None
    if deployment and (deployment["paused"] or not any(s["active"] for s in deployment["schedules"])):
        return Schedule("The daily schedule is paused. Resume it under Deployments in the Prefect UI.", at)
    if announced(Settings().schedule_file) is not None:
        return Schedule(None, at)
    if deployment and deployment["work_pool_name"]:
        no_worker = "No worker is there to run the daily schedule. `forecourt pool work` starts one."
        return Schedule(None if deployment["status"] == "READY" else no_worker, at)
    return Schedule(
        "No daily schedule is running here, so a search is read only when you ask. `forecourt up` starts one."
    )


def set_daily_time(at: dt.time) -> None:
    """Move the daily run to that time of day, in the schedule's own time zone."""
    deployment = _daily_deployment()
    if not (deployment and deployment["schedules"]):
        raise ForecourtError("There is no daily schedule to change. `forecourt up` starts one.")
    daily, cron = deployment["schedules"][0], f"{at.minute} {at.hour} * * *"
    if daily["schedule"].get("cron") != cron:
        changed = {"schedule": {"cron": cron, "timezone": daily["schedule"]["timezone"]}}
        address = f"/deployments/{deployment['id']}"
        if not _ask_prefect("PATCH", f"{address}/schedules/{daily['id']}", changed):
            raise ForecourtError("Prefect did not take the new time: try again in a moment.")
        # Left to itself, Prefect plans once a minute, and would skip a time that comes before then.
        _ask_prefect("POST", f"{address}/schedule", {})


def prefect_ui() -> str | None:
    """Return the address of the Prefect UI.

    PREFECT_UI_URL is for an API whose name the browser cannot reach, as between containers.
    """
    return absolute(os.environ.get("PREFECT_UI_URL") or prefect_api().removesuffix("/api"))


def prefect_api() -> str:
    """The address of the Prefect server that is set or that `up` runs, or else empty."""
    return (os.environ.get("PREFECT_API_URL") or announced(Settings().prefect_address_file) or "").rstrip("/")


def _time_of(deployment: dict[str, Any]) -> dt.time | None:
    for scheduled in deployment["schedules"][:1]:
        if daily := re.fullmatch(r"(\d+) (\d+) \* \* \*", scheduled["schedule"].get("cron", "")):
            return dt.time(
                int(daily[2]), int(daily[1]), tzinfo=ZoneInfo(scheduled["schedule"]["timezone"] or "UTC")
            )
    return None


def _daily_deployment() -> dict[str, Any] | None:
    answer = _ask_prefect("GET", f"/deployments/name/{DAILY_DEPLOYMENT}")
    with suppress(ValueError):
        return answer.json() if answer else None
    return None


def _ask_prefect(method: str, path: str, body: object = None) -> httpx.Response | None:
    """Send a request to Prefect's API. Returns None if there is no server, or if it refuses."""
    if not (api := absolute(prefect_api())):
        return None
    user, given, password = os.environ.get("PREFECT_API_AUTH_STRING", "").partition(":")
    with suppress(httpx.HTTPError, RetryError):
        answer = _ASK_AGAIN_WHILE_BUSY(
            httpx.request,
            method,
            api + path,
            json=body,
            auth=(user, password) if given else None,
            timeout=_PATIENCE,
            trust_env=not is_loopback(api),
        )
        return answer.raise_for_status()
    return None
