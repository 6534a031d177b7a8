"""What a source reads from one page."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import multimode

from forecourt.errors import ForecourtError
from forecourt.listings.record import Listing, Unit
from forecourt.sources.layout import Layout


class PageError(ForecourtError):
    """A page that could not be fetched or understood. It is evidence of nothing."""

    # Whether the failure may clear up later in the day, so that the crawl is worth repeating.
    may_pass = False


class MissingPageError(PageError):
    """The site says that there is no such page."""


class BlockedError(PageError):
    """The site refuses automated visitors."""


class End(StrEnum):
    """Whether we can tell where a search's results end."""

    KNOWN = "known"
    # The first page has no total and no pager that we understand, so there may be cars beyond it.
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class PageColumn:
    """One place that the adverts of a page have in common."""

    name: str
    # None if it was not used.
    field: str | None
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Reading:
    """How a page of an unknown site was read, for the user to check and for later pages to follow."""

    columns: tuple[PageColumn, ...]
    # Sentences on what was set aside or left unknown.
    notes: tuple[str, ...]
    layout: Layout
    # The figures that are no longer where the layout that was given has them.
    moved: tuple[str, ...]
    # What the page only suggests, and adverts that are not for cars.
    set_aside: tuple[Listing, ...] = ()


@dataclass(frozen=True)
class Page:
    listings: tuple[Listing, ...]
    next_url: str | None = None
    # How many results the site claims for the whole search.
    total: int | None = None
    # The number of the last page that the site offers. Too few pages for `total` mean a page cap.
    last_page: int | None = None
    # Ids in paid slots, which may come again on later pages.
    promoted: tuple[str, ...] = ()
    # Narrower searches that the page offers and that together cover this one.
    parts: tuple[str, ...] = ()
    # False for a page that cannot show the whole search, such as a feed of the newest adverts.
    exhaustive: bool = True
    # One car's own page, as opposed to a page of results.
    is_advert: bool = False
    # A source that knows its site's pager knows where the results end.
    end: End = End.KNOWN
    reading: Reading | None = None

    def require_currency(self, currency: str) -> None:
        """Refuses a page with no price that can be in this currency. A sign such as $ can mean several."""
        stated = {listing.currency for listing in self.listings if listing.currency}
        possible = sorted(stated) or (self.reading.layout.currencies if self.reading else ())
        if possible and currency not in possible:
            named = " or ".join(possible[:2])
            if len(possible) > 2:
                named += " or the like"
            raise ForecourtError(
                f"The page's prices are in {named}, not {currency}: add it to such a market."
            )


def usual_currency(listings: Sequence[Listing]) -> str | None:
    return next(iter(multimode(listing.currency for listing in listings if listing.currency)), None)


def usual_unit(listings: Sequence[Listing]) -> Unit | None:
    return next(iter(multimode(listing.unit for listing in listings if listing.unit)), None)
