"""`deals`, `stock` and `watch`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import watching
from app.cli.filter_options import with_filter_options
from app.cli.options import Format, FormatOption, MapOption, MarketOption, SetOption, UnitOption, pairs
from forecourt.errors import ForecourtError

if TYPE_CHECKING:
    from forecourt.valuation.filters import CarFilter

app = typer.Typer()
app.add_typer(watching.app, name="watch")

SCREENFUL = 20


@app.command()
@with_filter_options
def deals(
    wanted: "CarFilter",
    market: MarketOption = None,
    sort: Annotated[
        Literal["best", "saving", "price", "mileage", "newest"],
        typer.Option(help="`best` weighs the saving against the uncertainty of the fair price."),
    ] = "best",
    suspicious: Annotated[
        bool | None, typer.Option(help="Only the suspiciously low, or none of them. Default: they come last.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"Rows a page. Default: {SCREENFUL} in a table, else all.")
    ] = None,
    page: Annotated[int, typer.Option(min=1)] = 1,
    format: FormatOption = Format.TABLE,
) -> None:
    """List live listings that ask less than their fair price, the surest saving first."""
    from app.answers.deals import find_deals
    from app.cli.lists import show_deals
    from db.connection import reading
    from db.deals import Kind
    from db.markets import get_market

    kind: Kind = "all" if suspicious is None else "suspicious" if suspicious else "sound"
    if limit is None and (format == Format.TABLE or page > 1):
        limit = SCREENFUL
    with reading() as connection:
        chosen = get_market(connection, market)
        found = find_deals(connection, chosen, wanted, kind, sort, limit, page)
    show_deals(chosen, found, format, has_more=bool(limit and page * limit < found.total(kind)))


@app.command()
def stock(
    file: Annotated[Path, typer.Argument(help="A row for each car; a cost and a stock date if you like.")],
    market: MarketOption = None,
    days: Annotated[
        int | None, typer.Option("--days", "--target-days", help="Suggest a price to go in these days: 30.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a .csv or .xlsx file.")] = None,
    mapping: MapOption = None,
    constants: SetOption = None,
    unit: UnitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Review a dealer's stock: price against the market, rivals, supply, odds and a suggested price."""
    if output and output.suffix.lower() not in (".csv", ".xlsx"):
        raise ForecourtError("Give --output a name that ends in .csv or .xlsx.")
    if output and output.exists() and file.exists() and output.samefile(file):
        raise ForecourtError("--output would overwrite the stock list: give it another name.")
    from app.answers.stock import review_stock
    from app.cli.lists import show_stock
    from app.cli.valuations import read_file
    from db.connection import reading
    from db.markets import get_market

    with reading() as connection:
        chosen = get_market(connection, market)
        chosen.require_champion()
        columns = pairs("--map", mapping, split_at_last=True)
        read = read_file(chosen, file, columns, pairs("--set", constants), unit)
        review = review_stock(connection, chosen, read, days)
    show_stock(review, format, output)
