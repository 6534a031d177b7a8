"""What every request must pass, and the headers that every answer carries."""

import base64
import secrets
from contextlib import suppress
from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forecourt.system.request_headers import has_foreign_origin, has_loopback_host
from forecourt_app.answers.adverts import FetchPolicy
from forecourt_app.web.rendering import problem

HEALTH_PATH = "/healthz"
# A stock list of a few thousand cars takes less than one megabyte.
UPLOAD_MEGABYTES = 5
# Room for one pasted page of the largest size, as markup and as text, or for dozens of ordinary pages.
PAGES_MEGABYTES = 20
# These paths get the larger limit. They take pages, or the answer to a stock upload, which the browser sends
# back for a download and which is larger than the upload was.
_TAKE_PAGES = ("/add", "/value", "/stock.csv", "/stock.xlsx")
# Room for the form's other fields, around a file of the full size.
_FORM_BYTES = 10_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, password: str | None) -> None:
        self._app, self._password = app, password

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._app
        if scope["type"] == "http" and scope["path"] != HEALTH_PATH:
            request = Request(scope)
            if refusal := self._access_refusal(request.headers) or _request_refusal(request):
                answer = problem(request, refusal.detail, refusal.status_code, refusal.headers)
        await answer(scope, receive, send_with_headers)

    def _access_refusal(self, headers: Headers) -> HTTPException | None:
        """Return a refusal if the password is wrong or, where none is set, if the host is not loopback."""
        if self._password is None:
            advice = "Open the page at localhost, or set FORECOURT_WEB_PASSWORD to serve it by another name."
            return None if has_loopback_host(headers) else HTTPException(HTTPStatus.FORBIDDEN, advice)
        if secrets.compare_digest(_password_in(headers), self._password.encode()):
            return None
        challenge = {"WWW-Authenticate": 'Basic realm="Forecourt", charset="UTF-8"'}
        return HTTPException(HTTPStatus.UNAUTHORIZED, "Give the password, with any user name.", challenge)


def fetch_policy(request: Request) -> FetchPolicy:
    """Say which adverts a request may fetch. A link from another site gets only those already stored."""
    return FetchPolicy.STORED if _is_cross_site(request.headers) else FetchPolicy.PUBLIC_HOSTS


def _is_cross_site(headers: Headers) -> bool:
    """Whether a browser sent the request for another site's page. Other programs send neither header."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return has_foreign_origin(headers)


def _password_in(headers: Headers) -> bytes:
    scheme, _, encoded = headers.get("authorization", "").partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return base64.b64decode(encoded).partition(b":")[2]
    return b""


def _request_refusal(request: Request) -> HTTPException | None:
    """Return a refusal for a null character, another site's form, or a body of unknown or excessive size."""
    headers = request.headers
    if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
        return HTTPException(HTTPStatus.BAD_REQUEST, "The address holds a null character: take it out.")
    if request.method in ("GET", "HEAD"):
        return None
    if _is_cross_site(headers):
        return HTTPException(HTTPStatus.FORBIDDEN, "Another site sent this form: use Forecourt's own page.")
    if "transfer-encoding" in headers:
        return HTTPException(HTTPStatus.LENGTH_REQUIRED, "Send the form with a Content-Length.")
    megabytes = PAGES_MEGABYTES if request.scope["path"] in _TAKE_PAGES else UPLOAD_MEGABYTES
    if int(headers.get("content-length", 0)) > megabytes * 2**20 + _FORM_BYTES:
        advice = f"The upload is over the limit of {megabytes} MB: split it."
        return HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, advice)
    return None
