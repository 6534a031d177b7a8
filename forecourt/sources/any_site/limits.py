"""Limits on a page's size. Each is many times that of any real page, yet takes only seconds to read."""

from forecourt.sources.page import PageError

LINES = 250_000
LINES_WITH_FIGURES = 60_000
LINKS = 30_000
ADVERTS = 10_000


def refuse_past(limit: int, found: int, things: str) -> None:
    if found > limit:
        raise PageError(f"The page has more than the limit of {limit:,} {things}.")
