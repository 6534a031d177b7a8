"""The market as a whole, and the reports kept for it."""

from concurrent.futures import wait
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from app.answers.overview import Overview
from app.web import market_figures
from app.web.rendering import market_of, page, see
from db.markets import MarketRow
from db.reports import ReportKind, read_report, report_days
from forecourt.display.tables import rows
from forecourt.liquidity.curves import ALL_CARS, median_days
from forecourt.pricing.segment import SEGMENTS

router = APIRouter()

# After this long, the page says that it is being worked out, and looks again by itself.
WAIT_SECONDS = 10
LINES = 5
# A report runs its own scripts, but as a stranger to this site and with no way out.
_SANDBOX = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'unsafe-inline'; img-src data: blob:; font-src data:; base-uri 'none'; frame-ancestors 'none'"
)


@router.get("/market")
def overview(request: Request, model: str = "") -> Response:
    market = market_of(request, ["model"])
    market.row.require_today()
    pending = request.app.state.overviews.of(market)
    with market.reading() as connection:
        kept = report_days(connection, market.row)
    wait([pending], WAIT_SECONDS)
    figures = _figures(market.row, pending.result(), model) if pending.done() else {"overview": None}
    job = request.app.state.jobs.latest
    return page(request, "market.html", report_day=kept.get("market"), job=job, **figures)


@router.post("/market/report")
def make_report(request: Request) -> Response:
    market = market_of(request)
    request.app.state.jobs.start("report", market.row)
    return see(market, "/market")


@router.get("/reports/{kind}")
def report(request: Request, kind: ReportKind) -> Response:
    market = market_of(request)
    with market.reading() as connection:
        stored = read_report(connection, market.row, kind)
    if stored is None:
        raise HTTPException(404)
    return HTMLResponse(stored.html, headers={"Content-Security-Policy": _SANDBOX})


def _figures(market: MarketRow, overview: Overview, model: str) -> dict[str, Any]:
    names = overview.supply["name"].tolist()
    chosen = model if model in names else None
    if chosen:
        survival = market_figures.survival(overview.survival_by_model, [chosen])
    else:
        survival = market_figures.survival(overview.survival_by_segment, SEGMENTS)
        survival = survival or market_figures.survival(overview.survival, [ALL_CARS])
    stays = rows(median_days(market_figures.of_known_start(overview.survival)))
    return {
        "overview": overview,
        "names": names,
        "chosen": chosen,
        "stay": stays[0] if stays else None,
        "index": market_figures.price_index(overview.index),
        "stock": market_figures.stock(overview.flows),
        "flows": market_figures.inflow_and_outflow(overview.flows),
        "depreciation": market_figures.depreciation(
            market, overview.depreciation, [chosen] if chosen else names[:LINES]
        ),
        "survival": survival,
    }
