"""Adding cars: a search's address, files or a pasted page; then their preview, and its corrections."""

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from http import HTTPStatus
from itertools import count
from typing import Annotated, Any, get_args

from babel.numbers import get_currency_name
from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import FormData, UploadFile

from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.listings.currencies import usual_currencies
from forecourt.listings.numbers import read_number
from forecourt.listings.record import Unit
from forecourt.markets import LONGEST_NAME, MarketRow
from forecourt.sources.files.options import ImportOptions
from forecourt_app.answers.additions import try_search
from forecourt_app.answers.destinations import MAY_USE_MILES, Destination, destination
from forecourt_app.answers.drafts import (
    Added,
    Draft,
    ImportDraft,
    SearchDraft,
    count_known,
    markets_with_site,
    safe_name,
)
from forecourt_app.answers.market import Market
from forecourt_app.answers.operating import count_listings
from forecourt_app.answers.training import is_due_a_first_model
from forecourt_app.web.guard import PAGES_MEGABYTES
from forecourt_app.web.held_drafts import UnknownDraft
from forecourt_app.web.jobs import Command
from forecourt_app.web.pages.sources import listed_sources
from forecourt_app.web.pasted import kept_fields, large_form, pasted_document
from forecourt_app.web.rendering import COLUMN_PREFIX, address, any_market_of, page, see

router = APIRouter()

MOST_FILES = 50
CARS_SHOWN = 100
# Adding cars retrains a market only if they number at least this share of its listings.
_SHARE_TO_RETRAIN = 0.05

Form = Annotated[FormData, Depends(large_form)]


@dataclass(frozen=True)
class _PreviewForm:
    """The preview's form: the market that the cars go into, their currency and unit, and its other fields."""

    into: str
    currency: str
    unit: str
    rest: Mapping[str, str]

    @property
    def chosen(self) -> dict[str, str]:
        """The corrections under "Correct a column", as the field for each column."""
        return {
            name.removeprefix(COLUMN_PREFIX): field
            for name, field in self.rest.items()
            if name.startswith(COLUMN_PREFIX)
        }


@router.get("/add")
def ways(request: Request) -> Response:
    return add_page(request, any_market_of(request))


def add_page(request: Request, market: Market | None, status: int = HTTPStatus.OK, **values: Any) -> Response:
    limits = {"megabytes": PAGES_MEGABYTES, "most_files": MOST_FILES}
    return page(request, "add.html", status, **limits, **listed_sources(market), **values)


@router.post("/add")
def give(request: Request, form: Form) -> Response:
    market = any_market_of(request)
    try:
        token = request.app.state.drafts.hold(_draft(form))
    except ForecourtError as error:
        return add_page(request, market, HTTPStatus.BAD_REQUEST, error=str(error), typed=kept_fields(form))
    return see(market, f"/add/{token}")


@router.get("/add/{token}")
def preview(request: Request, token: str) -> Response:
    market = any_market_of(request)
    draft = request.app.state.drafts.get(token)
    return _preview(request, token, draft, _proposed_form(draft, market, request.state.markets))


@router.post("/add/{token}")
def decide(request: Request, token: str, form: Form) -> Response:
    market = any_market_of(request)
    drafts = request.app.state.drafts
    draft = drafts.get(token)
    stated = {name: text.strip() for name, text in form.items() if isinstance(text, str) and text.strip()}
    into_name = stated.pop("join", "") or stated.get("into", "")
    stated.pop("into", None)
    terms = _PreviewForm(into_name, stated.pop("currency", ""), stated.pop("unit", ""), stated)
    if stated.get("do") == "discard":
        drafts.drop(token)
        return see(market, "/add")
    if stated.get("do") != "add":
        return _preview(request, token, draft, _in_own_currency(terms, draft, request.state.markets))
    try:
        into, options = _destination_and_options(terms)
        with drafts.adding(token):
            added = draft.add(into, options)
    except UnknownDraft:
        return see(Market(into.name), "/cars")
    except ForecourtError as error:
        return _preview(request, token, draft, terms, str(error))
    market, is_search = Market(into.name), isinstance(draft, SearchDraft)
    for command in _work_after(added, market, is_search):
        request.app.state.jobs.queue(command, market.row)
    return see(market, "/cars", **{"search" if is_search else "import": added.number})


def _work_after(added: Added, market: Market, is_search: bool) -> list[Command]:
    """Return the jobs to run once cars have been added."""
    work: list[Command] = ["crawl"] if is_search else []
    if not market.row.champion:
        # The daily flow trains a first model after a crawl, so only an import needs a retrain.
        return ["retrain"] if not is_search and is_due_a_first_model(market.row) else work
    is_large = added.number and added.rows >= _SHARE_TO_RETRAIN * count_listings(market)
    return [*work, "retrain"] if is_large else work


