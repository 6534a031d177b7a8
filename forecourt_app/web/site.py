"""The whole site."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from forecourt.errors import DatabaseUnavailable, ForecourtError, NoModelYet, UnknownListing, UnknownMarket
from forecourt.settings import Settings
from forecourt_app.answers.choices import choices_in
from forecourt_app.answers.home import all_markets
from forecourt_app.answers.market import Market
from forecourt_app.answers.overview import Overviews
from forecourt_app.answers.training import unfinished_work
from forecourt_app.web import api
from forecourt_app.web.guard import HEALTH_PATH, Guard
from forecourt_app.web.held_drafts import HeldDrafts, UnknownDraft
from forecourt_app.web.jobs import Jobs
from forecourt_app.web.pages import (
    adding,
    changes,
    checking,
    choosing,
    deals,
    health,
    market,
    schedule,
    shortlist,
    sources,
    stock,
    trade_in,
    watches,
)
from forecourt_app.web.rendering import API_PREFIX, problem
from forecourt_app.web.turns import InTurn

_STATUSES = {
    UnknownMarket: HTTPStatus.NOT_FOUND,
    UnknownListing: HTTPStatus.NOT_FOUND,
    UnknownDraft: HTTPStatus.NOT_FOUND,
    NoModelYet: HTTPStatus.CONFLICT,
    DatabaseUnavailable: HTTPStatus.SERVICE_UNAVAILABLE,
}


def create_site() -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another host.
    site = FastAPI(
        title="Forecourt",
        summary="Valuations, listings and their history. All prices are asking prices.",
        version=version("forecourt"),
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
    )
    site.state.jobs, site.state.overviews = Jobs(), Overviews()
    site.state.drafts, site.state.sheets = HeldDrafts(), HeldDrafts()
    password = Settings().web_password
    site.add_middleware(InTurn)
    site.add_middleware(Guard, password=password.get_secret_value() if password else None)
    for pages in (
        checking,
        choosing,
        shortlist,
        deals,
        watches,
        stock,
        trade_in,
        changes,
        market,
        health,
        adding,
        sources,
        schedule,
    ):
        site.include_router(pages.router, include_in_schema=False)
    site.include_router(api.router)
    site.mount("/static", StaticFiles(packages=[("forecourt_app.web", "static")]))
    site.get(HEALTH_PATH, include_in_schema=False)(_is_up)
    for kind in (ForecourtError, RequestValidationError, HTTPException, Exception):
        site.add_exception_handler(kind, _explain)
    return site


@asynccontextmanager
async def _lifespan(site: FastAPI) -> AsyncIterator[None]:
    warming = threading.Thread(target=_warm_up, args=[site.state.jobs, site.state.overviews], daemon=True)
    warming.start()
    yield
    warming.join()
    site.state.jobs.close()
    site.state.overviews.close()


def resume_work(jobs: Jobs) -> None:
    """Take up the crawls and retrains that the last stop broke off."""
    to_crawl, to_train = unfinished_work()
    for row in to_crawl:
        jobs.queue("crawl", row)
    for row in to_train:
        jobs.queue("retrain", row)


def _warm_up(jobs: Jobs, overviews: Overviews) -> None:
    """Resume unfinished jobs and load the models, so that the first visitor does not wait.

    Errors are ignored here, because the page that needs the same thing will report them.
    """
    with suppress(ForecourtError):
        resume_work(jobs)
        markets = [Market(row) for row in all_markets() if row.today and row.champion]
        for each in markets:
            # This loads the models.
            each.caveats()
            choices_in(each)
        for each in markets:
            overviews.of(each)


async def _is_up() -> Response:
    return PlainTextResponse("ok")


def _explain(request: Request, error: Exception) -> Response:
    is_page = request.method == "GET" and not request.scope["path"].startswith(API_PREFIX)
    if isinstance(error, UnknownMarket) and is_page and not request.state.markets:
        return adding.add_page(request, None)
    if isinstance(error, ForecourtError):
        return problem(request, str(error), _STATUSES.get(type(error), HTTPStatus.BAD_REQUEST))
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        sentence = f"Check the value of `{fault['loc'][-1]}`. {fault['msg']}."
        return problem(request, sentence, HTTPStatus.UNPROCESSABLE_ENTITY)
    if isinstance(error, HTTPException):
        sentence = "There is no such page." if error.status_code == HTTPStatus.NOT_FOUND else error.detail
        return problem(request, sentence, error.status_code, error.headers)
    return problem(request, "Forecourt failed: its log has the details.", HTTPStatus.INTERNAL_SERVER_ERROR)
