"""Pages and problems."""

from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import JSONResponse, Response


def problem(
    request: Request, sentence: str, status: int, headers: Mapping[str, str] | None = None
) -> Response:
    return JSONResponse({"detail": sentence}, status, headers)
