"""Searches and files that a web visitor has given but not yet added, read with the visitor's corrections."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from db.connection import reading, transaction
from db.listings import count_named
from db.searches import markets_of_site
from forecourt.crawling.preview import Preview
from forecourt.errors import ForecourtError
from forecourt.history.sightings import fingerprints
from forecourt.listings.currencies import currencies_in
from forecourt.listings.normalise import normalise
from forecourt.listings.record import Unit, to_frame
from forecourt.listings.snapshot import FILE_SITE, Snapshot
from forecourt.listings.units import distance_unit, units_beside
from forecourt.markets import MarketRow
from forecourt.sources.document import Document
from forecourt.sources.files.days import FileDay, file_days
from forecourt.sources.files.folders import is_page_name
from forecourt.sources.files.headers import field_names, read_header
from forecourt.sources.files.options import IGNORE, ImportOptions
from forecourt.sources.files.pages import read_page
from forecourt.sources.files.remembered import Corrections
from forecourt.sources.files.report import FileReport
from forecourt.sources.files.snapshots import read_import
from forecourt.sources.files.table import Table, read_table
from forecourt.sources.layout import choices_for
from forecourt.sources.page import Page, usual_currency, usual_unit
from forecourt.sources.registry import SavedPage, read_document, source_named
from forecourt_app.answers.additions import check_fits, follow, import_snapshots, open_for_writing
from forecourt_app.answers.destinations import Destination, destination

PASTED = "pasted page"
_EXAMPLES = 3
# A table's currency and unit are looked for in this many of its first rows.
_FIRST_ROWS = 50


@dataclass(frozen=True)
class Column:
    name: str
    # None if it is not used.
    field: str | None
    examples: tuple[str, ...]
    choices: tuple[str, ...]
    # Whether it comes from a web page. Such a column's name is one that only a programmer could read.
    is_of_page: bool


@dataclass(frozen=True)
class Hints:
    """What the cars say of the market that they belong in."""

    # The cars' site. It is FILE_SITE for a table, and empty where a page does not say.
    site: str
    # The possible currencies. A sign such as $ gives several.
    currencies: tuple[str, ...]
    unit: Unit | None
    # The names of the columns, if the cars came in a table.
    header: tuple[str, ...] = ()

    def unit_in(self, market: MarketRow) -> Unit:
        """The unit that the cars state, else that of this feed's earlier files, else the market's."""
        options = destination(market.name, None, None).import_options()
        return self.unit or options.for_feed(FILE_SITE, self.header)[0].file_unit or market.unit


@dataclass(frozen=True)
class Reading:
    cars: pd.DataFrame
    columns: list[Column]
    reports: list[FileReport] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)
    corrections: Corrections = field(default_factory=Corrections)


@dataclass(frozen=True)
class Added:
    # The search's or the import's number. None if all of it had been stored before.
    number: int | None
    rows: int


@dataclass(frozen=True)
class SearchDraft:
    preview: Preview

    @property
    def hints(self) -> Hints:
        preview = self.preview
        currencies = (preview.currency,) if preview.currency else _currencies(preview.page)
        return Hints(preview.site, currencies, preview.unit)

    @property
    def terms(self) -> list[str]:
        return [self.preview.terms]

    def columns(self, options: ImportOptions) -> list[Column]:
        return _page_columns(self.preview.page)

    def read(self, into: Destination, options: ImportOptions) -> Reading:
        preview = self.preview.corrected(options.mapping)
        check_fits(preview, into, options.file_unit)
        page = preview.page
        notes = (*(page.reading.notes if page.reading else ()), *preview.warnings)
        cars = normalise(to_frame(page.listings), into.currency, into.unit)
        return Reading(cars, _page_columns(page), [FileReport(preview.site, len(cars), notes=notes)])

    def add(self, into: Destination, options: ImportOptions) -> Added:
        preview = self.preview.corrected(options.mapping)
        check_fits(preview, into, options.file_unit)
        return Added(
            follow(preview, into, None, public_only=True), preview.page.total or len(preview.page.listings)
        )


class ImportDraft:
    """Pages stay in memory. Tables are on the disk only while they are read."""

    def __init__(self, files: Mapping[str, bytes], pasted: Document | None = None) -> None:
        self._tables = {name: data for name, data in files.items() if not is_page_name(name, data)}
        self._pages = {PASTED: pasted} if pasted else {}
        self._first: dict[str, SavedPage] = {}
        for name in [*self._pages, *(name for name in files if name not in self._tables)]:
            try:
                self._pages.setdefault(name, pasted or Document.decode_saved(files[name]))
                self._first[name] = read_document(self._pages[name])
            except ForecourtError as error:
                raise error if pasted else ForecourtError(f"{name}: {error}") from None
        if not self._tables and not any(saved.page.listings for saved in self._first.values()):
            raise ForecourtError("The page says that its search found no cars.")
        self.hints = self._hints()

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(source_named(saved.source).terms for saved in self._first.values()))

    def columns(self, options: ImportOptions) -> list[Column]:
        """Return the columns as far as their names tell, since a full reading may need a correction."""
        columns = [column for saved in self._first.values() for column in _page_columns(saved.page)]
        for table in self._first_table(options):
            columns += table_columns(table, {name: read_header(name).field for name in table.header})
        return _distinct(columns)

    def read(self, into: Destination, options: ImportOptions) -> Reading:
        days = file_days([Path(name) for name in self._pages], options)
        # What is pasted was on the screen today.
        days[Path(PASTED)] = FileDay(options.date or options.today)
        pages = [
            read_page(document, name, days[Path(name)], options) for name, document in self._pages.items()
        ]
        columns = [column for page in pages for column in _page_columns(page.page)]
        reports = [page.report for page in pages]
        snapshots = [found for page in pages for found in page.snapshots]
        corrections = reduce(or_, (page.corrections for page in pages), Corrections())
        if self._tables:
            of_pages = {column.name for column in columns}
            options = replace(
                options, mapping={key: name for key, name in options.mapping.items() if key not in of_pages}
            )
            with self._on_disk() as paths:
                read = read_import(paths, options)
            fields = {column.column: column.field for report in read.reports for column in report.columns}
            columns += [
                column for table in self._first_table(options) for column in table_columns(table, fields)
            ]
            reports, snapshots = reports + read.reports, snapshots + read.snapshots
            corrections |= read.corrections
        if not snapshots:
            raise ForecourtError("No cars were found in it.")
        cars = pd.concat([snapshot.listings for snapshot in snapshots], ignore_index=True)
        return Reading(
            cars, _distinct(columns), reports, sorted(snapshots, key=lambda found: found.day), corrections
        )

    def add(self, into: Destination, options: ImportOptions) -> Added:
        read = self.read(into, options)
        if read.cars["price"].isna().all():
            raise ForecourtError("No car has a price: say below which column holds it.")
        sites = {
            name: saved.site for name, saved in self._first.items() if name == PASTED and "." in saved.site
        }
        names = ", ".join(
            f"{name} of {sites[name]}" if name in sites else name for name in [*self._pages, *self._tables]
        )
        with transaction() as connection:
            stored = import_snapshots(
                connection, open_for_writing(connection, into), names, read.snapshots, read.corrections
            )
        return Added(stored.number, len(read.cars))

    def _hints(self) -> Hints:
        for saved in self._first.values():
            if saved.page.listings:
                name = saved.site if "." in saved.site else ""
                return Hints(name, _currencies(saved.page), usual_unit(saved.page.listings))
        # Any currency will do to find the header.
        for table in self._first_table(ImportOptions("EUR", "km", site=FILE_SITE)):
            stated = {
                read_header(name).field: " ".join([name, *_first_cells(table, at)])
                for at, name in reversed(list(enumerate(table.header)))
            }
            currencies = currencies_in(stated.get("currency", "")) or currencies_in(stated.get("price", ""))
            return Hints(
                FILE_SITE, currencies, distance_unit(units_beside(stated.get("mileage", ""))), table.header
            )
        return Hints(FILE_SITE, (), None)

    def _first_table(self, options: ImportOptions) -> list[Table]:
        """Return a list of just the first table, or an empty one if it cannot be opened.

        One is enough, since files that are dropped together are mostly alike.
        """
        with self._on_disk() as paths, suppress(ForecourtError):
            return [read_table(path, options) for path in paths[:1]]
        return []

    @contextmanager
    def _on_disk(self) -> Iterator[list[Path]]:
        with TemporaryDirectory(prefix="forecourt-") as folder:
            for name, data in self._tables.items():
                (Path(folder) / name).write_bytes(data)
            yield [Path(folder) / name for name in self._tables]


Draft = SearchDraft | ImportDraft


def markets_with_site(site: str) -> set[str]:
    """Return the names of the markets that have a search or a snapshot of that site."""
    with reading() as connection:
        return markets_of_site(connection, site)


def count_known(into: Destination, read: Reading, site: str) -> int:
    """How many of the cars have an id that the market already has."""
    if into.market is None:
        return 0
    ids = [(each.site, each.listings["id"]) for each in read.snapshots] or [(site, read.cars["id"])]
    names = set(fingerprints(f"{of_site}:{id}" for of_site, its in ids for id in its).tolist())
    with reading() as connection:
        return count_named(connection, into.market, names)


def safe_name(given: str | None) -> str:
    """Make an upload's name safe to quote in messages and to use as a file name, with no path in it."""
    return re.sub(r"[^\w .-]", "_", given or "")[-60:].strip(". ") or "upload"


