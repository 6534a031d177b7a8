"""A results URL that a market follows."""

from dataclasses import dataclass

from forecourt.listings.record import Unit


@dataclass(frozen=True)
class Search:
    url: str
    source: str
    # The market's, which need not be the site's.
    currency: str
    unit: Unit
    # Between two requests to the host. None takes the default for that host.
    delay_seconds: float | None = None
