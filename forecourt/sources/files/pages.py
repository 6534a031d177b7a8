"""Reads a saved or pasted page into a snapshot."""

from dataclasses import dataclass, replace

from forecourt.dictionary import TEXT
from forecourt.errors import ForecourtError
from forecourt.listings.normalise import normalise
from forecourt.listings.record import to_frame
from forecourt.listings.snapshot import Kind, Snapshot
from forecourt.sources.document import Document
from forecourt.sources.files.days import FileDay, is_wanted
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.remembered import Corrections
from forecourt.sources.files.report import ColumnReading, FileReport
from forecourt.sources.page import Page
from forecourt.sources.registry import read_document


@dataclass(frozen=True)
class PageReading:
    # Empty for a page without cars, or of a day that is not wanted.
    snapshots: list[Snapshot]
    report: FileReport
    page: Page
    # The mapping's keys are 'site: column', so that one site's mapping does not apply to another.
    corrections: Corrections


def read_page(document: Document, name: str, day: FileDay, options: ImportOptions) -> PageReading:
    try:
        saved = read_document(document)
        columns = [column.name for column in saved.page.reading.columns] if saved.page.reading else []
        keys = {column: f"{saved.site}: {column}" for column in columns}
        given = {column: options.mapping[column] for column in columns if column in options.mapping}
        known = {
            column: options.remembered_mapping[key]
            for column, key in keys.items()
            if key in options.remembered_mapping
        }
        page = read_document(document, chosen=known | given).page if known or given else saved.page
        if "mileage" in options.scales:
            raise ForecourtError(
                "a page's mileages are scaled by their unit and their cars' ages: leave --scale mileage out."
            )
        page.require_currency(options.currency)
    except ForecourtError as error:
        raise type(error)(f"{name}: {error}") from error
    mapping = {keys[column]: field for column, field in given.items()}
    corrections = Corrections(mapping, options.conventions(saved.site, ()))
    options, remembered = options.for_feed(saved.site, ())
    frame = to_frame(replace(row, unit=row.unit or options.file_unit) for row in page.listings)
    for field, value in options.constants.items():
        if field in frame and frame[field].dtype == TEXT:
            frame[field] = frame[field].fillna(value)
    for field, scale in options.scales.items():
        frame[field] *= scale
    listings = normalise(frame, options.currency, options.unit)
    snapshot = Snapshot(day.day, saved.site, name, Kind.SAMPLE, listings, date_assumed=day.assumed)
    read_as = f"Read as a page of {saved.site}." if saved.site != saved.source else "Its site is not known."
    notes = (read_as, *remembered, *(page.reading.notes if page.reading else ()), *filter(None, [day.note]))
    report = FileReport(name, len(listings), page_columns(page), notes=notes)
    wanted = is_wanted(day.day, name, options) and len(listings)
    return PageReading([snapshot] if wanted else [], report, page, corrections)


def page_columns(page: Page) -> tuple[ColumnReading, ...]:
    columns = page.reading.columns if page.reading else ()
    return tuple(ColumnReading(column.name, column.field, "; ".join(column.examples)) for column in columns)
