"""Reports a failure of Prefect's server, which no flow can do, since flows depend on it."""

import os
import sys

import httpx

from forecourt.settings import Settings
from forecourt_app.upkeep.notifying import send_now


def report_prefect_fault(error: BaseException | None) -> str | None:
    """Return a sentence if Prefect's server caused the error, and otherwise None.

    Outside a terminal, the sentence is also sent as a notice.
    """
    while error and not isinstance(error, httpx.HTTPError):
        error = error.__cause__
    api = os.environ.get("PREFECT_API_URL")
    if not (isinstance(error, httpx.HTTPError) and api and str(error.request.url).startswith(api)):
        return None
    if isinstance(error, httpx.HTTPStatusError) and error.response.status_code == httpx.codes.UNAUTHORIZED:
        sentence = "The Prefect server wants its password: set PREFECT_API_AUTH_STRING."
    else:
        sentence = (
            f"The Prefect server at {api} has stopped or failed: check the free disk space, "
            f"PREFECT_API_URL if you set it, and {Settings().home / 'logs' / 'prefect.log'}."
        )
    if not sys.stderr.isatty():
        send_now("Forecourt: a command lost its Prefect server", sentence)
    return sentence
