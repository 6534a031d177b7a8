"""What a source reads from one page."""

from dataclasses import dataclass

from forecourt.errors import ForecourtError
from forecourt.listings.record import Listing


class PageError(ForecourtError):
    """A page that could not be fetched or understood. It is evidence of nothing."""


class BlockedError(PageError):
    """The site refuses automated visitors."""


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
