"""`deals`."""

import datetime as dt
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from forecourt import open_market
from forecourt.display.phrases import ASKING, car_name, chance, count
from forecourt_app.cli.options import Format, FormatOption, MarketOption, with_filter_options
from forecourt_app.cli.output import show
from forecourt_app.messages import say

if TYPE_CHECKING:
    import pandas as pd

SCREENFUL = 20
_SHOWN_IF_STATED = ("fuel", "gearbox", "location", "caution", "gone_7d")


@with_filter_options
def deals(
    filters: dict[str, str],
    market: MarketOption = None,
    sort: Annotated[
        Literal["best", "saving", "price", "mileage", "newest"],
        typer.Option(help="`best` weighs the saving, how sure it is, and how long the car has stood."),
    ] = "best",
    suspicious: Annotated[
        bool | None, typer.Option(help="Only the suspiciously low, or none of them. Default: they come last.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"Rows a page. Default: {SCREENFUL} in a table, else all.")
    ] = None,
    page: Annotated[int, typer.Option(min=1)] = 1,
    margin: Annotated[
        str | None, typer.Option(help="Only cars that would leave a dealer this much, such as 1500 or 10%.")
    ] = None,
    preparation: Annotated[str | None, typer.Option(help="What it costs to make a car ready.")] = None,
    holding_cost: Annotated[str | None, typer.Option(help="What a day in stock costs. Default: 0.")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List live listings that are rated good or great, the best buy first."""
    from forecourt.pricing.rating import Rating
    from forecourt.valuation.deals import TOO_GOOD

    if limit is None and (format == Format.TABLE or page > 1):
        limit = SCREENFUL
    chosen = open_market(market)
    wanted = chosen.filter(filters)
    costs = chosen.costs_if_given(margin, preparation, holding_cost)
    found = chosen.find_deals(wanted, suspicious, sort, limit, page, costs)
    show_listings(
        found.rows, format, chosen.row.today, without=["days_on_market", "gone_7d"] if costs else []
    )
    apart = f", and {found.suspicious:,} suspiciously low" if found.suspicious else ""
    has_more = limit and page * limit < found.total
    more = " --page shows more, and --format csv gives them all." if has_more else ""
    among = f" ({wanted.in_words(chosen.currency, chosen.unit)})" if filters else ""
    say(f"{count(found.sound, 'deal')}{apart}{among}.{more}")
    for note in found.notes:
        say(note, "yellow")
    if (found.rows["rating"] == Rating.SUSPICIOUSLY_LOW).any():
        say(f"Suspiciously low: {TOO_GOOD}", "yellow")
    say(f"{chosen.as_of} {ASKING}")


def show_listings(
    rated: "pd.DataFrame", format: Format, today: dt.date | None, without: Sequence[str] = ()
) -> None:
    from forecourt_app.answers.listing_table import listing_table

    rows = listing_table(rated)
    if format == Format.TABLE:
        unstated = [name for name in _SHOWN_IF_STATED if rows[name].isna().all()]
        rows = rows.assign(
            car=[
                car_name(row) + _if_unseen(row["last_seen"].date(), today) for row in rows.to_dict("records")
            ],
            rating=rows["rating"].mask(rows["firmness"] == "rough", rows["rating"] + ", roughly"),
            link=rows["url"].fillna(rows["id"]),
            gone_7d=rows["gone_7d"].map(chance),
        ).drop(columns=[*unstated, *without])
    show(rows, format, "deals")


def _if_unseen(last_seen: dt.date, today: dt.date | None) -> str:
    return "" if last_seen == today else f" (last seen {last_seen})"
