"""A dealer's stock, with what to do about each car."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response, UploadFile
from starlette.datastructures import FormData

from forecourt.errors import ForecourtError
from forecourt.valuation.advice import HOLDING_COST, LONGEST_TARGET
from forecourt_app.web.downloads import Suffix, for_page, table_download
from forecourt_app.web.pasted import large_form
from forecourt_app.web.rendering import market_of, page
from forecourt_app.web.uploads import LIMITS, read_upload

router = APIRouter()


@router.get("/stock")
def form(request: Request) -> Response:
    market_of(request).row.require_champion()
    return _page(request, HTTPStatus.OK, days=None, holding_cost="")


@router.post("/stock")
def upload(
    request: Request,
    file: UploadFile,
    days: Annotated[int | None, Form()] = None,
    holding_cost: Annotated[str, Form()] = "",
) -> Response:
    market = market_of(request)
    market.row.require_champion()
    terms: dict[str, Any] = {"days": days, "holding_cost": holding_cost}
    try:
        with market.at_one_moment() as held:
            read = read_upload(held, file)
            review = held.review(read, **terms)
    except ForecourtError as error:
        return _page(request, HTTPStatus.BAD_REQUEST, **terms, error=str(error))
    return _page(
        request,
        HTTPStatus.OK,
        **terms,
        review=review,
        report=read.report,
        table=for_page(review),
    )


@router.post("/stock.{suffix}")
def download(request: Request, suffix: Suffix, form: Annotated[FormData, Depends(large_form)]) -> Response:
    return table_download(market_of(request), "stock", str(form.get("table", "")), suffix)


def _page(request: Request, status: int, **values: Any) -> Response:
    limits = LIMITS | {"longest_target": LONGEST_TARGET}
    return page(request, "stock.html", status, **limits, usual_cost=HOLDING_COST, **values)
