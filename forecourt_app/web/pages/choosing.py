"""What a budget buys."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from forecourt.display.tables import rows
from forecourt.errors import ForecourtError
from forecourt.valuation.filters import FILTERS
from forecourt_app.answers.choices import choices_in
from forecourt_app.answers.choosing import Choice
from forecourt_app.answers.market import Market
from forecourt_app.web.charts import number_axis
from forecourt_app.web.page_cache import from_cache
from forecourt_app.web.rendering import address, market_of, page, typed_filters

router = APIRouter()

MODELS_SHOWN, MOST_MODELS = 12, 500


@router.get("/choose")
def choose(
    request: Request,
    budget: str = "",
    per_year: str = "",
    limit: Annotated[int, Query(ge=1, le=MOST_MODELS)] = MODELS_SHOWN,
) -> Response:
    return from_cache(request, lambda: _choose(request, budget, per_year, limit))


def _choose(request: Request, budget: str, per_year: str, limit: int) -> Response:
    market = market_of(request, [*FILTERS, "budget", "per_year", "limit"])
    market.row.require_champion()
    typed, choices = typed_filters(request), choices_in(market)
    if not budget.strip():
        return page(request, "choose.html", choices=choices)
    try:
        found = market.find_choice(budget, typed, per_year, limit)
    except ForecourtError as error:
        return page(request, "choose.html", HTTPStatus.BAD_REQUEST, error=str(error), choices=choices)
    years = found.models[["year_low", "year_high"]].dropna().to_numpy().ravel()
    more = min(2 * limit, MOST_MODELS) if found.total > limit and limit < MOST_MODELS else None
    return page(
        request,
        "choose.html",
        choices=choices,
        found=found,
        models=_models(market, found),
        years=number_axis([years.min() - 1, years.max()], label="{:.0f}".format, least_step=1)
        if len(years)
        else None,
        more=more and address(market, "/choose", budget=budget, per_year=per_year, limit=more, **typed),
    )


def _models(market: Market, found: Choice) -> list[dict[str, Any]]:
    """Return a row for each model, with its best adverts and a link to all its cars."""
    adverts = rows(found.adverts)
    return [
        model
        | {
            "name": " ".join(filter(None, [model["make"], model["family"]])),
            "adverts": [advert for advert in adverts if advert["model_key"] == key],
            "cars": address(market, "/cars", **found.filter_for(key).stated()),
        }
        for key, model in zip(found.models.index, rows(found.models), strict=True)
    ]
