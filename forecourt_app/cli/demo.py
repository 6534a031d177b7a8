"""`demo`: the whole loop on a made-up market, apart from any real data."""

import os
from pathlib import Path
from typing import Annotated

import typer

FOLDER = "demo"


def demo_home() -> Path:
    from forecourt.settings import Settings

    return Settings().real_home / FOLDER


def use_demo_data() -> None:
    """From here on, this process and its children see only the demo's own database and Prefect state."""
    from forecourt.settings import Settings

    if not Settings().in_demo:
        os.environ.update(FORECOURT_HOME=str(Settings().folder(FOLDER)), FORECOURT_IN_DEMO="1")
    for name in ("FORECOURT_DATABASE_URL", "FORECOURT_NOTIFY", "PREFECT_API_URL"):
        os.environ.pop(name, None)


def demo(
    serve: Annotated[bool, typer.Option(help="Afterwards, serve the web page on the demo's data.")] = True,
) -> None:
    """Scrape a made-up market over loopback, catch a price shock, retrain and value a car."""
    use_demo_data()
    from tasks.connecting import connect_to_prefect

    connect_to_prefect()
    from forecourt_app.cli.demo_steps import play

    play()
    if serve:
        _serve()


def _serve() -> None:
    from forecourt_app.cli.options import LOOPBACK, PORT
    from forecourt_app.service.ports import PortTaken, listen
    from forecourt_app.service.web_server import serve_on

    # The Prefect server of the demo's own runs has no UI to link to.
    os.environ.pop("PREFECT_API_URL", None)
    try:
        listener = listen(LOOPBACK, PORT)
    except PortTaken:
        listener = listen(LOOPBACK, 0)
    serve_on(listener)
