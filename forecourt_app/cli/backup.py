"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from forecourt.display.phrases import count
from forecourt.errors import ForecourtError
from forecourt_app.messages import progress, say


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")],
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the file if it exists.")] = False,
) -> None:
    """Save every market, with its history, models and searches, to one private file."""
    from forecourt_app.answers import home

    with progress(f"Writing {file}."):
        markets = home.back_up(file, replace)
    say(f"Saved {count(len(markets), 'market')} in {file.stat().st_size / 2**20:,.1f} MB.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `forecourt backup`.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase the markets that are stored now, or the one named.")
    ] = False,
    market: Annotated[
        str | None, typer.Option("--market", "-m", help="Only this one of its markets, beside those stored.")
    ] = None,
) -> None:
    """Load a backup, whole or not at all."""
    from forecourt.settings import Settings
    from forecourt_app.answers import home
    from forecourt_app.service.up_lock import is_up

    if market is None and is_up(Settings().home):
        raise ForecourtError("Forecourt is up: stop it with `forecourt down`, then restore.")
    with progress(f"Reading {file}."):
        markets = home.restore(file, replace, market)
    say(f"Restored {', '.join(markets) or 'a database with no markets'}.")
