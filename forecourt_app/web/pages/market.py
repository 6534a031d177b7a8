"""The market as a whole, and the reports kept for it."""

from concurrent.futures import wait
from typing import Any, Literal

import pandas as pd
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from forecourt.display.tables import rows
from forecourt.errors import ForecourtError
from forecourt.history.record import DAYS_TO_GONE
from forecourt.liquidity.curves import ALL_CARS, median_days
from forecourt.markets import MarketRow
from forecourt.pricing.segment import SEGMENTS
from forecourt_app.answers.operating import ReportKind, market_report_state, stored_report
from forecourt_app.answers.overview import Overview
from forecourt_app.web import market_figures
from forecourt_app.web.charts import number_axis
from forecourt_app.web.page_cache import from_cache
from forecourt_app.web.rendering import csv_download, market_of, page, parameters, see

router = APIRouter()

# A page waits this long for the market's figures. It then says that they are not ready, and reloads.
WAIT_SECONDS = 10
# The depreciation chart draws this many models.
LINES = 5
# The page shows so many of the fastest kinds of car, and as many of the slowest.
KINDS_AT_EACH_END = 15
# The axis of days' supply is capped here, since one long bar would squash the others.
LONGEST_SUPPLY = 200
# A stored report may run its own scripts, but can reach neither this site nor the network.
_SANDBOX = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'unsafe-inline'; img-src data: blob:; font-src data:; base-uri 'none'; frame-ancestors 'none'"
)


@router.get("/market")
def overview(request: Request, model: str = "") -> Response:
    market = market_of(request, ["model"])
    market.row.require_today()
    pending = request.app.state.overviews.of(market)
    report_day, is_current = market_report_state(market)
    wait([pending], WAIT_SECONDS)
    figures: dict[str, Any] = {"overview": None}
    if pending.done():
        figures = from_cache(request, lambda done: _figures(market.row, done.result(), model), pending)
    job = request.app.state.jobs.latest
    return page(
        request, "market.html", job=job, report_day=report_day, report_is_current=is_current, **figures
    )


@router.get("/tables/{name}.csv")
def table(
    request: Request, name: Literal["spells", "index", "segments", "depreciation", "accuracy", "advice"]
) -> Response:
    market = market_of(request, ["columns", "by", "period"])
    found = market.table(name, **{option: text for option, text in parameters(request).items() if text})
    if found.empty:
        raise ForecourtError(" ".join(found.attrs["notes"]))
    return csv_download(market, name, found)


@router.post("/market/report")
def make_report(request: Request) -> Response:
    market = market_of(request)
    request.app.state.jobs.start("report", market.row)
    return see(market, "/market")


@router.get("/reports/{kind}")
def report(request: Request, kind: ReportKind) -> Response:
    market = market_of(request)
    if (html := stored_report(market, kind)) is None:
        raise HTTPException(404)
    return HTMLResponse(html, headers={"Content-Security-Policy": _SANDBOX})


def _figures(market: MarketRow, overview: Overview, model: str) -> dict[str, Any]:
    names = overview.models["name"].tolist()
    chosen = model if model in names else None
    if chosen:
        survival = market_figures.survival(overview.survival_by_model, [chosen])
    else:
        survival = market_figures.survival(overview.survival_by_segment, SEGMENTS)
        survival = survival or market_figures.survival(overview.survival, [ALL_CARS])
    stays = rows(median_days(market_figures.of_known_start(overview.survival)))
    last_day = overview.days["last_day"].max()
    days = overview.days[last_day - overview.days["last_day"] >= pd.Timedelta(days=overview.wait_days)]
    today = overview.days[overview.days["last_day"] == pd.Timestamp(market.require_today())]
    return {
        "overview": overview,
        "today": rows(today)[0] if len(today) else {"stock": 0, "median_price": None},
        "flickers": overview.wait_days >= DAYS_TO_GONE,
        "names": names,
        "chosen": chosen,
        "stay": stays[0] if stays else None,
        "index": market_figures.price_index(overview.index),
        "stock": market_figures.stock(days),
        "flows": market_figures.inflow_and_outflow(days),
        "depreciation": market_figures.depreciation(
            market, overview.depreciation, [chosen] if chosen else names[:LINES]
        ),
        "survival": survival,
        **_pace(overview.pace),
    }


def _pace(kinds: pd.DataFrame) -> dict[str, Any]:
    if len(kinds) > 2 * KINDS_AT_EACH_END:
        kinds = pd.concat(
            [
                kinds.head(KINDS_AT_EACH_END),
                kinds.iloc[KINDS_AT_EACH_END:].nlargest(KINDS_AT_EACH_END, "low")[::-1],
            ]
        )
    axis = number_axis([0, *kinds["high"].clip(upper=LONGEST_SUPPLY)]) if len(kinds) else None
    return {"kinds": rows(kinds), "supply_axis": axis}
