"""Putting a search or an import into a market, listing its cars, and taking it out again."""

import datetime as dt
from collections.abc import Iterable, Sequence

import pandas as pd
import sqlalchemy as sa

from db import imports, searches
from db.connection import transaction
from db.crawls import SharedPacer
from db.given_cars import read_by_verdict
from db.markets import create_market, find_market, lock_for_writing, remove_market
from db.sightings import store_snapshots
from forecourt.crawling.preview import Preview, preview_search
from forecourt.crawling.search import Search
from forecourt.display.tables import with_notes
from forecourt.errors import ForecourtError
from forecourt.listings.normalise import normalise
from forecourt.listings.record import Unit, to_frame
from forecourt.listings.snapshot import Snapshot
from forecourt.markets import MarketRow
from forecourt.sources.files.remembered import Corrections
from forecourt.sources.layout import Layout
from forecourt.sources.page import Page
from forecourt.valuation.deals import caution
from forecourt.valuation.filters import CarFilter
from forecourt_app.answers.destinations import Destination
from forecourt_app.answers.filter_names import filter_notes
from forecourt_app.answers.listing_table import with_plain_extras
from forecourt_app.answers.market import Market
from forecourt_app.upkeep.catching_up import derive_and_rate


def as_read(page: Page) -> pd.DataFrame:
    """Return a page's listings, normalised, but each in its own currency and unit."""
    read = to_frame(page.listings)
    own = read[["currency", "unit"]]
    listings = normalise(read.drop(columns=own.columns), currency="", unit="km")
    return with_plain_extras(listings.assign(date=None, **own))


def try_search(
    url: str, source: str | None = None, delay_seconds: float | None = None, public_only: bool = False
) -> Preview:
    """Read a search's first page, at the pace that every crawl of that host shares."""
    return preview_search(url, SharedPacer(), source, delay_seconds, public_only=public_only)


def check_fits(preview: Preview, into: Destination, unit: Unit | None) -> None:
    """Refuse a search whose currency or unit does not fit the market.

    `unit` is what the user says that the site counts in.
    """
    preview.page.require_currency(into.currency)
    if unit and unit != into.unit and preview.unit is None:
        raise ForecourtError(
            f"The page names no unit, so its mileages would be read in market {into.name}'s {into.unit}: "
            f"use another --market for {unit}."
        )


def follow(preview: Preview, into: Destination, delay_seconds: float | None, public_only: bool) -> int:
    """Add a search to a market, making the market if it is new. Returns the search's number."""
    layout = preview.page.reading.layout if preview.page.reading else Layout()
    search = Search(preview.url, preview.source, into.currency, into.unit, delay_seconds, layout, public_only)
    with transaction() as connection:
        return searches.add_search(
            connection, open_for_writing(connection, into), search, preview.site, preview.filters
        )


def open_for_writing(connection: sa.Connection, into: Destination) -> MarketRow:
    create_market(connection, into.name, into.currency, into.unit)
    return lock_for_writing(connection, into.name)


def import_snapshots(
    connection: sa.Connection,
    market: MarketRow,
    paths: str,
    snapshots: Sequence[Snapshot],
    corrections: Corrections,
) -> imports.StoredImport:
    """Store the snapshots as one import, derive the history, and rate the listings."""
    stored = imports.store_import(connection, market, paths, snapshots)
    imports.remember_corrections(connection, market, stored.number, corrections)
    derive_and_rate(connection, market.name)
    return stored


def remove_import(market: Market, number: int) -> int:
    """Remove an import and derive the history again. Returns the number of snapshots removed."""
    with market.writing() as connection:
        removed = imports.remove_import(connection, market.row, number)
        market.row = derive_and_rate(connection, market.name)
    return removed


def remove_search(market: Market, number_or_url: str) -> int:
    with market.writing() as connection:
        removed = searches.remove_search(
            connection, market.row, searches.find_search(connection, market.row, number_or_url)
        )
        market.row = derive_and_rate(connection, market.name)
    return removed


def remove_crawled_day(market: Market, day: dt.date) -> int:
    with market.writing() as connection:
        removed = searches.remove_crawled_day(connection, market.row, day)
        market.row = derive_and_rate(connection, market.name)
    return removed


def cars_given(
    market: Market,
    search: int | None,
    imported: int | None,
    wanted: CarFilter,
    skip: int,
    limit: int,
) -> tuple[pd.DataFrame, int, int]:
    """Return the page of cars and the two counts of `read_by_verdict`, with each car's `caution` added."""
    with market.reading() as connection:
        cars, total, rated = read_by_verdict(connection, market.row, search, imported, wanted, skip, limit)
        notes = filter_notes(connection, market.row, wanted, total > 0)
    return with_notes(wanted.with_distances(cars.assign(caution=caution(cars))), notes), total, rated


def store_made_up_past(
    name: str, preview: Preview, currency: str, unit: Unit, past: Iterable[Snapshot]
) -> int:
    """Make a made-up market afresh, as if a search had shown those snapshots. Returns the search's number."""
    with transaction() as connection:
        if earlier := find_market(connection, name):
            remove_market(connection, earlier)
        market = create_market(connection, name, currency, unit, made_up=True)
        search = Search(preview.url, preview.source, currency, unit)
        number = searches.add_search(connection, market, search, preview.site, {})
        store_snapshots(connection, market, past, search_id=number)
        derive_and_rate(connection, name)
    return number
