"""What Forecourt needs to know about a site. A source parses; it never fetches."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from statistics import median

from forecourt.listings.record import Listing, Unit
from forecourt.sources import urls
from forecourt.sources.challenge import refuse_challenge
from forecourt.sources.document import Document
from forecourt.sources.layout import Layout
from forecourt.sources.page import Page, PageError
from forecourt.sources.values import count, number


class Source(ABC):
    name: str
    # Without "www.". Pages of all of them are read by this source unless the user names another.
    hosts: tuple[str, ...] = ()
    currency: str | None = None
    unit: Unit | None = None
    # Each is one sentence, shown by `add`.
    terms: str = "Nothing is known of this site's terms: read them before you crawl it."
    tested_on: str = "Nothing is known of how this source was tested."
    # A listing's advert page is fetched, once, if its result row lacks any of these fields of `Listing`.
    advert_fields: tuple[str, ...] = ()
    # The query parameters for the lowest and highest value. A search past the page cap is split on them.
    price_parameters: tuple[str, str] | None = None
    year_parameters: tuple[str, str] | None = None
    # Query parameters for an order that holds still while the pages are read, unlike "best match".
    stable_order: tuple[tuple[str, str], ...] = ()
    # Its first group is the listing's id in an advert's path.
    advert_path: re.Pattern[str] | None = None

    @abstractmethod
    def parse(self, document: Document) -> Page | None:
        """A result page or an advert page, or None for anything else.

        A page without listings must say that the search is empty; if it does not, return None.
        """

    def recognises(self, document: Document) -> bool:
        """Whether a page from an unknown address is this site's."""
        return False

    def read(self, document: Document) -> Page:
        """Parse the page, and raise a PageError if it is a challenge or is not understood."""
        try:
            page = self.parse(document)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            # A site's new markup must cost one snapshot, not the run.
            raise PageError(
                f"The {self.name} source failed on the page ({type(error).__name__}): tell its author."
            ) from error
        if page is None or not page.listings:
            refuse_challenge(document)
        if page is None:
            raise PageError(
                f"The {self.name} source found no cars on the page: check that it shows results or an advert."
            )
        return page

    def understands(self, document: Document) -> bool:
        try:
            self.read(document)
        except PageError:
            return False
        return True

    def with_layout(self, layout: Layout) -> "Source":
        """Return a source that reads pages with this layout. A source written for one site ignores it."""
        return self

    def site(self, url: str) -> str:
        """The name under which listing ids are unique."""
        return urls.site_of(url) or next(iter(self.hosts), self.name)

    def currency_at(self, url: str) -> str | None:
        return self.currency

    def advert_id(self, url: str) -> str | None:
        found = self.advert_path.search(urls.path_of(url)) if self.advert_path else None
        return found[1] if found else None

    def needs_advert(self, row: Listing) -> bool:
        return any(getattr(row, name) in (None, (), {}) for name in self.advert_fields)

    def filters(self, url: str) -> dict[str, str]:
        """What a search selects by. The values of a repeated parameter are joined by commas."""
        found = {"path": urls.search_path(url) or "/"}
        for name, value in urls.filter_parameters(url):
            found[name] = f"{found[name]},{value}" if name in found else value
        return found

    def price_limits(self, url: str) -> tuple[float | None, float | None]:
        given = dict(urls.parameters(url))
        low, high = self.price_parameters or ("", "")
        return number(given.get(low)) or None, number(given.get(high)) or None

    def split(self, url: str, page: Page) -> Sequence[str]:
        """Searches that together cover this one, given its first page. Empty if it cannot be split."""
        prices = [row.price for row in page.listings if row.price]
        years = [row.year for row in page.listings if row.year]
        return (
            page.parts
            or _halves(url, self.price_parameters, prices)
            or _halves(url, self.year_parameters, years, 1)
        )


def _halves(url: str, names: tuple[str, str] | None, values: Sequence[float], growth: int = 2) -> list[str]:
    """Split a search in two on a pair of range parameters, near the median of the values seen.

    A search sorted by price shows only its cheapest cars first, so a cut at their median would split off only
    ten or so. For prices, the cut therefore stays in the middle half of the range or, with no upper limit, is
    at least `growth` times the lower one. Years use a `growth` of 1 and are cut at the median.
    """
    if names is None or not values:
        return []
    given = dict(urls.parameters(url))
    low, high = count(given.get(names[0])) or 0, count(given.get(names[1]))
    cut = int(median(values))
    if high is None:
        cut = max(cut, growth * low)
    elif low < high:
        margin = (high - low) // 4 if growth > 1 else 0
        cut = min(max(cut, low + margin), high - 1 - margin)
    else:
        return []
    start = urls.first_page(url)
    return [urls.with_parameter(start, names[1], cut), urls.with_parameter(start, names[0], cut + 1)]
