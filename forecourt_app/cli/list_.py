"""`list`."""

from typing import Annotated, Literal

import typer

from forecourt_app.cli.options import Format, FormatOption, MarketOption
from forecourt_app.cli.output import show


def list_(
    what: Annotated[Literal["markets", "searches", "imports", "events"], typer.Argument()],
    market: MarketOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the markets, or a market's searches, imports or events."""
    from db.connection import reading
    from db.events import list_events
    from db.imports import list_imports
    from db.markets import get_market, list_markets
    from db.searches import list_searches

    of_market = {"searches": list_searches, "imports": list_imports, "events": list_events}
    with reading() as connection:
        if what == "markets":
            return show(list_markets(connection), format)
        return show(of_market[what](connection, get_market(connection, market)), format)
