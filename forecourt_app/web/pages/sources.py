"""A market's searches and imports: listing and removing them, and the cars that each has given."""

import math
from http import HTTPStatus
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from forecourt.drift.triggers import FEWEST_CARS
from forecourt.errors import ForecourtError
from forecourt.valuation.filters import FILTERS, CarFilter
from forecourt_app.answers import operating
from forecourt_app.answers.additions import cars_given, remove_import, remove_search
from forecourt_app.answers.choices import choices_in
from forecourt_app.answers.market import Market
from forecourt_app.answers.schedule import daily_schedule
from forecourt_app.answers.training import training_of
from forecourt_app.web.rendering import market_of, page, see, typed_filters

router = APIRouter()

PAGE_SIZE = 50
IMPORTS_SHOWN = 50
REFRESH_SECONDS = 1

Kind = Literal["searches", "imports"]


def listed_sources(market: Market | None) -> dict[str, Any]:
    if market is None:
        return {}
    return {
        "searches": operating.list_searches(market),
        "imports": operating.list_imports(market)[::-1],
        "imports_shown": IMPORTS_SHOWN,
        "schedule": daily_schedule(),
        "shortfalls": operating.shortfalls(market),
    }


@router.get("/cars")
def cars(
    request: Request,
    search: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
    imported: Annotated[int | None, Query(alias="import", ge=1, lt=2**31)] = None,
    number: Annotated[int, Query(alias="page", ge=1, lt=2**31)] = 1,
) -> Response:
    market = market_of(request, [*FILTERS, "search", "import", "page"])
    typed, error = typed_filters(request), None
    try:
        wanted = market.filter(typed)
    except ForecourtError as refusal:
        wanted, error = CarFilter(), str(refusal)
    # The job is read before the cars. If it ends in between, the page still reloads and shows its result.
    job = request.app.state.jobs.of(market.name)
    training = training_of(market.row)
    is_own = job is not None and job.state in ("waiting", "running")
    is_busy = is_own or (training is not None and training.is_running)
    urls = operating.list_searches(market).set_index("number")["url"]
    shortfalls = [
        (number, urls[number], cause)
        for number, cause in operating.shortfalls(market).items()
        if not imported and search in (None, number)
    ]
    found, total, rated = cars_given(market, search, imported, wanted, (number - 1) * PAGE_SIZE, PAGE_SIZE)
    response = page(
        request,
        "cars.html",
        HTTPStatus.BAD_REQUEST if error else HTTPStatus.OK,
        error=error,
        choices=None if search or imported else choices_in(market),
        wanted=typed,
        cars=found,
        total=total,
        rated=rated,
        number=number,
        pages=math.ceil(total / PAGE_SIZE),
        origin={"search": search, "import": imported},
        job=job if job and job.state != "done" else None,
        is_busy=is_busy,
        is_own=is_own,
        fewest_cars=FEWEST_CARS,
        training=training,
        shortfalls=shortfalls,
        champion=operating.champion_of(market),
    )
    if is_busy:
        response.headers["Refresh"] = str(REFRESH_SECONDS)
    return response


@router.get("/sources/{kind}/{number:int}/remove")
def confirm(request: Request, kind: Kind, number: int) -> Response:
    market = market_of(request)
    listed = listed_sources(market)[kind]
    if (found := listed[listed["number"] == number]).empty:
        raise ForecourtError("It has been removed already.")
    return page(request, "remove.html", HTTPStatus.OK, kind=kind, found=found)


@router.post("/sources/{kind}/{number:int}/remove")
def remove(request: Request, kind: Kind, number: int) -> Response:
    market = market_of(request)
    removed = remove_search(market, str(number)) if kind == "searches" else remove_import(market, number)
    # A model that learnt from the removed cars gives no verdicts until it is retrained.
    if removed and market.row.champion and market.row.today:
        request.app.state.jobs.queue("retrain", market.row)
    return see(market, "/add")


@router.post("/sources/searches/{number:int}/stop")
def stop(request: Request, number: int) -> Response:
    market = market_of(request)
    operating.stop_following(market, str(number))
    return see(market, "/schedule")


@router.post("/sources/searches/{number:int}/resume")
def resume(request: Request, number: int) -> Response:
    market = market_of(request)
    operating.resume_following(market, number)
    return see(market, "/schedule")


@router.post("/sources/searches/{number:int}/read")
def read_now(request: Request, number: int) -> Response:
    """Crawl one search now. If it was paused, this also resumes it."""
    market = market_of(request)
    operating.resume_following(market, number)
    request.app.state.jobs.queue("crawl", market.row, number)
    return see(market, "/cars", search=number)


@router.post("/cars/train")
def train(request: Request) -> Response:
    market = market_of(request)
    request.app.state.jobs.start("retrain", market.row)
    return see(market, "/cars")


@router.post("/sources/market/remove")
def remove_empty_market(request: Request) -> Response:
    operating.remove_if_empty(market_of(request))
    return see(None, "/add")
