"""Messages for a person at a terminal. They go to standard error, apart from the data."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

# They could move the cursor or retitle the terminal.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")

_console = Console(stderr=True, soft_wrap=True)


def inert(content: str, style: str = "") -> Text:
    return Text(_CONTROL.sub(" ", content), style)


def say(message: str, style: str = "") -> None:
    _console.print(inert(message, style))


def say_each(notes: Iterable[str]) -> None:
    for note in notes:
        say(note)


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """A spinner on a terminal, and a line for whatever the flows report meanwhile."""
    log, handler = logging.getLogger("forecourt"), _Progress(logging.INFO)
    log.addHandler(handler)
    try:
        if not _console.is_terminal:
            say(activity)
        with _console.status(inert(activity)):
            yield
    finally:
        log.removeHandler(handler)


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"  {record.getMessage()}", "dim" if record.levelno == logging.INFO else "yellow")