def _currencies(page: Page) -> tuple[str, ...]:
    priced = [listing for listing in page.listings if listing.price]
    if 2 * sum(bool(listing.currency) for listing in priced) > len(priced):
        return (usual_currency(priced) or "",)
    return tuple(page.reading.layout.currencies) if page.reading else ()


def _page_columns(page: Page) -> list[Column]:
    columns = page.reading.columns if page.reading else ()
    return [
        Column(column.name, column.field, column.examples, choices_for(column.name), is_of_page=True)
        for column in columns
    ]


def table_columns(table: Table, fields: Mapping[str, str | None]) -> list[Column]:
    named = [(at, name) for at, name in enumerate(table.header) if name]
    choices = (*field_names(), IGNORE)
    return [
        Column(name, fields.get(name), tuple(_first_cells(table, at)[:_EXAMPLES]), choices, is_of_page=False)
        for at, name in named
    ]


def _first_cells(table: Table, column: int) -> list[str]:
    return list(
        dict.fromkeys(
            cell[:60] for cell in table.columns[column][:_FIRST_ROWS].to_pylist() if cell and cell.strip()
        )
    )


def _distinct(columns: list[Column]) -> list[Column]:
    """Keep one column of each name, the first that was given."""
    return list({column.name: column for column in reversed(columns)}.values())[::-1]
