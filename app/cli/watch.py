"""`watch`."""

from typing import Annotated

import typer

from app.cli.options import Format, FormatOption, MarketOption, with_filter_options
from app.cli.output import show
from app.messages import say
from forecourt import open_market
from forecourt.display.phrases import count
from forecourt.errors import ForecourtError

app = typer.Typer(
    help="Hear once a day of new good deals, price changes and exits, for a filter or one listing.",
    no_args_is_help=True,
)

NEWS_COLUMNS = ("change", "id", "make", "model", "year", "mileage", "price", "was", "fair_price", "rating")


@app.command()
@with_filter_options
def add(
    filters: dict[str, str],
    listing: Annotated[str | None, typer.Argument(help="A stored advert's URL or id.")] = None,
    market: MarketOption = None,
) -> None:
    """Watch one listing, or the cars that match a filter. The digest goes to FORECOURT_NOTIFY."""
    from app.answers.watches import delivery_notes, list_watches, start_watch

    if listing and filters:
        raise ForecourtError("Give either a listing or a filter, not both.")
    chosen = open_market(market)
    watch = start_watch(chosen, listing or chosen.filter(filters))
    shown = list_watches(chosen).set_index("number").loc[watch.number]
    say(f"Watch {watch.number}: {shown['watching']}. It follows {count(shown['cars'], 'car')} today.")
    for note in delivery_notes():
        say(note, "yellow")


@app.command("list")
def list_all(market: MarketOption = None, format: FormatOption = Format.TABLE) -> None:
    """List the watches."""
    from app.answers.watches import COLUMNS, list_watches

    show(list_watches(open_market(market))[list(COLUMNS)], format)


@app.command()
def news(market: MarketOption = None, format: FormatOption = Format.TABLE) -> None:
    """Show what the next digest would say. Nothing is sent."""
    from app.answers.watches import waiting_news

    chosen = open_market(market)
    show(waiting_news(chosen).reindex(columns=[*NEWS_COLUMNS, "url"]), format)
    say(chosen.as_of)


@app.command()
def remove(
    number: Annotated[int, typer.Argument(help="As `watch list` shows it.")], market: MarketOption = None
) -> None:
    """Stop a watch."""
    from app.answers.watches import stop_watch

    stop_watch(open_market(market), number)
    say(f"Watch {number} has stopped.")
