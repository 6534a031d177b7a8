"""The watches, and the buttons that start and stop them."""

from fastapi import APIRouter, Request, Response

from app.answers.watches import delivery_notes, list_watches, start_watch, stop_watch, waiting_news
from app.web.rendering import page, see, visiting
from db.lookups import read_listing
from forecourt.digest import HEADINGS, LONGEST_LIST, what_happened
from forecourt.filters import CarFilter

router = APIRouter()


@router.get("/watches")
def watches(request: Request) -> Response:
    with visiting(request) as (connection, market):
        watching, news = list_watches(connection, market), waiting_news(connection, market)
    shown = news.head(LONGEST_LIST)
    stories = [what_happened(car, market.currency) for car in shown.to_dict("records")]
    return page(
        request,
        "watches.html",
        watches=watching,
        news=shown.assign(story=stories),
        unshown=len(news) - len(shown),
        headings=HEADINGS,
        notes=delivery_notes(),
    )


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
