"""The sources that are installed, and which of them reads a given page."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from forecourt.errors import ForecourtError
from forecourt.sources import urls
from forecourt.sources.document import MAX_PAGE_BYTES, Document
from forecourt.sources.page import Page, PageError
from forecourt.sources.privacy import storable
from forecourt.sources.schema_org import SchemaOrg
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
    return (*added, AutoScout24(), Arabam(), Hasznaltauto(), SsLv(), ExchangeAndMart(), SchemaOrg())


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
    """By the page's host, else by its content, else the reader of schema.org data."""
    recognised = (source for source in all_sources() if source.recognises(document))
    return source_for_url(document.address) or next(recognised, None) or source_named(SchemaOrg.name)


def read_saved_page(path: Path, source: str | None = None, url: str | None = None) -> SavedPage:
    """A result or advert page saved from a browser. `url` is its address, if the page does not say."""
    try:
        with path.open("rb") as file:
            document = Document.decode(file.read(MAX_PAGE_BYTES + 1), urls.checked(url) if url else "")
        reader = source_named(source) if source else source_for_page(document)
        page = reader.read(document)
    except OSError as error:
        raise ForecourtError(f"{path} cannot be read ({error.strerror}): check the path.") from error
    except PageError as error:
        raise type(error)(f"{path.name}: {error}") from error
    address = document.address or next((row.url for row in page.listings if row.url), "")
    page = replace(page, listings=tuple(map(storable, page.listings)))
    return SavedPage(reader.name, reader.site(address), page)
