"""A dealer's stock, with what to do about each car."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile

from forecourt.display.tables import to_csv, to_xlsx
from forecourt.errors import ForecourtError
from forecourt.valuation.advice import HOLDING_COST, LONGEST_TARGET
from forecourt_app.web.rendering import market_of, page
from forecourt_app.web.uploads import LIMITS, embedded, read_upload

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
        read = read_upload(market, file)
        review = market.review(read, **terms)
    except ForecourtError as error:
        return _page(request, HTTPStatus.BAD_REQUEST, **terms, error=str(error))
    return _page(
        request,
        HTTPStatus.OK,
        **terms,
        review=review,
        report=read.report,
        csv=embedded(to_csv(review.table).encode()),
        workbook=embedded(to_xlsx(review.table, review.unused + review.notes)),
    )


def _page(request: Request, status: int, **values: Any) -> Response:
    limits = LIMITS | {"longest_target": LONGEST_TARGET}
    return page(request, "stock.html", status, **limits, usual_cost=HOLDING_COST, **values)
