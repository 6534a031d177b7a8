"""From a request to its market, and from an answer or a problem to a page."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import jinja2
import pandas as pd
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from forecourt.display import phrases
from forecourt.display.tables import rows, to_csv
from forecourt.errors import ForecourtError, UnknownMarket, refuse_unknown
from forecourt.listings.record import PANELS
from forecourt.markets import MarketRow, pick_market
from forecourt.pricing.rating import Rating
from forecourt.sources.urls import TRACKING, absolute
from forecourt.valuation import selling_plan
from forecourt.valuation.area import USUAL_REACH
from forecourt.valuation.deals import TOO_GOOD
from forecourt.valuation.filters import FILTERS
from forecourt.valuation.later_values import NO_OLDER_CARS
from forecourt.valuation.offers import NO_SALE_PRICES
from forecourt_app.answers.home import all_markets
from forecourt_app.answers.market import Market
from forecourt_app.web import formats

API_PREFIX = "/api/"
# The form field that corrects the column "Preis" is named "column:Preis".
COLUMN_PREFIX = "column:"
# The pages, grouped by what someone has come to do.
SECTIONS = {
    "Buy": {
        "/": "Check",
        "/choose": "Choose",
        "/deals": "Deals",
        "/cars": "All cars",
        "/shortlist": "Shortlist",
        "/watches": "Watches",
    },
    "Sell": {"/sell": "Your car", "/stock": "Stock", "/trade-in": "Trade-in", "/changes": "Changes"},
    "Market": {"/market": "Market"},
    "Manage": {"/add": "Add cars", "/schedule": "Schedule", "/health": "Health"},
}
_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("forecourt_app.web"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def market_of(request: Request, accepts: Iterable[str] | None = ()) -> Market:
    """Return the market that the address names. A page that names none gets the first that has a model.

    Any parameter other than `market` and those in `accepts` is refused. Pass None if the caller checks the
    parameters itself.
    """
    markets = request.state.markets = all_markets()
    name = request.query_params.get("market") or None
    if name is None and markets and request.method == "GET" and not _is_api(request):
        name = max(markets, key=lambda market: market.champion is not None).name
    market = request.state.market = Market(pick_market(markets, name))
    given = parameters(request)
    if accepts is not None:
        refuse_unknown(given, [*accepts, "market"], "parameter")
    return market


def any_market_of(request: Request) -> Market | None:
    """Return the request's market, or None if there is none to choose, as in an empty home."""
    try:
        return market_of(request)
    except UnknownMarket:
        if request.state.markets and request.query_params.get("market"):
            raise
        return None


def parameters(request: Request, but: Sequence[str] = ()) -> dict[str, str]:
    """Return the query's parameters, except `market`, those in `but` and, on a page, tracking parameters."""
    given: dict[str, str] = {}
    for name, text in request.query_params.multi_items():
        if given.setdefault(name, text) != text:
            raise ForecourtError(f"The parameter {name[:40]!r} has two values: give it once.")
    tracking = [] if _is_api(request) else [name for name in given if re.fullmatch(TRACKING, name)]
    return {name: text for name, text in given.items() if name not in ("market", *but, *tracking)}


def typed_filters(request: Request) -> dict[str, str]:
    return {name: text for name, text in parameters(request).items() if name in FILTERS and text.strip()}


def car_fields(request: Request) -> dict[str, str]:
    """Return the car's fields from the query. A body panel that is not named takes `other_panels`."""
    typed = parameters(request, but=["other_panels", "per_year"])
    others = request.query_params.get("other_panels", "")
    return typed | {panel: typed.get(panel) or others for panel in PANELS}


def _is_api(request: Request) -> bool:
    return request.scope["path"].startswith(API_PREFIX)


def address(market: Market | MarketRow | None, path: str, /, **query: Any) -> str:
    given = {"market": market and market.name} | query
    stated = urlencode({name: value for name, value in given.items() if value not in (None, "")})
    return f"{path}?{stated}" if stated else path


def page(request: Request, template: str, status: int = HTTPStatus.OK, /, **values: Any) -> HTMLResponse:
    market = getattr(request.state, "market", None)
    context = {
        "path": request.scope["path"],
        "typed": dict(request.query_params),
        "market": market and market.row,
        "markets": getattr(request.state, "markets", []),
        "error": None,
    }
    return HTMLResponse(templates.get_template(template).render(context | values), status)


def csv_download(market: Market, what: str, table: pd.DataFrame) -> Response:
    return download(market, what, "csv", to_csv(table))


def download(market: Market, what: str, suffix: str, content: str | bytes) -> Response:
    if isinstance(content, str):
        # Without a byte-order mark, Excel reads a CSV file in the machine's code page, and garbles Škoda.
        content = content.encode("utf-8-sig")
    name = f"{'made-up-' if market.row.made_up else ''}{what}-{market.row.today}.{suffix}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=_MEDIA_TYPES[suffix], headers=headers)


def see(market: Market | None, path: str, **query: Any) -> Response:
    """Redirect to a page of the market, with 303 See Other."""
    return RedirectResponse(address(market, path, **query), HTTPStatus.SEE_OTHER)


def problem(
    request: Request, sentence: str, status: int, headers: Mapping[str, str] | None = None
) -> Response:
    if _is_api(request):
        return JSONResponse({"detail": sentence}, status, headers)
    response = page(request, "problem.html", status, error=sentence, code=status)
    response.headers.update(headers or {})
    return response


@jinja2.pass_context
def _money(context: jinja2.runtime.Context, amount: float | None, signed: bool = False) -> str:
    return phrases.money(amount, context["market"].currency, signed)


@jinja2.pass_context
def _distance(context: jinja2.runtime.Context, mileage: float | None) -> str:
    return phrases.distance(mileage, context["market"].unit)


@jinja2.pass_context
def _to(context: jinja2.runtime.Context, path: str, /, **query: Any) -> str:
    return address(context["market"], path, **query)


templates.filters |= {
    "money": _money,
    "distance": _distance,
    "percent": phrases.percent,
    "whole": phrases.whole,
    "car_name": phrases.car_name,
    "counted": phrases.count,
    "age_if_old": phrases.age_if_old,
    "web_address": absolute,
    "rows": rows,
    "day": formats.day,
    "figure": formats.figure,
    "words": formats.words,
    "message": formats.message,
    "panels_repaired": formats.panels_repaired,
    "chance": phrases.chance,
}
templates.tests["contains"] = operator.contains
templates.globals |= {"to": _to, "MADE_UP": phrases.MADE_UP, "ASKING": phrases.ASKING}
templates.globals |= {
    "money_in": phrases.money,
    "distance_in": phrases.distance,
    "TOO_GOOD": TOO_GOOD,
    "NO_SALE_PRICES": NO_SALE_PRICES,
    "NO_OLDER_CARS": NO_OLDER_CARS,
    "USUAL_REACH": USUAL_REACH,
    "PACES": selling_plan.PACES,
    "plan_in_words": selling_plan.in_words,
    "RATINGS": tuple(Rating),
    "SECTIONS": SECTIONS,
}
