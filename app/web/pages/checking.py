"""Checking a car: the form, its result, and the page of a stored listing."""

from http import HTTPStatus
from typing import Any

import pandas as pd
import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from app.answers.adverts import car_at
from app.answers.choices import LISTED, choices_in, trims_of
from app.answers.deals import TOO_GOOD
from app.answers.listing import story_of
from app.answers.typed_car import REQUIRED, fields_among, typed_car
from app.answers.valuation import odds_caveats, price_caveats, value_car
from app.answers.watches import find_watch
from app.web import car_figures
from app.web.guard import reach_of
from app.web.rendering import fields, page, see, visiting
from db.lookups import read_listing
from db.markets import MarketRow
from db.models import read_champion
from forecourt.display.phrases import whole
from forecourt.errors import ForecourtError
from forecourt.history.record import in_stock
from forecourt.liquidity.hazard import GONE_COLUMNS
from forecourt.liquidity.ladder import ASSOCIATION
from forecourt.listings.record import PANEL_STATES, PANELS

router = APIRouter()


@router.get("/")
def form(request: Request) -> Response:
    with visiting(request) as (connection, market):
        if market.today:
            # After a new day, the Market page is then ready by the time that anyone opens it.
            request.app.state.overviews.of(connection, market)
        return _form(request, connection, market)


@router.get("/value")
def value(request: Request, url: str = "") -> Response:
    with visiting(request) as (connection, market):
        market.require_champion()
        try:
            if url.strip():
                car = car_at(connection, market, url, reach_of(request))
            else:
                car = typed_car(fields_among(request.query_params), market)
        except ForecourtError as error:
            return _form(request, connection, market, HTTPStatus.BAD_REQUEST, str(error))
        if "key" in car:
            return see(market, "/listing", site=car["site"].iloc[0], id=car["id"].iloc[0])
        return page(request, "valuation.html", **_valuation(connection, market, car))


@router.get("/listing")
def listing(request: Request, id: str, site: str | None = None) -> Response:
    with visiting(request) as (connection, market):
        car = read_listing(connection, market, id, site)
        story = story_of(connection, market, car)
        return page(
            request,
            "listing.html",
            **_valuation(connection, market, car) if market.champion else {"car": fields(car.iloc[0])},
            story=story,
            history_chart=car_figures.price_history(market, story),
            on_offer=bool(in_stock(car, market.require_today()).iloc[0]),
            watch=find_watch(connection, market, int(car.index[0])),
        )


def _form(
    request: Request,
    connection: sa.Connection,
    market: MarketRow,
    status: int = HTTPStatus.OK,
    error: str | None = None,
) -> Response:
    make, model = (request.query_params.get(name, "") for name in ("make", "model"))
    return page(
        request,
        "check.html",
        status,
        error=error,
        choices=choices_in(connection, market),
        trims=trims_of(connection, market, make, model) if model else [],
        champion=read_champion(connection, market),
        panels=PANELS,
        panel_states=PANEL_STATES,
    )


def _valuation(connection: sa.Connection, market: MarketRow, car: pd.DataFrame) -> dict[str, Any]:
    valuation = value_car(connection, market, car)
    names = valuation.valuer.models.price.names if valuation.suggestions else {}
    return {
        "valuation": valuation,
        "car": fields(valuation.car),
        "gauge": car_figures.gauge(valuation.car) if pd.isna(valuation.car["doubt"]) else None,
        "scatter": car_figures.price_and_mileage(market, valuation),
        "price_caveats": price_caveats(valuation.valuer),
        "odds_caveats": odds_caveats(valuation.valuer),
        "too_good": TOO_GOOD,
        "described": _described(valuation.car),
        "meanings": {f"{make} {model}": (make, model) for make in names for model in names[make]},
        "horizons": GONE_COLUMNS,
        "association": ASSOCIATION,
    }


def _described(car: pd.Series) -> dict[str, str]:
    """The car as the form would send it."""
    names = [*REQUIRED, "trim", "price", *LISTED, "engine_cc", "power_hp", "condition", *PANELS]
    stated = {name: car[name] for name in names if pd.notna(car[name])}
    typed = {name: value if isinstance(value, str) else whole(value) for name, value in stated.items()}
    if pd.notna(car["heavy_damage"]):
        typed["heavy_damage"] = "yes" if car["heavy_damage"] else "no"
    return typed
