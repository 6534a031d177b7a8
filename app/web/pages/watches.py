"""The watches, and the buttons that start and stop them."""

from typing import Any

from fastapi import APIRouter, Request, Response

from app.answers.watches import delivery_notes, list_watches, start_watch, stop_watch, waiting_news
from app.web.rendering import page, see, visiting
from db.lookups import read_listing
from forecourt.valuation.digest import HEADINGS, LONGEST_LIST, what_happened
from forecourt.valuation.filters import CarFilter

router = APIRouter()


@router.get("/watches")
def watches(request: Request, preview: bool = False) -> Response:
    with visiting(request) as (connection, market):
        shown: dict[str, Any] = {"watches": list_watches(connection, market), "notes": delivery_notes()}
        # Only on request, since it reads every watched car.
        if preview:
            news = waiting_news(connection, market)
            stories = [
                what_happened(car, market.currency) for car in news.head(LONGEST_LIST).to_dict("records")
            ]
            shown |= {
                "news": news.head(LONGEST_LIST).assign(story=stories),
                "unshown": len(news) - len(stories),
            }
    return page(request, "watches.html", headings=HEADINGS, **shown)


@router.post("/watches")
def start(request: Request, id: str | None = None, site: str | None = None) -> Response:
    with visiting(request, writes=True) as (connection, market):
        if id:
            start_watch(connection, market, int(read_listing(connection, market, id, site).index[0]))
        else:
            start_watch(connection, market, CarFilter.read(request.query_params))
    return see(market, "/watches")


@router.post("/watches/{number}/stop")
def stop(request: Request, number: int) -> Response:
    with visiting(request, writes=True) as (connection, market):
        stop_watch(connection, market, number)
    return see(market, "/watches")
