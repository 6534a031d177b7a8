"""The sources that are installed, and which of them reads a given page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from forecourt.errors import ForecourtError, refuse_unknown
from forecourt.sources import urls
from forecourt.sources.any_site.source import AnySite, SchemaOrg
from forecourt.sources.document import Document
from forecourt.sources.layout import Layout, choices_for
from forecourt.sources.page import Page, PageError
from forecourt.sources.privacy import storable
from forecourt.sources.saved_files import MAX_SAVED_BYTES
from forecourt.sources.sites.arabam import Arabam
from forecourt.sources.sites.autoscout24 import AutoScout24
from forecourt.sources.sites.exchangeandmart import ExchangeAndMart
from forecourt.sources.sites.hasznaltauto import Hasznaltauto
from forecourt.sources.sites.ss_lv import SsLv
from forecourt.sources.source import Source

ENTRY_POINT_GROUP = "forecourt.sources"


@dataclass(frozen=True)
class SavedPage:
    source: str
    site: str
    page: Page


@cache
def all_sources() -> tuple[Source, ...]:
    """Other packages' sources come first, so one of them can take the place of a built-in source."""
    added = []
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            added.append(entry.load()())
        except Exception as error:
            raise ForecourtError(
                f"The source {entry.value} does not load ({error}): repair or uninstall its package."
            ) from error
    return (
        *added,
        AutoScout24(),
        Arabam(),
        Hasznaltauto(),
        SsLv(),
        ExchangeAndMart(),
        AnySite(),
        SchemaOrg(),
    )


def source_named(name: str) -> Source:
    for source in all_sources():
        if source.name == name.strip().lower():
            return source
    names = ", ".join(sorted({source.name for source in all_sources()}))
    raise ForecourtError(f"There is no source called {name!r}: choose one of {names}.")


def source_for_url(url: str) -> Source | None:
    """The source written for the URL's host, if there is one."""
    return next((source for source in all_sources() if urls.site_of(url) in source.hosts), None)


def source_for_page(document: Document) -> Source:
    """Choose a source by the page's host, else by its content, and else fall back on `any-site`."""
    recognised = (source for source in all_sources() if source.recognises(document))
    return source_for_url(document.address) or next(recognised, None) or source_named(AnySite.name)


def read_corrected(source: Source, document: Document, chosen: Mapping[str, str]) -> Page:
    """Read a page with the user's corrections.

    `chosen` maps column names, as `Page.reading` lists them, to a field or to "ignore".
    """
    for column, field in chosen.items():
        refuse_unknown([field], choices_for(column), "field of a page")
    page = source.with_layout(Layout(chosen=dict(chosen))).read(document)
    if chosen and page.reading is None:
        raise ForecourtError(f"The {source.name} source has no columns to choose among: leave --map out.")
    columns = [column.name for column in page.reading.columns] if page.reading else []
    if unknown := next((name for name in chosen if name not in columns), None):
        raise ForecourtError(f"The page has no column {unknown[:80]!r}: `forecourt parse` lists its columns.")
    return replace(page, listings=tuple(map(storable, page.listings)))


def _source_for_saved(document: Document) -> Source:
    """Choose a saved page's source. A design that its site's source does not know goes to `any-site`."""
    source = source_for_page(document)
    if isinstance(source, AnySite) or source.understands(document):
        return source
    return source_named(AnySite.name)


def read_document(
    document: Document, source: str | None = None, chosen: Mapping[str, str] | None = None
) -> SavedPage:
    """Read a page that was saved or pasted, and not fetched."""
    reader = source_named(source) if source else _source_for_saved(document)
    page = read_corrected(reader, document, chosen or {})
    if page.listings and not any(row.price or row.make or row.title for row in page.listings):
        raise PageError(
            "The page only links to its adverts: follow it as a search, which reads each of them."
        )
    address = document.address or next((row.url for row in page.listings if row.url), "")
    return SavedPage(reader.name, reader.site(address or document.linked_site), page)


def read_pasted_advert(document: Document) -> Page:
    """Read what the user pasted as one advert. Other cars in it are not taken for search results."""
    reader = source_for_page(document)
    page = reader.read_one(document) if isinstance(reader, AnySite) else reader.read(document)
    if not page.is_advert:
        raise PageError("That is a list of cars: paste one advert here, or the list on the Add page.")
    return replace(page, listings=tuple(map(storable, page.listings)))


def open_saved_page(path: Path, url: str | None = None) -> Document:
    """Load a saved page. `url` gives its address, which the file itself may not record."""
    try:
        with path.open("rb") as file:
            return Document.decode_saved(file.read(MAX_SAVED_BYTES + 1), urls.checked(url) if url else "")
    except OSError as error:
        raise ForecourtError(f"{path} cannot be read ({error.strerror}): check the path.") from error
    except PageError as error:
        raise PageError(f"{path.name}: {error}") from error


def read_saved_page(
    path: Path, source: str | None = None, url: str | None = None, chosen: Mapping[str, str] | None = None
) -> SavedPage:
    document = open_saved_page(path, url)
    try:
        return read_document(document, source, chosen)
    except PageError as error:
        raise type(error)(f"{path.name}: {error}") from error
