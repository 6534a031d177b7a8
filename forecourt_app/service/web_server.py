"""Serving the web page. `up` runs this module on a socket that it holds open, given by its number."""

import gc
import socket
import sys
from contextlib import suppress

import uvicorn

from forecourt_app.messages import say
from forecourt_app.service.ports import address_of
from forecourt_app.web.site import create_site


def serve_on(listener: socket.socket) -> None:
    site = create_site()
    # The libraries are loaded by now, and searching them for garbage would stall a page.
    gc.freeze()
    gc.set_threshold(50_000)
    say(f"Forecourt is at {address_of(listener)} (Ctrl-C stops it).", "bold")
    settings = uvicorn.Config(site, log_level="warning", server_header=False, timeout_graceful_shutdown=5)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])


if __name__ == "__main__":
    serve_on(socket.socket(fileno=int(sys.argv[1])))
