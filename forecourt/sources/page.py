"""What a source reads from one page."""

from dataclasses import dataclass
from enum import StrEnum

from forecourt.errors import ForecourtError
from forecourt.listings.record import Listing


class PageError(ForecourtError):
    """A page that could not be fetched or understood. It is evidence of nothing."""


class MissingPageError(PageError):
    """The site says that there is no such page."""


class BlockedError(PageError):
    """The site refuses automated visitors."""


class End(StrEnum):
    """What a first page without a next one shows of the search's end."""

    KNOWN = "known"
    # Its data counts its own adverts, as the first of many pages may do too.
    LIKELY = "likely"
    # It has no total and no pager that is understood.
    UNKNOWN = "unknown"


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
