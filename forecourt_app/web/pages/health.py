"""How the market's sources and models are doing, the retrain button and the calendar."""

import datetime as dt
from concurrent.futures import wait
from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter, Form, Request, Response

from forecourt.display.tables import rows
from forecourt.drift.calendar import LONGEST_TEXT
from forecourt.drift.measure import NEW_LISTINGS
from forecourt.errors import ForecourtError
from forecourt.listings.snapshot import ROWS_ONLY, Completeness
from forecourt.system import clock
from forecourt_app.answers import operating
from forecourt_app.answers.additions import remove_crawled_day
from forecourt_app.answers.health import health_of, troubles_of
from forecourt_app.answers.market import Market
from forecourt_app.answers.schedule import prefect_ui
from forecourt_app.answers.training import training_of
from forecourt_app.web import market_figures
from forecourt_app.web.page_cache import from_cache
from forecourt_app.web.pages.market import WAIT_SECONDS
from forecourt_app.web.rendering import market_of, page, see

router = APIRouter()


@router.get("/health")
def health(request: Request) -> Response:
    market = market_of(request)
    stored = from_cache(request, lambda: _stored_figures(market))
    return page(
        request,
        "health.html",
        **stored,
        **_track_record(request, market, stored["has_forecasts"]),
        troubles=troubles_of(market),
        longest_event=LONGEST_TEXT,
        prefect=prefect_ui(),
        job=request.app.state.jobs.latest,
        training=training_of(market.row),
        held_since=operating.first_held_day(market),
        is_ahead=market.row.why_ahead_of(clock.today()) is not None,
    )


@router.post("/retrain")
def retrain(request: Request) -> Response:
    market = market_of(request)
    request.app.state.jobs.start("retrain", market.row)
    return see(market, "/health")


@router.post("/days/{day}/accept")
def accept(request: Request, day: dt.date) -> Response:
    market = market_of(request)
    operating.accept_day(market, day, accepted=True)
    return see(market, "/health")


@router.post("/days/{day}/remove")
def remove_day(request: Request, day: dt.date) -> Response:
    market = market_of(request)
    if day <= clock.today():
        raise ForecourtError("Only the crawls of a day that is yet to come can be removed here.")
    remove_crawled_day(market, day)
    return see(market, "/health")


@router.post("/events")
def add_event(
    request: Request,
    date: Annotated[dt.date, Form()],
    text: Annotated[str, Form()],
    yearly: Annotated[bool, Form()] = False,
) -> Response:
    market = market_of(request)
    operating.add_event(market, date, text, yearly)
    return see(market, "/health")


@router.post("/events/{number}/remove")
def remove_event(request: Request, number: int) -> Response:
    market = market_of(request)
    operating.remove_event(market, number)
    return see(market, "/health")


def _stored_figures(market: Market) -> dict[str, Any]:
    found = health_of(market)
    snapshots, latest = _without_superseded(found.snapshots), _latest(found.measures)
    is_fault = (snapshots["status"] != Completeness.COMPLETE) & (snapshots["cause"] != ROWS_ONLY)
    is_decay = latest["feature"] == NEW_LISTINGS
    return {
        "last_day": found.last_day,
        "snapshots": market_figures.snapshots(snapshots),
        "faults": rows(snapshots[is_fault])[::-1],
        "findings": found.findings,
        "drift": market_figures.drift(found.measures),
        "shifts": rows(latest[~is_decay]),
        "decay": rows(latest[is_decay]),
        "versions": found.versions[::-1],
        "events": rows(found.events),
        "drift_report": found.drift_report,
        "has_forecasts": found.has_forecasts,
    }


def _track_record(request: Request, market: Market, has_forecasts: bool) -> dict[str, Any]:
    if not has_forecasts:
        return {"record": None, "record_is_pending": False}
    wait([pending := request.app.state.overviews.of(market)], WAIT_SECONDS)
    if not pending.done() or not (table := pending.result().accuracy)["cars"].sum():
        return {"record": None, "record_is_pending": not pending.done()}
    record = {
        "cars": table["cars"].sum(),
        "since": table["week"][table["cars"] > 0].min(),
        "coverage": (table["coverage"] * table["cars"]).sum() / table["cars"].sum(),
        "errors": market_figures.errors(table),
        "range": market_figures.coverage(table),
        "odds": market_figures.odds(table),
        "cuts": market_figures.cuts(table),
    }
    return {"record": record, "record_is_pending": False}


def _without_superseded(snapshots: pd.DataFrame) -> pd.DataFrame:
    """Drop each incomplete snapshot whose source also gave a complete one on the same day."""
    is_complete = snapshots["status"] == Completeness.COMPLETE
    return snapshots[
        is_complete | ~is_complete.groupby([snapshots["date"], snapshots["origin"]]).transform("any")
    ]


def _latest(measures: pd.DataFrame) -> pd.DataFrame:
    last_day = measures[measures["date"] == measures["date"].max()]
    return last_day[last_day["version"] == last_day["version"].max()]
