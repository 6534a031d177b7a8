"""`web`."""

import socket
from contextlib import suppress

import typer

from app.cli.server_options import LOOPBACK, PORT, HostOption, PortOption

app = typer.Typer()


@app.command()
def web(port: PortOption = PORT, host: HostOption = LOOPBACK) -> None:
    """Serve the web page and the JSON API."""
    from app.web.listening import listen

    serve_on(listen(host, port))


def serve_on(listener: socket.socket) -> None:
    import uvicorn

    from app.cli.output import say
    from app.web.listening import address_of
    from app.web.site import create_site

    site = create_site()
    say(f"Forecourt is at {address_of(listener)} (Ctrl-C stops it).", "bold")
    settings = uvicorn.Config(site, log_level="warning", server_header=False, timeout_graceful_shutdown=5)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])
