"""The one error that users are meant to see, and the kinds of it that the web gives a status of their own."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class ForecourtError(Exception):
    """Something that the user can put right. Its message is one sentence that says what to do."""


class UnknownMarket(ForecourtError):
    pass


class UnknownListing(ForecourtError):
    pass


class NoModelYet(ForecourtError):
    pass


class DatabaseUnavailable(ForecourtError):
    """The server is down, unreachable or out of space. Trying again later may work."""


def refuse_unknown(names: Iterable[str], known: Sequence[str], kind: str) -> None:
    """A misspelt name would otherwise be answered as if it were absent."""
    if (name := next((name for name in names if name not in known), None)) is not None:
        nearest = get_close_matches(name[:40].lower(), known, n=1)
        advice = f"did you mean {nearest[0]!r}?" if nearest else f"use {', '.join(known) or 'none'}."
        raise ForecourtError(f"There is no {kind} {name[:40]!r}: {advice}")
