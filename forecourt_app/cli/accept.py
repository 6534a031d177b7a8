"""`accept`, for a day that history holds because most cars changed alike."""

import datetime as dt
from typing import Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import count
from forecourt.errors import ForecourtError
from forecourt_app.cli.options import MarketOption, iso_date
from forecourt_app.messages import say


def accept(
    day: Annotated[
        dt.date, typer.Argument(parser=iso_date, metavar="YYYY-MM-DD", help="The first day held.")
    ],
    market: MarketOption = None,
    undo: Annotated[bool, typer.Option("--undo", help="Hold the day again.")] = False,
) -> None:
    """Believe a day on which most cars changed alike, such as a dealer's sale."""
    from db.snapshots import accept_change
    from forecourt.history.source_change import ACCEPT_COMMAND
    from forecourt_app.upkeep.catching_up import derive_and_rate

    with (chosen := open_market(market)).writing() as connection:
        if not (concerned := accept_change(connection, chosen.row, day, accepted=not undo)):
            state = "was accepted" if undo else "is held for a change in its source"
            raise ForecourtError(f"No snapshot of {day} {state}: see `forecourt export snapshots`.")
        derive_and_rate(connection, chosen.name)
    snapshots = chosen.snapshots()
    held = snapshots["date"][snapshots["cause"].str.contains(ACCEPT_COMMAND, na=False)].dt.date
    done = "Held" if undo else "Accepted"
    say(f"{done} {count(concerned, 'snapshot')} of {day}, and derived the history again.")
    say(
        f"Still held: {count(len(held), 'snapshot')}, from {held.min()} on."
        if len(held)
        else "None is held now."
    )
