"""Reads all the result pages of a search, splitting it where the site caps the pages."""

import math
from contextlib import suppress

from forecourt.crawling.client import DisallowedError, PoliteClient, RedirectedError
from forecourt.crawling.memory import CrawlMemory
from forecourt.crawling.progress import Progress
from forecourt.crawling.records import page_from, page_record
from forecourt.crawling.tally import Tally, is_capped, is_enough
from forecourt.crawling.transfer import TransientError
from forecourt.listings.record import Listing
from forecourt.sources import urls
from forecourt.sources.advert_ids import has_vin
from forecourt.sources.document import Document
from forecourt.sources.layout import Layout
from forecourt.sources.page import BlockedError, End, MissingPageError, Page, PageError, Reading
from forecourt.sources.source import Source

# A national market of 100,000 listings at 20 a page, with room for splitting.
MAX_PAGES = 6_000
# Enough halvings to come down to one price and then one year.
_MAX_SPLIT_DEPTH = 40
# If the totals of a split search's parts add up to more than this many times the whole, the site has ignored
# the filter.
_MAX_PARTS_RATIO = 1.25
# An outage would fail every part in turn, each with its retries, so the crawl stops after this many.
_MAX_FAILED_PARTS = 3


class _StopError(PageError):
    """Ends the whole crawl, not just one part of it."""


def check_same_search(asked: str, document: Document) -> None:
    if document.url != asked and not urls.same_search(asked, document.url):
        raise RedirectedError(
            f"The search redirects to another one, {document.url}: check its spelling, or add that address "
            "if it is the one you mean."
        )


