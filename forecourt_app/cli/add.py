"""`add`, and `parse`, which shows a saved page in the same way."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forecourt.display.phrases import count
from forecourt_app.cli.options import (
    CurrencyOption,
    Format,
    FormatOption,
    MapOption,
    MarketOption,
    SourceOption,
    UnitOption,
    pairs,
)
from forecourt_app.cli.output import show, write_json
from forecourt_app.messages import say

if TYPE_CHECKING:
    from forecourt.sources.page import Page

SAMPLE_ROWS = 5


def add(
    url: Annotated[str, typer.Argument(help="A page of search results.")],
    market: MarketOption = None,
    source: SourceOption = None,
    currency: CurrencyOption = None,
    unit: UnitOption = None,
    delay: Annotated[float | None, typer.Option(min=0, max=3600, help="Seconds between requests.")] = None,
    mapping: MapOption = None,
) -> None:
    """Follow a search. Tries its first page and shows what was read."""
    from forecourt_app.answers.additions import as_read, check_fits, follow, try_search
    from forecourt_app.answers.destinations import destination, existing_market

    existing_market(market)
    chosen = pairs("--map", mapping, split_at_last=True)
    preview = try_search(url, source, delay).corrected(chosen)
    into = destination(market, currency or preview.currency, unit or preview.unit)
    check_fits(preview, into, unit)
    number = follow(preview, into, delay, public_only=False)
    claimed = "" if preview.page.total is None else f", of {preview.page.total:,} in all"
    read = count(len(preview.page.listings), "listing")
    say(f"Source {preview.source} read {read} on the first page{claimed}.")
    show(as_read(preview.page).head(SAMPLE_ROWS), Format.TABLE, "advert")
    _show_reading(preview.page)
    say(f"Filters: {', '.join(f'{name}={value}' for name, value in preview.filters.items()) or 'none'}.")
    say(f"Terms: {preview.terms}")
    say(f"This source was tested on: {preview.tested_on}")
    for warning in preview.warnings:
        say(warning, "yellow")
    say(f"Market {into.name} ({into.currency}, {into.unit}) has it as search {number}. Next: forecourt run")


def parse(
    page: Annotated[Path, typer.Argument(help="A page saved from a browser.")],
    source: SourceOption = None,
    url: Annotated[str | None, typer.Option(help="The page's address.")] = None,
    mapping: MapOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show what a source reads from a saved page. Stores nothing."""
    from forecourt.display.tables import to_records
    from forecourt.sources.page import Page
    from forecourt.sources.registry import read_saved_page
    from forecourt_app.answers.additions import as_read

    saved = read_saved_page(page, source, url, pairs("--map", mapping, split_at_last=True))
    listings = as_read(saved.page)
    set_aside = as_read(Page(saved.page.reading.set_aside if saved.page.reading else ()))
    if format == Format.JSON:
        paging = {"next_url": saved.page.next_url, "total": saved.page.total}
        return write_json({"listings": to_records(listings), **paging, "set_aside": to_records(set_aside)})
    show(listings, format, "advert")
    if len(set_aside) and format == Format.TABLE:
        say("These were set aside. --map 'set aside=include' takes them too.", "yellow")
        show(set_aside, format, "advert")
    _show_reading(saved.page)
    total = "not stated" if saved.page.total is None else f"{saved.page.total:,}"
    return say(f"Read by {saved.source}. Total: {total}. Next page: {saved.page.next_url or 'none'}.")


def _show_reading(page: "Page") -> None:
    from forecourt.sources.files.pages import page_columns
    from forecourt_app.cli.file_reports import show_columns

    if page.reading:
        say("Its columns, which --map 'COLUMN=FIELD' corrects:")
        show_columns(page_columns(page))
        for note in page.reading.notes:
            say(note, "yellow")
