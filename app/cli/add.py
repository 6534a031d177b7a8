"""`add`, and `parse`, which shows a saved page in the same way."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import CurrencyOption, Format, FormatOption, MarketOption, SourceOption, UnitOption
from app.cli.output import show, write_json
from app.messages import say
from forecourt.display.phrases import count
from forecourt.errors import ForecourtError

if TYPE_CHECKING:
    import pandas as pd

    from forecourt.sources.page import Page

BRIEF = ("id", "make", "model", "trim", "year", "mileage", "fuel", "gearbox", "price", "currency")
SAMPLE_ROWS = 5


def add(
    url: Annotated[str, typer.Argument(help="A page of search results.")],
    market: MarketOption = None,
    source: SourceOption = None,
    currency: CurrencyOption = None,
    unit: UnitOption = None,
    delay: Annotated[float | None, typer.Option(min=0, max=3600, help="Seconds between requests.")] = None,
) -> None:
    """Follow a search. Tries its first page and shows what was read."""
    from app.cli.new_market import destination, existing_market
    from db.connection import transaction
    from db.crawls import SharedPacer
    from db.markets import create_market
    from db.searches import add_search
    from forecourt.crawling.preview import preview_search
    from forecourt.crawling.search import Search
    from forecourt.sources.urls import checked, first_page

    existing_market(market)
    preview = preview_search(url, SharedPacer(), source, delay)
    into = destination(market, currency or preview.currency, unit or preview.unit)
    stated = {listing.currency for listing in preview.page.listings if listing.currency}
    if stated and into.currency not in stated:
        raise ForecourtError(
            f"The page's prices are in {min(stated)}, not {into.currency}: add it to such a market."
        )
    if unit and unit != into.unit and preview.unit is None:
        raise ForecourtError(
            f"The page names no unit, so its mileages would be read in market {into.name}'s {into.unit}: "
            f"use another --market for {unit}."
        )
    search = Search(first_page(checked(url)), preview.source, into.currency, into.unit, delay)
    with transaction() as connection:
        stored = create_market(connection, into.name, into.currency, into.unit)
        number = add_search(connection, stored, search, preview.site, preview.filters)
    claimed = "" if preview.page.total is None else f", of {preview.page.total:,} in all"
    read = count(len(preview.page.listings), "listing")
    say(f"Source {preview.source} read {read} on the first page{claimed}.")
    show(_as_read(preview.page).head(SAMPLE_ROWS), Format.TABLE, BRIEF)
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
    format: FormatOption = Format.TABLE,
) -> None:
    """Show what a source reads from a saved page. Stores nothing."""
    from forecourt.display.tables import to_records
    from forecourt.sources.registry import read_saved_page

    saved = read_saved_page(page, source, url)
    listings = _as_read(saved.page)
    if format == Format.JSON:
        paging = {"next_url": saved.page.next_url, "total": saved.page.total}
        return write_json({"listings": to_records(listings)} | paging)
    show(listings, format, BRIEF)
    total = "not stated" if saved.page.total is None else f"{saved.page.total:,}"
    return say(f"Read by {saved.source}. Total: {total}. Next page: {saved.page.next_url or 'none'}.")


def _as_read(page: "Page") -> "pd.DataFrame":
    """In our words, but in each advert's own currency and unit."""
    from app.answers.listing_table import with_plain_extras
    from forecourt.listings.normalise import normalise
    from forecourt.listings.record import to_frame

    read = to_frame(page.listings)
    own = read[["currency", "unit"]]
    listings = normalise(read.drop(columns=own.columns), currency="", unit="km")
    return with_plain_extras(listings.assign(date=None, **own))