class Results:
    """Reads one search. After `read`, `rows` has its listings and `faults` says why any may be missing."""

    def __init__(self, source: Source, client: PoliteClient, memory: CrawlMemory) -> None:
        self._source, self._client, self._memory = source, client, memory
        self._remembered = memory.pages()
        self._failed_parts = 0
        self._progress = Progress(client.host, "result pages")
        self._expected_pages: int | None = None
        self.rows: dict[str, Listing] = {}
        self.page_count = 0
        self.faults: list[str] = []
        self.blocked = False
        self.end = End.KNOWN
        # The layout as updated by the pages read so far. Only `any-site` works one out.
        self.layout: Layout | None = None

    def read(self, url: str) -> None:
        try:
            url, first = self._first_page(url)
            self.end = first.end
            if first.total and first.listings:
                self._expected_pages = math.ceil(first.total / len(first.listings))
            found = self._read_part(url, first, depth=0)
            if not self.faults and not is_enough(found, first.total):
                self.faults.append(f"The site claims {first.total:,} results, but its parts gave {found:,}.")
        except PageError as error:
            self.faults.insert(0, str(error))
            self.blocked = isinstance(error, BlockedError)

    def _first_page(self, url: str) -> tuple[str, Page]:
        """Fetch the first page, in the source's stable order unless robots.txt or the site refuses that."""
        ordered = url
        for name, value in self._source.stable_order:
            ordered = urls.with_parameter(ordered, name, value)
        if ordered != url and self._client.allows(ordered):
            with suppress(MissingPageError, RedirectedError):
                return ordered, self._page(ordered)
        return url, self._page(url)

    def _page(self, url: str) -> Page:
        if self.page_count >= MAX_PAGES:
            raise _StopError(f"The search runs past the limit of {MAX_PAGES:,} pages: add narrower searches.")
        self.page_count += 1
        if url in self._remembered:
            return page_from(self._remembered[url])
        document = self._client.get(url)
        self._progress.report(self.page_count, self._expected_pages)
        check_same_search(url, document)
        page = self._source.read(document)
        if page.is_advert:
            raise PageError("The address shows one advert, not results: add the address of a search.")
        if page.reading:
            self._follow_layout(page.reading)
        # An address with a VIN may not be kept, and a row without its address could not be completed.
        if page.listings and not any(has_vin(row.url or "") for row in page.listings):
            self._memory.keep_page(url, page_record(page))
        return page

    def _follow_layout(self, reading: Reading) -> None:
        """Read later pages with this page's layout.

        Figures that have moved on the first page mean that the site has changed. On a later page they only
        mean that it holds different cars, so the layout is kept.
        """
        if reading.moved and self.layout:
            return
        if reading.moved:
            self.faults.append(
                f"The site's pages have changed: the {' and '.join(reading.moved)} had to be found afresh. "
                "`forecourt add` shows how the search is now read."
            )
        self.layout = reading.layout
        self._source = self._source.with_layout(reading.layout)

    def _read_part(self, url: str, first: Page, depth: int) -> int:
        """Read a search or one part of it, and return how many of its claimed results were accounted for."""
        if is_capped(first) and (found := self._read_split(url, first, depth)) is not None:
            return found
        tally = Tally()
        fault = self._walk(url, first, tally)
        if fault is None and tally.is_complete():
            return max(len(tally.sightings), tally.claimed or 0)
        # A cap that the site does not announce shows only as pages that run out.
        may_be_capped = len(tally.pages) > 1 and tally.claimed and not is_capped(first)
        if may_be_capped and (found := self._read_split(url, first, depth)) is not None:
            return found
        shortfall = ""
        if tally.claimed and tally.claimed > len(tally.sightings):
            seen, missing = len(tally.sightings), tally.claimed - len(tally.sightings)
            shortfall = (
                f"The site claims {tally.claimed:,} results but served {seen:,}, so {missing:,} are missing."
            )
        self.faults.append(f"{shortfall} {fault or ''}".strip())
        return len(tally.sightings)

    def _walk(self, url: str, page: Page, tally: Tally) -> str | None:
        """Follows the pager, and returns what cut it short, if anything did."""
        visited = {url}
        while True:
            tally.add(page)
            self._keep(page)
            if not page.listings and page.total != 0:
                return "The first page holds no adverts, yet does not say that the search is empty."
            if not page.exhaustive:
                return "A feed shows only the newest adverts: add the list's own address to see cars leave."
            if page.next_url is None:
                return f"The pager ends early, on page {len(tally.pages)}." if tally.ends_early else None
            if tally.claimed and len(tally.sightings) >= tally.claimed and tally.last_page_is_short:
                return None
            if page.next_url in visited:
                return None if tally.is_exhausted() or not tally.claimed else "The pager runs in a circle."
            visited.add(page.next_url)
            number = len(tally.pages) + 1
            try:
                page = self._page(page.next_url)
            except (BlockedError, _StopError):
                raise
            except PageError as error:
                return self._after_failure(error, number, tally)
            if not tally.has_new_adverts(page):
                symptom = "repeats earlier adverts" if page.listings else "holds no adverts"
                return None if tally.is_exhausted() else f"Page {number} {symptom}."

    def _after_failure(self, error: PageError, number: int, tally: Tally) -> str | None:
        """Return the fault for a page that failed, or None if the pager only led one page past the end."""
        if tally.is_exhausted() and not isinstance(error, TransientError):
            return None
        fault = f"Page {number} failed. {error}"
        if isinstance(error, TransientError):
            self._failed_parts += 1
            if self._failed_parts >= _MAX_FAILED_PARTS:
                raise _StopError(fault)
        return fault

    def _keep(self, page: Page) -> None:
        for row in page.listings:
            self.rows.setdefault(row.id, row)

    def _read_split(self, url: str, first: Page, depth: int) -> int | None:
        """Reads the search in parts. None if the site offers no sound way to divide it."""
        parts = self._source.split(url, first) if depth < _MAX_SPLIT_DEPTH and not self._failed_parts else ()
        try:
            firsts = [self._page(part) for part in parts]
        except DisallowedError:
            return None
        except (BlockedError, _StopError):
            self._keep(first)
            raise
        except PageError:
            return None
        if not firsts or sum(page.total or 0 for page in firsts) > _MAX_PARTS_RATIO * (first.total or 0):
            return None
        self._keep(first)
        return sum(self._read_part(part, page, depth + 1) for part, page in zip(parts, firsts, strict=True))
