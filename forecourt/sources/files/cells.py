"""What the parsers of single cells have in common. Files and typed cars go through the same ones."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from heapq import nlargest
from typing import Any, NamedTuple

from forecourt.listings.numbers import PLAIN_FORMS
from forecourt.listings.vocabulary import is_unknown
from forecourt.sources.files.headers import Header

# A column is judged by this many of its commonest values.
SAMPLED_VALUES = 200
_SPREADSHEET_ERROR = re.compile(r"#(?:REF!|VALUE!|DIV/0!|NAME\?|NUM!|#+)|\\N")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class Sample:
    """What a parser may know of the column around a cell, such as whether its '5.700' has decimals."""

    header: Header
    field: str
    # Each distinct cell, with the number of rows that have it.
    counts: Mapping[str, int]

    def commonest(self) -> list[tuple[str, int]]:
        return nlargest(SAMPLED_VALUES, self.counts.items(), key=lambda item: item[1])

    def share(self, test: Callable[[str], object]) -> float:
        """The share of stated cells that pass the test."""
        commonest = self.commonest()
        return sum(rows for text, rows in commonest if test(text)) / max(
            sum(rows for _, rows in commonest), 1
        )


class Parser(NamedTuple):
    # Turns one cell into the fields that it gives. An unknown field is None, or left out.
    parse: Callable[[str], dict[str, Any]]
    # The format that was decided for the column, and why.
    how: str = ""
    # What the user should know of cells that it may have misread.
    note: str = ""


def stated_text(text: str) -> str | None:
    """A cell without what programs put around it, or None if it says nothing."""
    # PostgreSQL cannot store a NUL, and no source means one.
    text = text.replace("\0", "")
    if "\x1b" in text:
        text = _TERMINAL_COLOUR.sub("", text)
    text = (text if text.isascii() else unicodedata.normalize("NFC", text).translate(PLAIN_FORMS)).strip()
    if text.isdigit():
        return text
    # Spreadsheets are told to keep text as it is with ="0123" or a leading apostrophe.
    text = text[2:-1] if text.startswith('="') and text.endswith('"') else re.sub(r"^'(?=[=+@\d-])", "", text)
    is_sign = len(text) == 1 and text in "€£$₺₽₹¥₩₴₪₦₫฿₱₸₾₼"
    return None if (is_unknown(text) and not is_sign) or _SPREADSHEET_ERROR.fullmatch(text) else text


def describe(*parts: str) -> str:
    return "; ".join(part for part in parts if part)