def _draft(form: FormData) -> Draft:
    uploads = [file for file in form.getlist("files") if isinstance(file, UploadFile) and file.filename]
    if len(uploads) > MOST_FILES:
        raise ForecourtError(f"The page takes up to {MOST_FILES} files at once: add them in parts.")
    if uploads:
        files: dict[str, bytes] = {}
        for number, upload in enumerate(uploads, 1):
            name = safe_name(upload.filename)
            files[f"{number} {name}" if name in files else name] = upload.file.read()
        return ImportDraft(files)
    if url := str(form.get("url", "")).strip():
        return SearchDraft(try_search(url, public_only=True))
    return pasted_document(form, lambda document: ImportDraft({}, document))


def _proposed_form(draft: Draft, shown: Market | None, markets: list[MarketRow]) -> _PreviewForm:
    """Propose a market that already has the cars' site, or else a new one.

    If several have it, the market on the screen wins. A shared currency is not enough to join a market, since
    one currency can serve many countries.
    """
    hints, with_site = draft.hints, markets_with_site(draft.hints.site)
    own = (market for market in markets if market.name in with_site and not market.made_up)
    real = sorted(own, key=lambda market: not shown or market.name != shown.name)
    is_sure = len(hints.currencies) == 1
    # Where the currency is unsure, the unit must fit too: "$" with kilometres is not a US market.
    fitting = (
        m for m in real if m.currency in hints.currencies and (is_sure or hints.unit in (None, m.unit))
    )
    if market := next(fitting, None):
        return _PreviewForm(market.name, market.currency, hints.unit_in(market), {})
    currency = hints.currencies[0] if is_sure else ""
    unit = hints.unit or ("km" if currency and currency not in MAY_USE_MILES else "")
    return _PreviewForm(
        real[0].name if real and not hints.currencies else _new_name(draft, markets), currency, unit, {}
    )


def _in_own_currency(terms: _PreviewForm, draft: Draft, markets: list[MarketRow]) -> _PreviewForm:
    """Switch the form to a new market if the visitor chose another currency than the named market's."""
    if all(m.name.lower() != terms.into.lower() or terms.currency in ("", m.currency) for m in markets):
        return terms
    return replace(terms, into=_new_name(draft, markets))


def _new_name(draft: Draft, markets: list[MarketRow]) -> str:
    site = draft.hints.site
    name = re.sub(r"[^\w.-]", "", site)[: LONGEST_NAME // 2] if "." in site else "home"
    taken = {market.name.lower() for market in markets}
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(name for name in names if name.lower() not in taken)


def _destination_and_options(terms: _PreviewForm) -> tuple[Destination, ImportOptions]:
    if not (terms.into and terms.currency and terms.unit):
        raise ForecourtError(
            "Say which market the cars go into, their currency, and the unit of their mileage."
        )
    refuse_unknown([terms.unit], get_args(Unit), "unit")
    unit: Unit = "mi" if terms.unit == "mi" else "km"
    into, rest = destination(terms.into, terms.currency, unit), terms.rest
    if into.market and into.market.made_up:
        raise ForecourtError(f"Market {into.name} is made up: give real cars a market of their own.")
    try:
        date = dt.date.fromisoformat(rest["date"]) if "date" in rest else None
    except ValueError:
        raise ForecourtError("Give the day as 2026-01-31.") from None
    return into, into.import_options(
        file_unit=unit,
        date=date,
        mapping=terms.chosen,
        constants={"make": rest["make"]} if "make" in rest else {},
        scales={
            name: read_number(rest[f"scale_{name}"]) or 0
            for name in ("price", "mileage")
            if f"scale_{name}" in rest
        },
        encoding=rest.get("encoding"),
    )


def _preview(
    request: Request, token: str, draft: Draft, terms: _PreviewForm, error: str | None = None
) -> Response:
    into = read = None
    options = ImportOptions("EUR", "km")
    if terms.into and terms.currency and terms.unit:
        try:
            into, options = _destination_and_options(terms)
            read = draft.read(into, options)
        except ForecourtError as refusal:
            error = error or str(refusal)
    currencies = dict.fromkeys(
        [*draft.hints.currencies, *(market.currency for market in request.state.markets), *usual_currencies()]
    )
    return page(
        request,
        "preview.html",
        HTTPStatus.BAD_REQUEST if error and request.method == "POST" else HTTPStatus.OK,
        error=error,
        action=address(getattr(request.state, "market", None), f"/add/{token}"),
        search=draft.preview if isinstance(draft, SearchDraft) else None,
        site_terms=draft.terms,
        terms=terms,
        typed=terms.rest,
        into=into,
        is_own_site=into is not None and into.name in markets_with_site(draft.hints.site),
        site=draft.hints.site,
        known=count_known(into, read, draft.hints.site) if into and read else 0,
        read=read,
        columns=read.columns if read else draft.columns(options),
        currencies={code: get_currency_name(code, locale="en") for code in currencies},
        cars_shown=CARS_SHOWN,
        prefix=COLUMN_PREFIX,
    )
