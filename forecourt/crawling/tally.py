"""Whether the pages read add up to the whole search."""

from collections import Counter
from dataclasses import dataclass, field

from forecourt.sources.page import Page

# Adverts come and go during a crawl, and each shifts the pages so that another is missed. A listing ends
# only after repeated absence, so a few missed at random do no harm.
MISSED_SHARE = 0.02
# A total that falls further than this during one crawl is a fault of the site, not a day's sales.
_DRIFT_SHARE = 0.05
_DRIFT_COUNT = 2
# More ids than this on every page are a page served again, not paid slots.
_PAID_SLOTS = 5
# Paid slots and new adverts add a few per cent to a search, not a quarter.
_OUTRUN = 1.25


@dataclass
class Tally:
    """The result pages of one search, or of one part of it."""

    pages: list[Page] = field(default_factory=list)
    sightings: Counter[str] = field(default_factory=Counter)

    def add(self, page: Page) -> None:
        self.pages.append(page)
        self.sightings.update(row.id for row in page.listings)

    def has_news(self, page: Page) -> bool:
        return any(row.id not in self.sightings for row in page.listings)

    @property
    def claimed(self) -> int | None:
        """None also if the pages have outrun the total so far that it must have counted something else."""
        total = self.pages[0].total
        return None if total and len(self.sightings) > _OUTRUN * total + _PAID_SLOTS else total

    @property
    def expected(self) -> int | None:
        """The claimed total, lowered as far as it plausibly fell while the pages were read."""
        if self.claimed is None:
            return None
        lowest = min(page.total for page in self.pages if page.total is not None)
        return max(lowest, self.claimed - max(_DRIFT_COUNT, int(_DRIFT_SHARE * self.claimed)))

    @property
    def ends_short(self) -> bool:
        """Against all the pages before, since paid slots can make the first one longer than the rest."""
        *before, last = (len(page.listings) for page in self.pages)
        return last < min(before, default=0)

    @property
    def ends_early(self) -> bool:
        """With no total: whether the pager first offered more pages. The last may have emptied since."""
        return self.claimed is None and len(self.pages) + 1 < (self.pages[0].last_page or 0)

    def is_used_up(self) -> bool:
        """Whether nothing should follow the last page read, whatever its pager says."""
        if self.expected is not None:
            return self.sightings.total() >= self.expected
        return self.ends_short and len(self.pages) >= (self.pages[0].last_page or 0)

    def is_whole(self) -> bool:
        """Sites differ on whether a paid slot's repeats count in the total, so they may count here."""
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
