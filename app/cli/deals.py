"""`deals`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.filter_options import with_filter_options
from app.cli.options import Format, FormatOption, MarketOption

if TYPE_CHECKING:
    from forecourt.valuation.filters import CarFilter

SCREENFUL = 20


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
