"""Whether the pages read add up to the whole search."""

from collections import Counter
from dataclasses import dataclass, field

from forecourt.sources.page import Page

# A complete crawl may miss this share of the total. Adverts come and go during a crawl, and each shifts the
# pages so that another is missed. That does no harm, since a listing ends only after repeated absence.
MISSED_SHARE = 0.02
# The claimed total may fall by this share, or this count, during one crawl. A larger fall is a fault of the
# site, not a day's sales.
_DRIFT_SHARE = 0.05
_DRIFT_COUNT = 2
# Up to this many adverts that appear on every page are taken for paid slots. More mean that the site served
# the same page again.
_PAID_SLOTS = 5
# Paid slots and new adverts add a few per cent to a search. If we find more than this many times its total,
# that total counted something else.
_MAX_FOUND_RATIO = 1.25


@dataclass
class Tally:
    """The result pages of one search, or of one part of it."""

    pages: list[Page] = field(default_factory=list)
    sightings: Counter[str] = field(default_factory=Counter)

    def add(self, page: Page) -> None:
        self.pages.append(page)
        self.sightings.update(row.id for row in page.listings)

    def has_new_adverts(self, page: Page) -> bool:
        return any(row.id not in self.sightings for row in page.listings)

    @property
    def claimed(self) -> int | None:
        """The first page's total, or None if it has none or we have found far more adverts than that."""
        total = self.pages[0].total
        return None if total and len(self.sightings) > _MAX_FOUND_RATIO * total + _PAID_SLOTS else total

    @property
    def expected(self) -> int | None:
        """The claimed total, lowered as far as it plausibly fell while the pages were read."""
        if self.claimed is None:
            return None
        lowest = min(page.total for page in self.pages if page.total is not None)
        return max(lowest, self.claimed - max(_DRIFT_COUNT, int(_DRIFT_SHARE * self.claimed)))

    @property
    def last_page_is_short(self) -> bool:
        """Whether the last page read is shorter than every page before it.

        Comparing with the first page alone would not do, since paid slots can make that one longer.
        """
        *before, last = (len(page.listings) for page in self.pages)
        return last < min(before, default=0)

    @property
    def ends_early(self) -> bool:
        """Whether a search without a total stopped short of the last page that its pager first offered.

        One page fewer is allowed, since the last may have emptied during the crawl.
        """
        return self.claimed is None and len(self.pages) + 1 < (self.pages[0].last_page or 0)

    def is_exhausted(self) -> bool:
        """Whether nothing should follow the last page read, whatever its pager says."""
        if self.expected is not None:
            return self.sightings.total() >= self.expected
        return self.last_page_is_short and len(self.pages) >= (self.pages[0].last_page or 0)

    def is_complete(self) -> bool:
        """Whether the adverts found add up to the expected total.

        Some sites count each showing of a paid advert in their total, so those repeats count here too.
        """
        everywhere = [name for name, times in self.sightings.items() if times >= len(self.pages)]
        paid = {name for page in self.pages for name in page.promoted}
        paid.update(everywhere if len(everywhere) <= _PAID_SLOTS else ())
        repeats = sum(max(self.sightings[name] - 1, 0) for name in paid)
        return is_enough(len(self.sightings) + repeats, self.expected)


def is_enough(found: int, expected: int | None) -> bool:
    return expected is None or found >= expected - int(MISSED_SHARE * expected)


def is_capped(first: Page) -> bool:
    """Whether the first page already shows that the site will not serve the whole search."""
    return bool(first.last_page and first.total and 0 < first.last_page * len(first.listings) < first.total)
