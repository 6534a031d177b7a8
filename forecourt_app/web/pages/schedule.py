"""The daily schedule: when searches are read, and where notices go."""

import datetime as dt
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Form, Path, Request, Response

from forecourt.errors import ForecourtError
from forecourt_app.answers import notices
from forecourt_app.answers.market import Market
from forecourt_app.answers.schedule import set_daily_time
from forecourt_app.web.pages.sources import listed_sources
from forecourt_app.web.rendering import market_of, page, see

router = APIRouter()


@router.get("/schedule")
def schedule(request: Request) -> Response:
    return _page(request, market_of(request))


@router.post("/schedule/time")
def set_time(request: Request, at: Annotated[dt.time, Form()]) -> Response:
    market = market_of(request)
    set_daily_time(at)
    return see(market, "/schedule")


@router.post("/schedule/targets")
def add_target(request: Request, address: Annotated[str, Form()] = "") -> Response:
    market = market_of(request)
    try:
        notices.add_target(address)
    except ForecourtError as error:
        return _page(request, market, HTTPStatus.BAD_REQUEST, error=str(error))
    return see(market, "/schedule")


@router.post("/schedule/targets/{number:int}/remove")
def remove_target(request: Request, number: Annotated[int, Path(lt=2**31)]) -> Response:
    market = market_of(request)
    notices.remove_target(number)
    return see(market, "/schedule")


@router.post("/schedule/test")
def send_test(request: Request) -> Response:
    return _page(request, market_of(request), tested=notices.send_test())


def _page(request: Request, market: Market, status: int = HTTPStatus.OK, **values: Any) -> Response:
    shown = listed_sources(market) | {"targets": notices.list_targets(), "tested": []} | values
    return page(request, "schedule.html", status, **shown)
