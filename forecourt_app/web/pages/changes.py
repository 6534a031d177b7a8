"""What rivals did, for a filter or for an uploaded stock list."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile

from forecourt.display.tables import to_csv
from forecourt.errors import ForecourtError
from forecourt.valuation.filters import FILTERS, CarFilter
from forecourt_app.answers.choices import choices_in
from forecourt_app.web.keeping import kept
from forecourt_app.web.rendering import csv_download, market_of, page, parameters
from forecourt_app.web.uploads import LIMITS, embedded, read_upload

router = APIRouter()

# Of each kind of change. The download has them all.
LONGEST_LIST = 25


@router.get("/changes")
def of_filter(request: Request, since: str = "") -> Response:
    return kept(request, lambda: _of_filter(request, since))


def _of_filter(request: Request, since: str) -> Response:
    market = market_of(request, [*FILTERS, "since"])
    market.row.require_today()
    typed = parameters(request, but=["since"])
    form: dict[str, Any] = {"choices": choices_in(market), "since": since, "wanted": typed, **LIMITS}
    try:
        found = market.find_changes(since, market.filter(typed), None, LONGEST_LIST)
    except ForecourtError as error:
        return page(request, "changes.html", HTTPStatus.BAD_REQUEST, error=str(error), **form)
    return page(request, "changes.html", found=found, events=found.table, **form)


@router.post("/changes")
def of_stock(request: Request, file: UploadFile, since: Annotated[str, Form()] = "") -> Response:
    market = market_of(request)
    form: dict[str, Any] = {"choices": choices_in(market), "since": since, "wanted": {}, **LIMITS}
    try:
        read = read_upload(market, file)
        found = market.find_changes(since, CarFilter(), read)
    except ForecourtError as error:
        return page(request, "changes.html", HTTPStatus.BAD_REQUEST, error=str(error), **form)
    upload = {"name": read.report.name, "csv": embedded(to_csv(found.table).encode())}
    return page(
        request,
        "changes.html",
        found=found,
        events=found.table.groupby("change").head(LONGEST_LIST),
        upload=upload,
        **form,
    )


@router.get("/changes.csv")
def export(request: Request, since: str = "") -> Response:
    market = market_of(request, [*FILTERS, "since"])
    found = market.find_changes(since, market.filter(parameters(request, but=["since"])), None)
    return csv_download(market, "changes", found.table)
