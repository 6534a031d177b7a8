"""`choose`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import distance, money, whole
from forecourt_app.cli.deals import show_listings
from forecourt_app.cli.options import Format, FormatOption, MarketOption, PerYearOption, with_filter_options
from forecourt_app.cli.output import show, write, write_table
from forecourt_app.messages import say, say_each

if TYPE_CHECKING:
    from forecourt_app.answers.choosing import Choice
    from forecourt_app.answers.market import Market

MODELS_SHOWN = 10
HEADER = ("Model", "Year", "Mileage", "Price", "On offer", "In 3 years", "Loss a year")


@with_filter_options
def choose(
    filters: dict[str, str],
    budget: Annotated[str, typer.Option(metavar="NUMBER", help="The most that you will pay.")],
    market: MarketOption = None,
    per_year: PerYearOption = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help=f"How many models. Default: {MODELS_SHOWN} in a table, else all."),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say what a budget buys of each model, what such a car will lose, and which adverts are best."""
    chosen = open_market(market)
    found = chosen.find_choice(
        budget, filters, per_year, limit or (MODELS_SHOWN if format == Format.TABLE else None)
    )
    if format != Format.TABLE:
        show(found.table, format)
    elif found.total:
        _write_models(chosen, found)
    say(found.summary + (" --limit shows more models." if found.total > len(found.models) else ""))
    say_each(found.notes + found.footer)


def _write_models(market: "Market", found: "Choice") -> None:
    cost = partial(money, currency=market.currency)
    rows = [
        (
            " ".join(name for name in (row["make"], row["family"]) if isinstance(name, str)),
            whole(row["year"]),
            distance(row["mileage"], market.unit),
            cost(row["price"]),
            f"{row['on_offer']:,}",
            cost(row["value_3y"]),
            cost(row["yearly_loss"]),
        )
        for row in found.models.to_dict("records")
    ]
    write_table(HEADER, rows, set(HEADER[1:]))
    if len(found.adverts):
        write()
        write("The best adverts for each", "bold")
        places = found.models.index.get_indexer(found.adverts["model_key"])
        adverts = found.adverts.iloc[places.argsort(kind="stable")]
        show_listings(adverts, Format.TABLE, market.row.today, without=["fair_price", "gone_7d"])
