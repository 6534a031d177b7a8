"""`watch`."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.filter_options import with_filter_options
from app.cli.options import Format, FormatOption, MarketOption
from app.cli.output import show
from app.messages import say
from forecourt.display.phrases import count
from forecourt.errors import ForecourtError

if TYPE_CHECKING:
    import sqlalchemy as sa

    from db.markets import MarketRow
    from forecourt.valuation.filters import CarFilter

app = typer.Typer(
    help="Hear once a day of new good deals, price changes and exits, for a filter or one listing.",
    no_args_is_help=True,
)

NEWS_COLUMNS = ("change", "id", "make", "model", "year", "mileage", "price", "was", "fair_price", "rating")


@app.command()
@with_filter_options
def add(
    wanted: "CarFilter",
    listing: Annotated[str | None, typer.Argument(help="A stored advert's URL or id.")] = None,
    market: MarketOption = None,
) -> None:
    """Watch one listing, or the cars that match a filter. The digest goes to FORECOURT_NOTIFY."""
    from app.answers.watches import delivery_notes, list_watches, start_watch
    from db.connection import transaction
    from db.markets import get_market

    if listing and wanted.stated():
        raise ForecourtError("Give either a listing or a filter, not both.")
    with transaction() as connection:
        chosen = get_market(connection, market)
        watch = start_watch(
            connection, chosen, _number_of(connection, chosen, listing) if listing else wanted
        )
        shown = list_watches(connection, chosen).set_index("number").loc[watch.number]
    say(f"Watch {watch.number}: {shown['watching']}. It follows {count(shown['cars'], 'car')} today.")
    for note in delivery_notes():
        say(note, "yellow")


@app.command("list")
def list_all(market: MarketOption = None, format: FormatOption = Format.TABLE) -> None:
    """List the watches."""
    from app.answers.watches import COLUMNS, list_watches
    from db.connection import reading
    from db.markets import get_market

    with reading() as connection:
        show(list_watches(connection, get_market(connection, market))[list(COLUMNS)], format)


@app.command()
def news(market: MarketOption = None, format: FormatOption = Format.TABLE) -> None:
    """Show what the next digest would say. Nothing is sent."""
    from app.answers.watches import waiting_news
    from app.answers.wording import as_of
    from db.connection import reading
    from db.markets import get_market

    with reading() as connection:
        chosen = get_market(connection, market)
        show(waiting_news(connection, chosen).reindex(columns=[*NEWS_COLUMNS, "url"]), format)
    say(as_of(chosen))


@app.command()
def remove(
    number: Annotated[int, typer.Argument(help="As `watch list` shows it.")], market: MarketOption = None
) -> None:
    """Stop a watch."""
    from app.answers.watches import stop_watch
    from db.connection import transaction
    from db.markets import get_market

    with transaction() as connection:
        stop_watch(connection, get_market(connection, market), number)
    say(f"Watch {number} has stopped.")


def _number_of(connection: "sa.Connection", market: "MarketRow", url_or_id: str) -> int:
    from app.answers.adverts import stored_advert
    from db.lookups import read_listing

    if "://" not in url_or_id:
        return int(read_listing(connection, market, url_or_id, None).index[0])
    if (found := stored_advert(connection, market, url_or_id)).empty:
        raise ForecourtError(
            f"Market {market.name} has not seen this advert: `forecourt add` a search that shows it."
        )
    return int(found.index[0])
