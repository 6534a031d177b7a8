"""What a dealer can pay for a car."""

from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response

from forecourt.errors import ForecourtError
from forecourt.valuation.trade_in import COSTS, MARGIN
from forecourt_app.answers.choices import choices_in, trims_of
from forecourt_app.answers.market import Market
from forecourt_app.web.rendering import market_of, page, parameters

router = APIRouter()


@router.get("/trade-in")
def trade_in(request: Request) -> Response:
    with market_of(request, accepts=None).at_one_moment() as market:
        return _trade_in(request, market)


def _trade_in(request: Request, market: Market) -> Response:
    market.row.require_champion()
    car = {name: text for name, text in parameters(request, but=COSTS).items() if text.strip()}
    trims = trims_of(market, car.get("make", ""), car["model"]) if "model" in car else []
    shown: dict[str, Any] = {"choices": choices_in(market), "trims": trims, "usual_margin": MARGIN}
    if car:
        try:
            costs = market.costs(*map(request.query_params.get, COSTS))
            shown["found"], shown["comparables"], shown["suggestions"] = market.appraise_typed(car, costs)
        except ForecourtError as error:
            return page(request, "trade_in.html", HTTPStatus.BAD_REQUEST, error=str(error), **shown)
    return page(request, "trade_in.html", described=car, **shown)
