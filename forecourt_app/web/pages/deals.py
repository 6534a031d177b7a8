"""The deals, and their export."""

import math
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from forecourt.errors import ForecourtError
from forecourt.history.advert import Advert
from forecourt.history.record import days_on_market, start_known
from forecourt.listings.arrays import known_values, texts
from forecourt.listings.features import Features
from forecourt.valuation.deals import Order, caution
from forecourt.valuation.filters import FILTERS, CarFilter
from forecourt.valuation.trade_in import COSTS
from forecourt_app.answers.choices import choices_in
from forecourt_app.answers.deals import Deals
from forecourt_app.answers.watches import find_watch
from forecourt_app.web.page_cache import from_cache
from forecourt_app.web.rendering import csv_download, market_of, page, typed_filters

router = APIRouter()

PAGE_SIZE = 24


@router.get("/deals")
def deals(
    request: Request,
    suspicious: bool = False,
    sort: Order = "best",
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
) -> Response:
    return from_cache(request, lambda: _deals(request, suspicious, sort, number))


def _deals(request: Request, suspicious: bool, sort: Order, number: int) -> Response:
    market = market_of(request, [*FILTERS, *COSTS, "suspicious", "sort", "page"])
    market.row.require_champion()
    typed, charges = typed_filters(request), _charges(request)
    form = {"choices": choices_in(market), "sort": sort, "suspicious": suspicious}
    try:
        wanted, costs = market.filter(typed), market.costs_if_given(*map(charges.get, COSTS))
    except ForecourtError as error:
        return page(request, "deals.html", HTTPStatus.BAD_REQUEST, error=str(error), **form)
    found = market.page_of_deals(wanted, suspicious, sort, PAGE_SIZE, number, costs)
    return page(
        request,
        "deals.html",
        **form,
        deals=found,
        cars=_cards(found, wanted),
        filters=typed,
        wanted=typed | charges,
        number=number,
        pages=math.ceil(found.total / PAGE_SIZE),
        watch=find_watch(market, wanted),
        caveats=market.caveats(),
    )


@router.get("/deals.csv")
def export(request: Request, suspicious: bool = False, sort: Order = "best") -> Response:
    """Download every deal of the open tab, and not only the page that is shown."""
    market = market_of(request, [*FILTERS, *COSTS, "suspicious", "sort"])
    table = market.deals(
        sort=sort, suspicious=suspicious, limit=None, **typed_filters(request), **_charges(request)
    )
    return csv_download(market, "deals", table)


def _charges(request: Request) -> dict[str, str]:
    return {name: text for name in COSTS if (text := request.query_params.get(name, "").strip())}


def _cards(found: Deals[list[Advert]], wanted: CarFilter) -> list[Advert]:
    """Add what a deal's card shows to each advert: days on the market, caution, distance and resale."""
    cars = Features([advert.columns for advert in found.rows])
    added = {
        "days_on_market": days_on_market(cars),
        "start_known": start_known(cars),
        "caution": caution(cars),
        "distance": wanted.distances_to(texts(cars, "location")),
    }
    if found.resale is not None:
        resale = found.resale.loc[[advert.number for advert in found.rows]]
        added |= {name: figures.to_numpy() for name, figures in resale.items()}
    return [
        Advert(advert.number, {**advert.columns, **more})
        for advert, more in zip(found.rows, known_values(added), strict=True)
    ]
