"""What a visitor pastes. It is data: read as text, and never shown as markup or stored."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import TypeVar

from starlette.datastructures import FormData
from starlette.requests import Request

from forecourt.errors import ForecourtError
from forecourt.sources.document import MAX_PAGE_BYTES, TOO_LARGE, Document
from forecourt.sources.urls import absolute
from forecourt_app.web.guard import PAGES_MEGABYTES

Read = TypeVar("Read")


async def large_form(request: Request) -> AsyncIterator[FormData]:
    """Read a form whose fields may be whole pages, which are over Starlette's default limit.

    `Guard` has already checked the size of the whole request.
    """
    async with request.form(max_part_size=PAGES_MEGABYTES * 2**20) as form:
        yield form


def pasted_document(form: FormData, read: Callable[[Document], Read]) -> Read:
    """Pass a pasted page to `read`, and return the result.

    A selection arrives as text and, if the page's script runs, as markup too. The markup is tried first,
    because only it has the links.
    """
    markup, text = (str(form.get(name, "")).replace("\0", "").strip() for name in ("markup", "text"))
    if not (markup or text):
        raise ForecourtError("Nothing was given: paste a page, choose a file or give an address.")
    if absolute(text) and not any(map(str.isspace, text)):
        raise ForecourtError(
            "That is the page's address. Give it in the field for one, or select the page itself and copy it."
        )
    if len(text) > MAX_PAGE_BYTES:
        raise ForecourtError(TOO_LARGE)
    if markup and len(markup) <= MAX_PAGE_BYTES:
        if not text:
            return read(Document(markup))
        with suppress(ForecourtError):
            return read(Document(markup))
    return read(Document(text or markup))


def kept_fields(form: FormData) -> dict[str, str]:
    """Return the fields to fill in again after an error, so that the visitor can correct them."""
    text = str(form.get("text", ""))
    return {"url": str(form.get("url", "")), "text": text if len(text) <= MAX_PAGE_BYTES else ""}
