"""The errors that users are meant to see. The web page maps each subclass to an HTTP status."""

import sys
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
    """Raise for the first name that is not known, and suggest the nearest that is.

    A misspelt filter or parameter would otherwise be ignored in silence.
    """
    if (name := next((name for name in names if name not in known), None)) is not None:
        nearest = get_close_matches(name[:40].lower(), known, n=1)
        advice = f"did you mean {nearest[0]!r}?" if nearest else f"use {', '.join(known) or 'none'}."
        raise ForecourtError(f"There is no {kind} {name[:40]!r}: {advice}")


def explained(error: BaseException) -> str:
    """One sentence for a user, with the remedy where the system is at fault."""
    if not isinstance(error, OSError):
        return str(error) or type(error).__name__
    if "libgomp" in str(error) or "libomp" in str(error):
        install = "brew install libomp" if sys.platform == "darwin" else "apt install libgomp1"
        return f"LightGBM needs the system's OpenMP library: install it, for example with `{install}`."
    if error.filename:
        return f"{error.filename} cannot be used ({error.strerror}): check the path and its permissions."
    return f"The system refused ({error.strerror or error}): put that right and try again."


def refuse_windows() -> None:
    """Raise on Windows, since Forecourt needs Unix sockets, file locks and process groups."""
    if sys.platform == "win32":
        raise ForecourtError(
            "Forecourt does not run on Windows itself: use it under WSL 2 or Docker Compose."
        )
