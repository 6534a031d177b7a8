"""`deals`."""

from typing import Annotated, Literal

import typer

from app.cli.options import Format, FormatOption, MarketOption, with_filter_options
from app.cli.output import show
from app.messages import say
from forecourt import open_market
from forecourt.display.phrases import ASKING, car_name, chance, count

BRIEF = ("car", "mileage", "price", "fair_price", "rating", "days_on_market", "gone_7d", "link")
SCREENFUL = 20


@with_filter_options
def deals(
    filters: dict[str, str],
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
    from app.answers.listing_table import listing_table
    from forecourt.pricing.rating import Rating
    from forecourt.valuation.deals import TOO_GOOD

    if limit is None and (format == Format.TABLE or page > 1):
        limit = SCREENFUL
    chosen = open_market(market)
    found = chosen.find_deals(chosen.filter(filters), suspicious, sort, limit, page)
    rows = listing_table(found.rows)
    if format == Format.TABLE:
        rows = rows.assign(
            car=list(map(car_name, rows.to_dict("records"))),
            link=rows["url"].fillna(rows["id"]),
            gone_7d=rows["gone_7d"].map(chance),
        )
    show(rows, format, BRIEF)
    apart = f", and {found.suspicious:,} suspiciously low" if found.suspicious else ""
    has_more = limit and page * limit < found.total
    more = " --page shows more, and --format csv gives them all." if has_more else ""
    say(f"{count(found.sound, 'deal')}{apart}.{more}")
    if (rows["rating"] == Rating.SUSPICIOUSLY_LOW).any():
        say(f"Suspiciously low: {TOO_GOOD}", "yellow")
    say(f"{chosen.as_of} {ASKING}")
