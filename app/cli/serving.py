"""`web`."""

import socket
from contextlib import suppress
from typing import Annotated

import typer

app = typer.Typer()

LOOPBACK, PORT = "127.0.0.1", 8000


@app.command()
def web(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")] = PORT,
    host: Annotated[str, typer.Option(help="Any but loopback needs FORECOURT_WEB_PASSWORD.")] = LOOPBACK,
) -> None:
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
