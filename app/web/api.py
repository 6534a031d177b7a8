"""The JSON API. It only reads."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from app.answers.adverts import car_at
from app.answers.choices import choices_in, trims_of
from app.answers.deals import find_deals
from app.answers.listing import story_of
from app.answers.listing_table import listing_table
from app.answers.typed_car import fields_among, typed_car
from app.answers.valuation import value_car
from app.answers.valuation_record import valuation_record
from app.web import schemas
from app.web.guard import reach_of
from app.web.rendering import page, visiting
from db.connection import reading
from db.filtering import page_of_listings
from db.listings import read_in_order
from db.lookups import read_listing
from db.markets import MarketRow, all_markets
from forecourt.display.tables import to_records
from forecourt.valuation.filters import CarFilter

router = APIRouter(prefix="/api", responses={"4XX": {"model": schemas.Problem}})


@router.get("", include_in_schema=False)
def reference(request: Request) -> Response:
    return page(request, "api.html", schema=request.app.openapi())


@router.get("/markets", response_model=list[schemas.Dated])
def markets() -> Response:
    """Every market, with its currency, its distance unit and its date."""
    with reading() as connection:
        return JSONResponse([_dated(market) for market in all_markets(connection)])


@router.get("/value", response_model=schemas.Valuation)
def value(request: Request, _: Annotated[schemas.CarQuery, Query()]) -> Response:
    """Value an advert by `url`, or a car by `make`, `model`, `year`, `mileage` and perhaps `price`."""
    with visiting(request) as (connection, market):
        market.require_champion()
        if not (url := request.query_params.get("url")):
            car = typed_car(fields_among(request.query_params), market)
        else:
            car = car_at(connection, market, url, reach_of(request))
        return JSONResponse(valuation_record(market, value_car(connection, market, car)) | _dated(market))


@router.get("/listings", response_model=schemas.Listings)
def listings(request: Request, query: Annotated[schemas.ListingsQuery, Query()]) -> Response:
    """A page of the stored listings that match. Live ones have their ratings."""
    with visiting(request) as (connection, market):
        market.require_today()
        wanted, skip = CarFilter.read(request.query_params), (query.page - 1) * query.limit
        rows, total = page_of_listings(connection, market, wanted, query.status, skip, query.limit)
    return JSONResponse(_dated(market) | {"total": total, "listings": to_records(listing_table(rows))})


@router.get("/listings/{id:path}", response_model=schemas.History)
def history(request: Request, id: str, market: str | None = None, site: str | None = None) -> Response:
    """One listing with its history: each price asked, and every advert for the same car."""
    with visiting(request) as (connection, chosen):
        listing = read_listing(connection, chosen, id, site)
        story = story_of(connection, chosen, listing)
        adverts = to_records(listing_table(read_in_order(connection, chosen, story.adverts.index.tolist())))
    told = {
        "listing": adverts[story.adverts.index.get_loc(listing.index[0])],
        "days_on_market": story.days_on_market,
        "start_known": story.start_known,
        "adverts": adverts,
        "prices": to_records(story.prices[["id", "date", "price"]]),
    }
    return JSONResponse(_dated(chosen) | told)


@router.get("/deals", response_model=schemas.Listings)
def deals(request: Request, query: Annotated[schemas.DealsQuery, Query()]) -> Response:
    """A page of the live listings that ask less than their fair price. Suspiciously low ones come last."""
    with visiting(request) as (connection, market):
        wanted = CarFilter.read(request.query_params)
        found = find_deals(connection, market, wanted, query.kind, query.sort, query.limit, query.page)
    rows = to_records(listing_table(found.rows))
    return JSONResponse(_dated(market) | {"total": found.total(query.kind), "listings": rows})


@router.get("/names")
def names(request: Request, market: str | None = None, make: str = "", model: str = "") -> schemas.Names:
    """The makes on offer, the models of `make`, and the trims of `model`."""
    with visiting(request) as (connection, chosen):
        choices = choices_in(connection, chosen)
        trims = trims_of(connection, chosen, make, model) if model else []
    return schemas.Names(makes=choices.makes, models=choices.models(make), trims=trims)


def _dated(market: MarketRow) -> dict[str, Any]:
    named = {"market": market.name, "currency": market.currency, "unit": market.unit}
    return named | {"as_of": market.today and market.today.isoformat(), "made_up": market.made_up}
