"""The deals, and their export."""

import math
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.answers.choices import choices_in
from app.answers.deals import PAGE_SIZE, TOO_GOOD, find_deals
from app.answers.listing_table import listings_csv
from app.answers.valuation import caveats
from app.answers.watches import find_watch
from app.web.rendering import download, page, visiting
from db.deals import Kind, Order
from db.ratings import load_valuer
from forecourt.errors import ForecourtError
from forecourt.history.record import days_on_market
from forecourt.valuation.filters import CarFilter

router = APIRouter()


@router.get("/deals")
def deals(
    request: Request,
    suspicious: bool = False,
    sort: Order = "best",
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
) -> Response:
    with visiting(request) as (connection, market):
        market.require_champion()
        form = {"choices": choices_in(connection, market), "sort": sort, "suspicious": suspicious}
        try:
            wanted = CarFilter.read(request.query_params)
        except ForecourtError as error:
            return page(request, "deals.html", HTTPStatus.BAD_REQUEST, error=str(error), **form)
        kind: Kind = "suspicious" if suspicious else "sound"
        found = find_deals(connection, market, wanted, kind, sort, PAGE_SIZE, number)
        return page(
            request,
            "deals.html",
            **form,
            deals=found,
            cars=found.rows.assign(days_on_market=days_on_market(found.rows)),
            wanted={name: request.query_params[name] for name in wanted.stated()},
            number=number,
            pages=math.ceil(found.total(kind) / PAGE_SIZE),
            watch=find_watch(connection, market, wanted),
            caveats=caveats(load_valuer(connection, market)),
            too_good=TOO_GOOD,
        )


@router.get("/deals.csv")
def export(request: Request, sort: Order = "best") -> Response:
    with visiting(request) as (connection, market):
        found = find_deals(connection, market, CarFilter.read(request.query_params), order=sort)
    return download(listings_csv(found.rows), f"{'made-up-' * market.made_up}deals-{market.today}.csv")
