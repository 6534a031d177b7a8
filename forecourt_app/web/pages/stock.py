"""A dealer's stock, with what to do about each car: an uploaded list, or the one that is kept."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from starlette.datastructures import FormData, UploadFile

from forecourt.errors import ForecourtError
from forecourt.valuation.advice import HOLDING_COST, LONGEST_TARGET
from forecourt.valuation.advice_record import NO_EXPERIMENT
from forecourt.valuation.sheet_checks import lacking_columns
from forecourt_app.answers import kept_cars
from forecourt_app.answers.market import Market
from forecourt_app.web.downloads import Suffix, as_hidden_field, table_download
from forecourt_app.web.pasted import large_form
from forecourt_app.web.rendering import COLUMN_PREFIX, market_of, page, see
from forecourt_app.web.uploads import LIMITS, held, hold

router = APIRouter()

OUTCOMES_SHOWN = 20
Sent = Annotated[FormData, Depends(large_form)]


@router.get("/stock")
def kept_stock(request: Request) -> Response:
    return _kept(request, market_of(request), HTTPStatus.OK)


@router.post("/stock")
def upload(request: Request, form: Sent, days: Annotated[int | None, Form()] = None) -> Response:
    """Review a new stock list, or one uploaded earlier whose columns are corrected or that is to be kept."""
    market = market_of(request)
    market.row.require_champion()
    file, token = form.get("file"), str(form.get("list", ""))
    if isinstance(file, UploadFile):
        token = hold(request, file)
    elif not token:
        raise ForecourtError("Choose a stock list to upload.")
    sheet, holding_cost, read = held(request, token), str(form.get("holding_cost", "")), None
    chosen = {
        name.removeprefix(COLUMN_PREFIX): str(field)
        for name, field in form.items()
        if name.startswith(COLUMN_PREFIX) and field
    }
    shown: dict[str, Any] = {
        "token": token,
        "days": days,
        "holding_cost": holding_cost,
        "prefix": COLUMN_PREFIX,
    }
    try:
        read = sheet.read(market, chosen)
        is_kept = form.get("do") == "keep"
        found = market.review(read, days, holding_cost or None, keep=is_kept)
    except ForecourtError as error:
        columns = sheet.columns(market, read)
        return _page(request, market, HTTPStatus.BAD_REQUEST, **shown, columns=columns, error=str(error))
    if is_kept:
        request.app.state.sheets.drop(token)
        return _kept(request, market, HTTPStatus.OK, news=found.update)
    shown |= {
        "columns": sheet.columns(market, read),
        "report": read.report,
        "lacking": lacking_columns(read.report),
    }
    return _page(
        request, market, HTTPStatus.OK, **shown, review=found.sheet, table=as_hidden_field(found.sheet)
    )


@router.post("/stock.{suffix}")
def download(request: Request, suffix: Suffix, form: Sent) -> Response:
    return table_download(market_of(request), "stock", str(form.get("table", "")), suffix)


@router.post("/stock/cars")
def add_car(request: Request, form: Sent) -> Response:
    typed = {name: str(text) for name, text in form.items()}
    return _changing(request, lambda market: kept_cars.add_car(market, typed), typed=typed, is_adding=True)


@router.post("/stock/cars/{number:int}")
def change_car(
    request: Request, number: int, price: Annotated[str, Form()] = "", do: Annotated[str, Form()] = ""
) -> Response:
    return _changing(
        request, lambda market: kept_cars.change_car(market, number, price, is_sold=do == "sold")
    )


@router.post("/stock/terms")
def set_terms(
    request: Request, days: Annotated[int | None, Form()] = None, holding_cost: Annotated[str, Form()] = ""
) -> Response:
    return _changing(request, lambda market: market.review(None, days, holding_cost, keep=True))


@router.post("/stock/forget")
def forget(request: Request) -> Response:
    return _changing(request, Market.forget_stock)


def _changing(request: Request, change: Callable[[Market], object], **if_refused: Any) -> Response:
    """Change the kept stock and return to its page, which shows the reason if the change is refused."""
    market = market_of(request)
    try:
        change(market)
    except ForecourtError as error:
        return _kept(request, market, HTTPStatus.BAD_REQUEST, error=str(error), **if_refused)
    return see(market, "/stock")


def _kept(request: Request, market: Market, status: int, **values: Any) -> Response:
    market.row.require_champion()
    dealer = kept_cars.dealer_of(market)
    values |= {"days": dealer.days, "holding_cost": dealer.holding_cost or ""}
    if kept_cars.is_kept(market):
        found = market.review(None, None, None)
        advice = market.advice()
        values |= {
            "review": found.sheet,
            "table": as_hidden_field(found.sheet),
            "undercuts": {each.line.row: each.rival for each in found.undercuts},
            "left_today": kept_cars.left_today(market),
            "advice": advice,
            "outcomes": advice[advice["followed"].notna()][::-1].head(OUTCOMES_SHOWN),
            "no_experiment": NO_EXPERIMENT,
        }
    return _page(request, market, status, **values)


def _page(request: Request, market: Market, status: int, **values: Any) -> Response:
    limits = LIMITS | {"longest_target": LONGEST_TARGET}
    is_kept = kept_cars.is_kept(market)
    return page(request, "stock.html", status, **limits, usual_cost=HOLDING_COST, is_kept=is_kept, **values)
