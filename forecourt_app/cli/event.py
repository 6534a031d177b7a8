"""`event`."""

import datetime as dt
from typing import Annotated

import typer

from forecourt import open_market
from forecourt_app.cli.options import MarketOption, iso_date
from forecourt_app.messages import say

app = typer.Typer(
    help="A market's calendar: retrain around a tax change or a currency move.", no_args_is_help=True
)


@app.command("add")
def add_event(
    date: Annotated[dt.date, typer.Argument(parser=iso_date, metavar="DATE", help="As YYYY-MM-DD.")],
    text: Annotated[str, typer.Argument(help="What happens.")],
    market: MarketOption = None,
    yearly: Annotated[bool, typer.Option("--yearly", help="It comes back on this day each year.")] = False,
) -> None:
    """Retrain on this day, and again once enough later listings exist."""
    from forecourt_app.answers import operating

    chosen = open_market(market)
    operating.add_event(chosen, date, text, yearly)
    say(f"Market {chosen.name} has the event on {date}{' and each year after' if yearly else ''}.")
