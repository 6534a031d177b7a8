"""Works out the next page and the total of a result page on an unknown site."""

from dataclasses import replace

from forecourt.sources import links, urls
from forecourt.sources.document import Document
from forecourt.sources.page import End, Page


def with_paging(page: Page, document: Document, claimed: int, printed: int | None) -> Page:
    """Return the page with its next address, its total and whether its end is known.

    `claimed` is the count in the page's data, or 0. `printed` is the count in its visible text.
    """
    next_url, shown = links.next_page(document), len(page.listings)
    # Many sites give the page's own size as `numberOfItems`, so a claim counts only if it exceeds the page.
    total = claimed if claimed > shown else printed if (printed or 0) >= shown + bool(next_url) else None
    is_only_page = total in (None, shown) and next_url is None and urls.page_number(document.address) <= 1
    end = End.KNOWN
    if is_only_page and (total is None or links.shows_pager(document)):
        total, end = None, End.UNKNOWN
    return replace(page, next_url=next_url, total=total, end=end)
