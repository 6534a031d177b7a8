"""Where the results of an unknown site go on, and how many there are."""

from dataclasses import replace

from forecourt.sources import links, urls
from forecourt.sources.document import Document
from forecourt.sources.page import End, Page


def with_paging(page: Page, document: Document, claimed: int, printed: int | None) -> Page:
    """`claimed` is the count in the page's data, or 0, and `printed` the one in its text."""
    next_url, shown = links.next_page(document), len(page.listings)
    # Many sites give the page's own size as the number of items.
    total = claimed if claimed > shown else printed if (printed or 0) >= shown + bool(next_url) else None
    is_only_page = total in (None, shown) and next_url is None and urls.page_number(document.address) <= 1
    end = End.KNOWN
    if is_only_page and (total is None or links.shows_pager(document)):
        total, end = None, End.UNKNOWN
    return replace(page, next_url=next_url, total=total, end=end)
