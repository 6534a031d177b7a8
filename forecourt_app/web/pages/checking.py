"""Checking a car: the form, its result, and the page of a stored listing."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import FormData

from forecourt.display.phrases import whole
from forecourt.errors import ForecourtError
from forecourt.history.record import on_offer
from forecourt.liquidity.hazard import GONE_COLUMNS
from forecourt.liquidity.ladder import ASSOCIATION
from forecourt.listings.car import Car
from forecourt.listings.features import Features
from forecourt.listings.record import COLUMNS, EXTRA, PANEL_STATES, PANELS, extra_columns
from forecourt.valuation.later_values import later_values_note
from forecourt_app.answers.adverts import as_typed
from forecourt_app.answers.choices import choices_in, trims_of
from forecourt_app.answers.market import Market
from forecourt_app.answers.operating import champion_of
from forecourt_app.answers.valuations import Valuation
from forecourt_app.answers.watches import find_watch
from forecourt_app.web import car_figures
from forecourt_app.web.guard import fetch_policy
from forecourt_app.web.pasted import kept_fields, large_form, pasted_document
from forecourt_app.web.rendering import car_fields, market_of, page, see

router = APIRouter()

# These describe the advert rather than the car, and are left out of the form. Given `url`, `/value` would
# answer for the stored advert and pass over what was typed.
_OF_THE_ADVERT = ("url", "currency", "posted")


@router.get("/")
def form(request: Request) -> Response:
    market = market_of(request, [*COLUMNS, *extra_columns(request.query_params), "other_panels"])
    if market.row.today:
        # Start on the Market page's figures in the background, so that they are ready when it is opened.
        request.app.state.overviews.of(market)
    return _form(request, market)


@router.get("/sell")
def sell(request: Request) -> Response:
    return _form(request, market_of(request))


@router.get("/value")
def value(request: Request, per_year: str = "") -> Response:
    market = market_of(request, accepts=None)
    market.row.require_champion()
    typed = {name: text for name, text in car_fields(request).items() if text.strip()}
    try:
        valuation = market.explain(typed, fetch_policy(request), per_year=per_year)
    except ForecourtError as error:
        return _form(request, market, HTTPStatus.BAD_REQUEST, str(error))
    if (advert := valuation.answer.advert) and list(typed) == ["url"]:
        return see(
            market, "/listing", per_year=per_year, **{name: advert[name] for name in ("site", "id", "key")}
        )
    return page(request, "valuation.html", **_valuation(market, valuation))


@router.post("/value")
def value_pasted(request: Request, form: Annotated[FormData, Depends(large_form)]) -> Response:
    """Read a pasted advert, and redirect to `/value` with its fields, so that the address can be shared."""
    market = market_of(request)
    try:
        return see(market, "/value", **pasted_document(form, lambda document: as_typed(document, market.row)))
    except ForecourtError as error:
        return _form(request, market, HTTPStatus.BAD_REQUEST, str(error), typed=kept_fields(form))


@router.get("/listing")
def listing(
    request: Request, id: str, site: str | None = None, key: str | None = None, per_year: str = ""
) -> Response:
    with market_of(request, ["id", "site", "key", "per_year"]).at_one_moment() as market:
        advert, history = market.listing(key or id, site)
        valuation = market.explain_listing(advert, per_year) if market.row.champion else None
        watch = find_watch(market, advert.number)
    return page(
        request,
        "listing.html",
        **_valuation(market, valuation) if valuation else {"car": advert.described()},
        advert=advert,
        history=history,
        history_chart=car_figures.price_history(market.row, history),
        on_offer=on_offer(Features([advert.columns]), market.row.require_today()).item(),
        watch=watch,
    )


def _form(
    request: Request, market: Market, status: int = HTTPStatus.OK, error: str | None = None, **values: Any
) -> Response:
    make, model = (request.query_params.get(name, "") for name in ("make", "model"))
    return page(
        request,
        "check.html",
        status,
        error=error,
        choices=choices_in(market),
        trims=trims_of(market, make, model) if model else [],
        champion=champion_of(market),
        panels=PANELS,
        panel_states=PANEL_STATES,
        **values,
    )


def _valuation(market: Market, valuation: Valuation) -> dict[str, Any]:
    answer = valuation.answer
    names = valuation.valuer.models.price.names if valuation.suggestions else {}
    return {
        "valuation": valuation,
        "answer": answer,
        "car": answer.car,
        "gauge": None if answer.doubt else car_figures.gauge(answer),
        "scatter": car_figures.price_and_mileage(market.row, valuation),
        "later_chart": car_figures.later_values(market.row, valuation),
        "later_note": later_values_note(answer.per_year, market.unit),
        "described": _described(answer.car),
        "meanings": {f"{make} {model}".strip(): (make, model) for make in names for model in names[make]},
        "horizons": GONE_COLUMNS,
        "association": ASSOCIATION,
    }


def _described(car: Car) -> dict[str, str]:
    """Return the form fields that describe this car, with every fact that bears on its price."""
    typed = {
        name: _as_typed(name, value)
        for name, value in car.stated.items()
        if name in COLUMNS or name.startswith(EXTRA)
    }
    # The form needs a model, which an advert may give only in its title.
    named = {"make": car["make"], "model": car["family"]}
    return {name: text for name, text in (named | typed).items() if text and name not in _OF_THE_ADVERT}


def _as_typed(name: str, value: object) -> str:
    if name == "heavy_damage":
        return "yes" if value else "no"
    return whole(value) if isinstance(value, float) else str(value)
