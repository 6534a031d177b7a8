"""`accept`, for a day that history holds because most cars changed alike."""

import datetime as dt
from typing import Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import count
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
    from forecourt_app.answers.operating import accept_day, count_excluded

    chosen = open_market(market)
    excluded_before = count_excluded(chosen)
    concerned, held = accept_day(chosen, day, accepted=not undo)
    done = "Held" if undo else "Accepted"
    say(f"{done} {count(concerned, 'snapshot')} of {day}, and derived the history again.")
    say(f"Still held: {count(len(held), 'snapshot')}, from {held[0]} on." if held else "None is held now.")
    if not undo and (newly := count_excluded(chosen) - excluded_before) > 0:
        doubt = f"It makes {count(newly, 'more listing')} implausible, so the change may not be real"
        say(f"{doubt}: `forecourt accept {day} --undo` holds the day again.", "yellow")
