"""`export`."""

from typing import Annotated, Literal

import typer

from app.cli.options import Format, FormatOption, MarketOption
from app.cli.output import show
from app.messages import say
from forecourt import open_market

BRIEF = ("id", "make", "model", "year", "mileage", "price", "status", "days_listed", "fair_price", "rating")


def export(
    what: Annotated[Literal["listings", "prices", "snapshots", "drift", "models"], typer.Argument()],
    market: MarketOption = None,
    format: FormatOption = Format.CSV,
) -> None:
    """Print a market's listings, prices, snapshots, drift measures or model versions."""
    chosen = open_market(market)
    show(getattr(chosen, what)(), format, BRIEF if what == "listings" else None)
    say(chosen.as_of)
