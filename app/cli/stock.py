"""`stock`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import Format, FormatOption, MapOption, MarketOption, SetOption, UnitOption, pairs
from forecourt.errors import ForecourtError

if TYPE_CHECKING:
    pass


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
