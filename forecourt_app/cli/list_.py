"""`list`."""

from typing import Annotated, Literal

import typer

from forecourt import open_market
from forecourt_app.cli.options import Format, FormatOption, MarketOption
from forecourt_app.cli.output import show


def list_(
    what: Annotated[Literal["markets", "searches", "imports", "events"], typer.Argument()],
    market: MarketOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the markets, or a market's searches, imports or events."""
    from forecourt_app.answers.home import list_markets
    from forecourt_app.answers.operating import list_events, list_imports, list_searches

    of_market = {"searches": list_searches, "imports": list_imports, "events": list_events}
    show(list_markets() if what == "markets" else of_market[what](open_market(market)), format)
