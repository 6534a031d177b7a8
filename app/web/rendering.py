"""From a request to its market, and from an answer or a problem to a page."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import jinja2
import pandas as pd
import sqlalchemy as sa
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from app.web import formats
from db.connection import reading, transaction
from db.markets import MarketRow, all_markets, get_market
from forecourt.display import phrases
from forecourt.sources.urls import absolute

API_PREFIX = "/api/"

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("app.web"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


@contextmanager
def visiting(request: Request, writes: bool = False) -> Iterator[tuple[sa.Connection, MarketRow]]:
    """The market named in the address or, on a page that names none, the first that has a model."""
    with transaction() if writes else reading() as connection:
        markets = request.state.markets = all_markets(connection)
        name = request.query_params.get("market") or None
        if name is None and markets and not writes and not request.scope["path"].startswith(API_PREFIX):
            name = max(markets, key=lambda market: market.champion is not None).name
        market = request.state.market = get_market(connection, name)
        yield connection, market


def address(market: MarketRow | None, path: str, /, **query: Any) -> str:
    given = {"market": market and market.name} | query
    stated = urlencode({name: value for name, value in given.items() if value not in (None, "")})
    return f"{path}?{stated}" if stated else path


def page(request: Request, template: str, status: int = HTTPStatus.OK, /, **values: Any) -> HTMLResponse:
    context = {
        "path": request.scope["path"],
        "typed": dict(request.query_params),
        "market": getattr(request.state, "market", None),
        "markets": getattr(request.state, "markets", []),
        "error": None,
    }
    return HTMLResponse(templates.get_template(template).render(context | values), status)


def see(market: MarketRow, path: str, **query: Any) -> Response:
    return RedirectResponse(address(market, path, **query), HTTPStatus.SEE_OTHER)


def problem(
    request: Request, sentence: str, status: int, headers: Mapping[str, str] | None = None
) -> Response:
    if request.scope["path"].startswith(API_PREFIX):
        return JSONResponse({"detail": sentence}, status, headers)
    response = page(request, "problem.html", status, error=sentence, code=status)
    response.headers.update(headers or {})
    return response


def download(content: str, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="text/csv", headers=headers)


def rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """For a template: unknown is None, whatever the column's type."""
    return [dict(zip(frame.columns, row, strict=True)) for row in frame.to_numpy(object, na_value=None)]


def fields(row: pd.Series) -> dict[str, Any]:
    return row.astype(object).where(row.notna(), None).to_dict()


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
    "with_code": formats.with_code,
    "panels_repaired": formats.panels_repaired,
    "chance": phrases.chance,
}
templates.globals |= {"to": _to, "MADE_UP": phrases.MADE_UP, "ASKING": phrases.ASKING}
