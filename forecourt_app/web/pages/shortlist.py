"""A buyer's few cars, side by side."""

from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response

from forecourt.errors import ForecourtError
from forecourt_app.answers.shortlist import EXAMPLE, LONGEST_SHORTLIST
from forecourt_app.web.guard import fetch_policy
from forecourt_app.web.rendering import market_of, page

router = APIRouter()


@router.get("/shortlist")
def shortlist(request: Request, cars: str = "", per_year: str = "") -> Response:
    market = market_of(request, ["cars", "per_year"])
    market.row.require_champion()
    shown: dict[str, Any] = {"example": EXAMPLE, "longest": LONGEST_SHORTLIST}
    if entries := [line for line in cars.splitlines() if line.strip()]:
        try:
            shown["found"] = market.compare(entries, fetch_policy(request), per_year=per_year)
        except ForecourtError as error:
            return page(request, "shortlist.html", HTTPStatus.BAD_REQUEST, error=str(error), **shown)
    return page(request, "shortlist.html", **shown)
