"""`changes`."""

from pathlib import Path
from typing import Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import car_name
from forecourt_app.cli.car_files import read_stock_file, refuse_without_file
from forecourt_app.cli.options import (
    EncodingOption,
    Format,
    FormatOption,
    MapOption,
    MarketOption,
    ScaleOption,
    with_filter_options,
)
from forecourt_app.cli.output import show
from forecourt_app.messages import say

# A screen shows this many rows of each kind of change.
SCREENFUL = 15


@with_filter_options
def changes(
    filters: dict[str, str],
    stock: Annotated[
        Path | None, typer.Argument(help="A stock list: only each car's close rivals are shown.")
    ] = None,
    market: MarketOption = None,
    kept: Annotated[bool, typer.Option("--kept", help="The same, for the kept stock.")] = False,
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="The first day shown. Default: the market's last 7 days."),
    ] = None,
    mapping: MapOption = None,
    scales: ScaleOption = None,
    encoding: EncodingOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List rivals' new adverts, cuts and exits, for a filter or for the cars of a stock list."""
    refuse_without_file(stock, mapping, scales, encoding, give="a stock list")
    chosen = open_market(market)
    read = read_stock_file(chosen, stock, mapping, scales, encoding) if stock else None
    found = chosen.find_changes(
        since, chosen.filter(filters), read, SCREENFUL if format == Format.TABLE else None, kept
    )
    rows = found.table
    if format == Format.TABLE:
        rows = rows.assign(
            car=list(map(car_name, rows.to_dict("records"))), link=rows["url"].fillna(rows["id"])
        )
    show(rows, format, "changes")
    more = " --format csv gives them all." if sum(found.counts.values()) > len(rows) else ""
    say(f"{found.summary}{more}")
    for note in found.notes:
        say(note, "yellow")
    say(chosen.as_of)
