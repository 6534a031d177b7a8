"""`watch`."""

from typing import Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import count
from forecourt.errors import ForecourtError
from forecourt_app.cli.deals import SCREENFUL, show_listings
from forecourt_app.cli.options import Format, FormatOption, MarketOption, with_filter_options
from forecourt_app.cli.output import show, write
from forecourt_app.messages import say

app = typer.Typer(
    help="Hear once a day of new good deals, price changes and exits, for a filter or one listing.",
    no_args_is_help=True,
)

NONE_TODAY = "No car matches it today: check its limits, or wait to hear of the first good deal."
NEWS_COLUMNS = ("change", "id", "make", "model", "year", "mileage", "price", "was", "fair_price", "rating")


@app.command()
@with_filter_options
def add(
    filters: dict[str, str],
    listing: Annotated[str | None, typer.Argument(help="A stored advert's URL or id.")] = None,
    market: MarketOption = None,
    anyway: Annotated[
        bool, typer.Option("--anyway", help="Even if no listing has ever had such a name.")
    ] = False,
) -> None:
    """Watch one listing, or the cars that match a filter. The digest goes to FORECOURT_NOTIFY."""
    from forecourt_app.answers.watches import delivery_notes, list_watches, start_watch

    if listing and filters:
        raise ForecourtError("Give either a listing or a filter, not both.")
    chosen = open_market(market)
    watch = start_watch(chosen, listing or chosen.filter(filters), anyway=anyway)
    shown = next(row for row in list_watches(chosen) if row["number"] == watch.number)
    say(f"Watch {watch.number}: {shown['watching']}. It follows {count(shown['cars'], 'car')} today.")
    if watch.filter and shown["cars"]:
        say(f"`forecourt watch preview {watch.number}` lists them.")
    elif watch.filter:
        say(NONE_TODAY, "yellow")
    elif not shown["cars"]:
        say("Its advert is gone: you will hear if the car comes back.", "yellow")
    for note in delivery_notes():
        say(note, "yellow")


@app.command()
@with_filter_options
def preview(
    filters: dict[str, str],
    number: Annotated[int | None, typer.Argument(help="A saved watch, as `watch list` shows it.")] = None,
    market: MarketOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show the cars that a filter or a saved watch matches today. Nothing is saved."""
    from forecourt_app.answers.watches import preview_watch

    if (number is None) != bool(filters):
        raise ForecourtError("Give either a watch's number or a filter.")
    chosen = open_market(market)
    limit = SCREENFUL if format == Format.TABLE else None
    found = preview_watch(chosen, chosen.filter(filters) if number is None else number, limit)
    show_listings(found.cars, format, chosen.row.today)
    more = " --format csv gives them all." if found.total > len(found.cars) else ""
    say(f"It matches {count(found.total, 'car')} today.{more}")
    for note in found.notes:
        say(note, "yellow")
    say(chosen.as_of)


@app.command("list")
def list_all(market: MarketOption = None, format: FormatOption = Format.TABLE) -> None:
    """List the watches."""
    import pandas as pd

    from forecourt_app.answers.watches import COLUMNS, list_watches

    show(pd.DataFrame(list_watches(open_market(market)), columns=COLUMNS), format)


@app.command()
def news(market: MarketOption = None, format: FormatOption = Format.TABLE) -> None:
    """Show what the next digest would say. Nothing is sent."""
    from forecourt_app.answers.watches import waiting_news

    chosen = open_market(market)
    show(waiting_news(chosen).reindex(columns=[*NEWS_COLUMNS, "url"]), format)
    say(chosen.as_of)


@app.command()
def told(
    market: MarketOption = None,
    last: Annotated[int, typer.Option(min=1, max=1000, help="How many digests, the newest first.")] = 1,
) -> None:
    """Show the last digest whole. A service for short messages gets only its best cars."""
    from forecourt_app.answers.watches import told_news

    digests = told_news(open_market(market), last)
    for line in "\n\n".join(f"{digest.title}\n\n{digest.body}" for digest in digests).splitlines():
        write(line)
    if not digests:
        say("There has been no digest yet: `forecourt watch news` shows what the first would say.")


@app.command()
def remove(
    number: Annotated[int, typer.Argument(help="As `watch list` shows it.")], market: MarketOption = None
) -> None:
    """Stop a watch."""
    from forecourt_app.answers.watches import stop_watch

    stop_watch(open_market(market), number)
    say(f"Watch {number} has stopped.")
