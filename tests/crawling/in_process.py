"""A pacer and a crawl memory that need no database."""

import threading
import time
from collections.abc import Iterable

from forecourt.crawling.memory import OpenAdvert, Record


class ProcessPacer:
    """Paces the threads of one process."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def reserve(self, host: str, seconds: float) -> float:
        with self._lock:
            now = time.monotonic()
            start = max(now, self._free_at.get(host, now))
            self._free_at[host] = start + seconds
            return start - now

    def hold(self, host: str, seconds: float) -> None:
        with self._lock:
            until = time.monotonic() + seconds
            self._free_at[host] = max(until, self._free_at.get(host, until))


class ProcessMemory:
    """A memory that ends with the process."""

    def __init__(self) -> None:
        self._pages: dict[str, Record] = {}
        self._adverts: dict[str, Record] = {}
        self.layout: Record | None = None
        self.open: list[OpenAdvert] = []

    def pages(self) -> dict[str, Record]:
        return dict(self._pages)

    def keep_page(self, url: str, page: Record) -> None:
        self._pages[url] = page

    def keep_layout(self, layout: Record) -> None:
        self.layout = layout

    def forget_pages(self) -> None:
        self._pages.clear()

    def adverts(self, ids: Iterable[str]) -> dict[str, Record]:
        return {listing_id: self._adverts[listing_id] for listing_id in ids if listing_id in self._adverts}

    def keep_advert(self, listing_id: str, advert: Record) -> None:
        self._adverts[listing_id] = advert

    def open_adverts(self) -> list[OpenAdvert]:
        return list(self.open)
