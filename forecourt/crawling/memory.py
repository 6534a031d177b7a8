"""What a crawl remembers between runs. Values are plain JSON and hold no personal data."""

import datetime as dt
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

Record = dict[str, Any]


class OpenAdvert(NamedTuple):
    id: str
    url: str
    last_seen: dt.date


class CrawlMemory(Protocol):
    """The storage that a crawl needs. An instance serves one search on one day."""

    def pages(self) -> dict[str, Record]:
        """The result pages, by URL, that an interrupted crawl has just read."""

    def keep_page(self, url: str, page: Record) -> None: ...

    def keep_layout(self, layout: Record) -> None:
        """Store the pages' layout, so that the search is read the same way on later days."""

    def adverts(self, ids: Iterable[str]) -> dict[str, Record]:
        """What is known of these listings' advert pages, from any day. Unknown ids are left out."""

    def keep_advert(self, listing_id: str, advert: Record) -> None:
        """Replaces what was known of that advert page."""

    def open_adverts(self) -> list[OpenAdvert]:
        """The listings that this search has shown, that have an address and are not known to have left."""
