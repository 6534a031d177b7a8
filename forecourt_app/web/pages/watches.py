"""The watches, and the buttons that start and stop them."""

from typing import Any

from fastapi import APIRouter, Request, Response

from forecourt.valuation.digest import HEADINGS, LONGEST_LIST, what_happened
from forecourt.valuation.filters import FILTERS
from forecourt_app.answers.watches import (
    delivery_notes,
    list_watches,
    preview_watch,
    start_watch,
    stop_watch,
    told_news,
    waiting_news,
)
from forecourt_app.web.rendering import market_of, page, parameters, see

router = APIRouter()

PREVIEWED = 8


@router.get("/watches")
def watches(request: Request, preview: bool = False) -> Response:
    market = market_of(request, ["preview"])
    shown: dict[str, Any] = {"watches": list_watches(market), "notes": delivery_notes(), "previews": {}}
    # Only on request, since it reads every watched car.
    if preview:
        filters = [watch["number"] for watch in shown["watches"] if watch["filter"] is not None]
        shown["previews"] = {number: preview_watch(market, number, PREVIEWED) for number in filters}
        news = waiting_news(market)
        first = news.head(LONGEST_LIST)
        happened = [what_happened(car, market.currency) for car in first.to_dict("records")]
        shown |= {"news": first.assign(happened=happened), "unshown": len(news) - len(first)}
    return page(request, "watches.html", headings=HEADINGS, told=told_news(market), **shown)


@router.post("/watches")
def start(request: Request, id: str | None = None, site: str | None = None) -> Response:
    market = market_of(request, ["id", "site"] if id else FILTERS)
    start_watch(market, id or market.filter(parameters(request)), site)
    return see(market, "/watches")


@router.post("/watches/{number}/stop")
def stop(request: Request, number: int) -> Response:
    stop_watch(market := market_of(request), number)
    return see(market, "/watches")
