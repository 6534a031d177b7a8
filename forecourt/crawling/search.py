"""A results URL that a market follows."""

from dataclasses import dataclass, field

from forecourt.listings.record import Unit
from forecourt.sources.layout import Layout


@dataclass(frozen=True)
class Search:
    url: str
    source: str
    # The market's currency and unit, which need not be the site's.
    currency: str
    unit: Unit
    # The pause between two requests to the host. None takes the default for that host.
    delay_seconds: float | None = None
    layout: Layout = field(default_factory=Layout)
    # Set for an address given through the web page, which must never lead into the user's network.
    public_only: bool = False
