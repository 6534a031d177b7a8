"""The JSON API. It only reads."""

from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from forecourt.display.tables import to_cell, to_records
from forecourt.errors import refuse_unknown
from forecourt.markets import MarketRow
from forecourt.valuation.filters import FILTERS
from forecourt_app.answers.choices import choices_in, trims_of
from forecourt_app.answers.home import all_markets
from forecourt_app.answers.listing_table import listing_table
from forecourt_app.web import schemas
from forecourt_app.web.guard import fetch_policy
from forecourt_app.web.rendering import car_fields, market_of, page

router = APIRouter(prefix="/api", responses={"4XX": {"model": schemas.Problem}})


@router.get("", include_in_schema=False)
def reference(request: Request) -> Response:
    return page(request, "api.html", schema=request.app.openapi())


@router.get("/markets", response_model=list[schemas.Dated])
def markets(request: Request) -> Response:
    """Every market, with its currency, its distance unit and its date."""
    refuse_unknown(request.query_params, [], "parameter")
    return JSONResponse([_dated(market) for market in all_markets()])


@router.get("/value", response_model=schemas.Valuation)
def value(request: Request, query: Annotated[schemas.CarQuery, Query()]) -> Response:
    """Value an advert by `url`, or a car by `make`, `model`, `year`, `mileage` and perhaps `price`."""
    market = market_of(request, accepts=None)
    valuation = market.explain(car_fields(request), fetch_policy(request), per_year=query.per_year)
    return JSONResponse(valuation.record(market.row) | _dated(market.row))


@router.get("/choose", response_model=schemas.Choice)
def choose(request: Request, query: Annotated[schemas.ChoiceQuery, Query()]) -> Response:
    """What a `budget` buys of each model, with each model's best adverts."""
    market = market_of(request, type(query).model_fields)
    found = market.find_choice(
        query.budget, query.model_dump(include={*FILTERS}), query.per_year, query.limit
    )
    table = found.table
    adverts = list(zip(found.adverts["model_key"], to_records(listing_table(found.adverts)), strict=True))
    models = [
        model | {"adverts": [advert for of_model, advert in adverts if of_model == key]}
        for key, model in zip(found.models.index, to_records(table), strict=True)
    ]
    return JSONResponse(
        _dated(market.row) | {"total": found.total, "models": models, "notes": table.attrs["notes"]}
    )


@router.get("/listings", response_model=schemas.Listings)
def listings(request: Request, query: Annotated[schemas.ListingsQuery, Query()]) -> Response:
    """A page of the stored listings that match. Live ones have their ratings."""
    market = market_of(request, type(query).model_fields)
    market.row.require_today()
    wanted = market.filter(query.model_dump(include={*FILTERS}))
    return _listings(market.row, *market.page_of_listings(wanted, query.status, query.limit, query.page))


@router.get("/listings/{id:path}", response_model=schemas.History)
def history(request: Request, id: str, market: str | None = None, site: str | None = None) -> Response:
    """One listing with its history: each price asked, and every advert for the same car."""
    chosen = market_of(request, ["site"])
    advert, history = chosen.listing(id, site)
    adverts = to_records(chosen.rated(history.adverts))
    ids = {each.number: each["id"] for each in history.adverts}
    details = {
        "listing": next(row for row in adverts if row["key"] == advert["key"]),
        "days_on_market": history.days_on_market,
        "start_known": history.start_known,
        "adverts": adverts,
        "prices": [
            {"id": ids[step.listing], "date": to_cell(step.date), "price": to_cell(step.price)}
            for step in history.prices
        ],
    }
    return JSONResponse(_dated(chosen.row) | details)


@router.get("/deals", response_model=schemas.Listings)
def deals(request: Request, query: Annotated[schemas.DealsQuery, Query()]) -> Response:
    """A page of the live listings that are rated good or great. Suspiciously low ones come last."""
    market = market_of(request, type(query).model_fields)
    wanted = market.filter(query.model_dump(include={*FILTERS}))
    suspicious = None if query.kind == "all" else query.kind == "suspicious"
    costs = market.costs_if_given(query.margin, query.preparation, query.holding_cost)
    found = market.find_deals(wanted, suspicious, query.sort, query.limit, query.page, costs)
    return _listings(market.row, found.rows, found.total, found.notes)


@router.get("/names")
def names(request: Request, market: str | None = None, make: str = "", model: str = "") -> schemas.Names:
    """The makes on offer, the models of `make`, and the trims of `model`."""
    chosen = market_of(request, ["make", "model"])
    choices, trims = choices_in(chosen), trims_of(chosen, make, model) if model else []
    return schemas.Names(makes=choices.makes, models=choices.models(make), trims=trims)


def _listings(market: MarketRow, rows: pd.DataFrame, total: int, notes: list[str]) -> Response:
    found = {"total": total, "listings": to_records(listing_table(rows)), "notes": notes}
    return JSONResponse(_dated(market) | found)


def _dated(market: MarketRow) -> dict[str, Any]:
    named = {"market": market.name, "currency": market.currency, "unit": market.unit}
    return named | {"as_of": market.today and market.today.isoformat(), "made_up": market.made_up}
