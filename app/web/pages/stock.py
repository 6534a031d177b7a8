"""A dealer's upload. Nothing of it is kept: the downloads are part of the page that answers it."""

import base64
import re
import shutil
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile

from app.answers.market import Market
from app.web.guard import UPLOAD_MEGABYTES
from app.web.rendering import market_of, page
from forecourt.display.tables import to_csv, to_xlsx
from forecourt.errors import ForecourtError
from forecourt.sources.files.cars import CarsReading
from forecourt.valuation.stock import LONGEST_TARGET, TARGET_DAYS

router = APIRouter()

# Beyond this a page is too long to read, and too slow to make.
MOST_CARS = 2_000


@router.get("/stock")
def form(request: Request) -> Response:
    market_of(request).row.require_champion()
    return _page(request, HTTPStatus.OK, days=TARGET_DAYS)


@router.post("/stock")
def upload(request: Request, file: UploadFile, days: Annotated[int, Form()] = TARGET_DAYS) -> Response:
    market = market_of(request)
    market.row.require_champion()
    try:
        read = _read(market, file)
        review = market.review(read, days)
    except ForecourtError as error:
        return _page(request, HTTPStatus.BAD_REQUEST, days=days, error=str(error))
    described = review.cars[["site", "id", "year", "make", "model", "trim", "mileage", "price"]]
    return _page(
        request,
        HTTPStatus.OK,
        days=days,
        review=review,
        report=read.report,
        cars=described.assign(given_id=read.cars["id"], **review.answers),
        csv=base64.b64encode(to_csv(review.table).encode()).decode(),
        workbook=base64.b64encode(to_xlsx(review.table, review.unused + review.notes)).decode(),
    )


def _page(request: Request, status: int, **values: Any) -> Response:
    limits = {"megabytes": UPLOAD_MEGABYTES, "most_cars": MOST_CARS, "longest_target": LONGEST_TARGET}
    return page(request, "stock.html", status, **limits, **values)


def _read(market: Market, file: UploadFile) -> CarsReading:
    with TemporaryDirectory(prefix="forecourt-") as folder:
        # Messages quote the name, but the sender does not get to choose a path.
        path = Path(folder) / (re.sub(r"[^\w .-]", "_", file.filename or "")[-60:].strip(". ") or "upload")
        with path.open("wb") as saved:
            shutil.copyfileobj(file.file, saved)
        read = market.read(path)
    if len(read.cars) > MOST_CARS:
        raise ForecourtError(f"The page takes up to {MOST_CARS:,} cars: use `forecourt stock` for more.")
    return read
