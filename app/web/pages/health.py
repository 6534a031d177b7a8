"""How the market's sources and models are doing, the retrain button and the calendar."""

import datetime as dt
import os
from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Form, Request, Response

from app.web import market_figures
from app.web.rendering import page, see, visiting
from db import events
from db.drift import list_measures
from db.models import list_versions
from db.reports import report_days
from db.searches import is_stale
from db.snapshots import last_snapshot_day, list_snapshots
from forecourt.drift.calendar import LONGEST_TEXT, Event
from forecourt.drift.measure import NEW_LISTINGS
from forecourt.listings.snapshot import Completeness
from forecourt.settings import Settings
from forecourt.sources.urls import absolute
from forecourt.system.lock_files import announced

router = APIRouter()

DAYS_SHOWN = 90


@router.get("/health")
def health(request: Request) -> Response:
    with visiting(request) as (connection, market):
        last_day = last_snapshot_day(connection, market)
        since = last_day - dt.timedelta(days=DAYS_SHOWN - 1) if last_day else dt.date.min
        snapshots, measures = (
            list_snapshots(connection, market, since),
            list_measures(connection, market, since),
        )
        latest = _latest(measures)
        is_decay = latest["feature"] == NEW_LISTINGS
        return page(
            request,
            "health.html",
            last_day=last_day,
            stale=is_stale(connection, market),
            snapshots=market_figures.snapshots(snapshots),
            faults=snapshots[snapshots["status"] != Completeness.COMPLETE][::-1],
            drift=market_figures.drift(measures),
            shifts=latest[~is_decay],
            decay=latest[is_decay],
            versions=list_versions(connection, market)[::-1],
            events=events.list_events(connection, market),
            longest_event=LONGEST_TEXT,
            drift_report=report_days(connection, market).get("drift"),
            prefect=_prefect_ui(),
            job=request.app.state.jobs.latest,
        )


@router.post("/retrain")
def retrain(request: Request) -> Response:
    with visiting(request, writes=True) as (_, market):
        request.app.state.jobs.start("retrain", market)
    return see(market, "/health")


@router.post("/events")
def add_event(
    request: Request,
    date: Annotated[dt.date, Form()],
    text: Annotated[str, Form()],
    yearly: Annotated[bool, Form()] = False,
) -> Response:
    with visiting(request, writes=True) as (connection, market):
        events.add_event(connection, market, Event(date, text.strip(), yearly))
    return see(market, "/health")


@router.post("/events/{number}/remove")
def remove_event(request: Request, number: int) -> Response:
    with visiting(request, writes=True) as (connection, market):
        events.remove_event(connection, market, number)
    return see(market, "/health")


def _latest(measures: pd.DataFrame) -> pd.DataFrame:
    last_day = measures[measures["date"] == measures["date"].max()]
    return last_day[last_day["version"] == last_day["version"].max()]


def _prefect_ui() -> str | None:
    """PREFECT_UI_URL serves where the API has a name that the browser cannot reach, as between containers."""
    api = os.environ.get("PREFECT_API_URL") or announced(Settings().prefect_address_file)
    return absolute(os.environ.get("PREFECT_UI_URL") or (api or "").rstrip("/").removesuffix("/api"))
