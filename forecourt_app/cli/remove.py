"""`remove`, so that no mistake is permanent."""

import datetime as dt
import sys
from typing import Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import count
from forecourt.errors import ForecourtError
from forecourt_app.cli.options import MarketOption, YesOption, iso_date
from forecourt_app.messages import say

app = typer.Typer(
    help="Take back an import, a search, a crawled day, an event or a market.", no_args_is_help=True
)


@app.command("import")
def remove_import(
    number: Annotated[int, typer.Argument(help="From `forecourt list imports`.")], market: MarketOption = None
) -> None:
    """Forget an import, and derive the history again without it."""
    from forecourt_app.answers import additions

    removed = additions.remove_import(chosen := open_market(market), number)
    _say_removed(removed, chosen.row.champion)


@app.command("search")
def remove_search(
    search: Annotated[str, typer.Argument(help="Its URL, or its number from `forecourt list searches`.")],
    market: MarketOption = None,
    keep_history: Annotated[bool, typer.Option("--keep-history", help="Only stop crawling it.")] = False,
    yes: YesOption = False,
) -> None:
    """Forget a search and all that it showed, and derive the history again."""
    from forecourt_app.answers import additions, operating

    chosen = open_market(market)
    if keep_history:
        number = operating.stop_following(chosen, search)
        return say(f"Search {number} is no longer crawled. `forecourt add` takes it up again.")
    number = operating.find_search(chosen, search)
    _confirm(f"Search {number}'s snapshots cannot be crawled again", yes)
    return _say_removed(additions.remove_search(chosen, str(number)), chosen.row.champion)


@app.command("day")
def remove_day(
    day: Annotated[dt.date, typer.Argument(parser=iso_date, metavar="YYYY-MM-DD")],
    market: MarketOption = None,
    yes: YesOption = False,
) -> None:
    """Forget what every search showed on one day, and derive the history again."""
    from forecourt_app.answers import additions

    chosen = open_market(market)
    _confirm(f"The crawls of {day} will be lost", yes)
    _say_removed(additions.remove_crawled_day(chosen, day), chosen.row.champion)


@app.command("event")
def remove_event(
    number: Annotated[int, typer.Argument(help="From `forecourt list events`.")], market: MarketOption = None
) -> None:
    """Take an event out of the calendar."""
    from forecourt_app.answers import operating

    operating.remove_event(open_market(market), number)
    say(f"Removed event {number}.")


@app.command("market")
def remove_market(name: Annotated[str, typer.Argument()], yes: YesOption = False) -> None:
    """Forget a market, with its listings and models."""
    from forecourt_app.answers import home

    chosen = home.stored_market(name)
    _confirm(f"Market {chosen.name}'s history and models will be lost", yes)
    home.remove_market(chosen)
    say(f"Removed market {chosen.name}.")


def _confirm(loss: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise ForecourtError(f"{loss}: add --yes to go ahead.")
    typer.confirm(f"{loss}. Go ahead?", abort=True, err=True)


def _say_removed(snapshots: int, champion: int | None) -> None:
    say(f"Removed {count(snapshots, 'snapshot')} and derived the history again.")
    if champion and snapshots:
        say("A model that learnt from them gives no verdicts until `forecourt retrain` or the next run.")
