"""What rivals did: in the whole market, or to each car of the kept stock or of an uploaded list."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile

from forecourt.errors import ForecourtError
from forecourt.valuation.filters import FILTERS
from forecourt_app.answers.changes import Changes
from forecourt_app.answers.choices import choices_in
from forecourt_app.answers.kept_cars import is_kept
from forecourt_app.answers.market import Market
from forecourt_app.web.page_cache import from_cache
from forecourt_app.web.rendering import csv_download, market_of, page, see, typed_filters
from forecourt_app.web.uploads import LIMITS, held, hold

router = APIRouter()

# The page shows 25 changes of each kind, and for a stock list 500 in all. The CSV has every one.
LONGEST_LIST, LONGEST_FOR_STOCK = 25, 500
# The parameter `of` says whose rivals to show: the kept stock's, every car's, or, if it is an upload's token,
# those of that list.
KEPT, ALL = "kept", "all"
Whose = Annotated[str, Query(alias="of")]


@router.get("/changes")
def changes(request: Request, since: str = "", whose: Whose = "") -> Response:
    if whose in ("", KEPT, ALL):
        return from_cache(request, lambda: _changes(request, since, whose))
    return _changes(request, since, whose)


@router.post("/changes")
def upload(request: Request, file: UploadFile, since: Annotated[str, Form()] = "") -> Response:
    return see(market_of(request), "/changes", of=hold(request, file), since=since)


@router.get("/changes.csv")
def export(request: Request, since: str = "", whose: Whose = ALL) -> Response:
    market = market_of(request, [*FILTERS, "since", "of"])
    return csv_download(market, "changes", _find(request, market, since, whose, None).table)


def _changes(request: Request, since: str, whose: str) -> Response:
    market = market_of(request, [*FILTERS, "since", "of"])
    market.row.require_today()
    has_stock = is_kept(market)
    whose = whose or (KEPT if has_stock else ALL)
    form: dict[str, Any] = {
        "choices": choices_in(market),
        "since": since,
        "wanted": typed_filters(request),
        **LIMITS,
    }
    form |= {"whose": whose, "has_stock": has_stock}
    try:
        found = _find(request, market, since, whose, LONGEST_LIST)
    except ForecourtError as error:
        return page(request, "changes.html", HTTPStatus.BAD_REQUEST, error=str(error), **form)
    return page(request, "changes.html", found=found, events=found.table.head(LONGEST_FOR_STOCK), **form)


def _find(request: Request, market: Market, since: str, whose: str, limit: int | None) -> Changes:
    read = None if whose in (KEPT, ALL) else held(request, whose).read(market)
    return market.find_changes(since, market.filter(typed_filters(request)), read, limit, kept=whose == KEPT)
