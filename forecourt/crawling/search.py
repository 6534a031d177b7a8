"""A results URL that a market follows."""

from dataclasses import dataclass, field

from forecourt.listings.record import Unit
from forecourt.sources.layout import Layout


@dataclass(frozen=True)
class Search:
    url: str
    source: str
    # The market's, which need not be the site's.
    currency: str
    unit: Unit
    # Between two requests to the host. None takes the default for that host.
    delay_seconds: float | None = None
    layout: Layout = field(default_factory=Layout)
    # For an address given through the web, which must not lead into the user's network on any day.
    public_only: bool = False
