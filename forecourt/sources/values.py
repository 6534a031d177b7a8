"""Reads single values from a page. What is absent or malformed is None, so it spoils no other field."""

import re
from collections.abc import Iterable
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from forecourt.listings.flags import read_flags
from forecourt.listings.numbers import read_number
from forecourt.listings.record import Flag

# Longer than any headline or specification.
MAX_FIELD_LENGTH = 500
MAX_DESCRIPTION_LENGTH = 20_000
# Above any price in any currency, and still exact as a float.
_MAX_NUMBER = 1e14

# PostgreSQL stores neither a NUL nor half of a surrogate pair, as left by a headline cut inside an emoji.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_MONTH = re.compile(r"(?<!\d)(?:\d{4}[-/](\d\d?)(?!\d)|(\d\d?)[-/.]\d{4})")
_TAG = re.compile(r"<[^<>]{0,200}>")


def at(data: Any, *keys: str) -> Any:
    """The value at a path through JSON objects."""
    for key in keys:
        if not isinstance(data, dict):
            return None
        data = data.get(key)
    return data


def items(data: Any) -> list[Any]:
    """JSON that may be one value or a list, as a list."""
    return data if isinstance(data, list) else [] if data is None else [data]


def text(value: Any, limit: int = MAX_FIELD_LENGTH) -> str | None:
    if value is None:
        return None
    if isinstance(value, str):
        words = " ".join(value[: 4 * limit].split())[:limit]
        return (words if words.isprintable() else _UNSTORABLE.sub("", words)) or None
    return str(value) if type(value) in (int, float) and abs(value) < 1e30 else None


def number(value: Any) -> float | None:
    if isinstance(value, str):
        value = float(value) if value.isdecimal() else read_number(text(value) or "")
    return float(value) if type(value) in (int, float) and 0 <= value < _MAX_NUMBER else None


def count(value: Any) -> int | None:
    amount = number(value)
    return None if amount is None else int(amount)


def year(value: Any) -> int | None:
    found = value and _YEAR.search(text(value) or "")
    return int(found[0]) if found else None


def month(value: Any) -> int | None:
    """The month of '2023/1', '06-2022' or '2024-05-01'."""
    found = _MONTH.search(text(value) or "")
    return int(found[1] or found[2]) if found else None


def flags(*descriptions: Any) -> tuple[Flag, ...]:
    """Return the flags, such as `damaged`, that free text gives. The text itself is never kept."""
    if not any(descriptions):
        return ()
    written = [value[:MAX_DESCRIPTION_LENGTH] for value in descriptions if isinstance(value, str) and value]
    return read_flags(_TAG.sub("\n", "\n".join(written)))


def known(**values: Any) -> dict[str, str]:
    """The values that are stated, as text, for `Listing.extras`."""
    return {name: written for name, value in values.items() if (written := text(value))}


def node_text(node: LexborNode | None, limit: int = MAX_FIELD_LENGTH) -> str | None:
    return text(node.text(separator=" "), limit) if node else None


def first_text(
    within: LexborNode | LexborHTMLParser, selector: str, limit: int = MAX_FIELD_LENGTH
) -> str | None:
    return node_text(within.css_first(selector), limit)


def all_texts(within: LexborNode | LexborHTMLParser, selector: str) -> tuple[str, ...]:
    return tuple(filter(None, map(node_text, within.css(selector))))


def cell_texts(row: LexborNode, class_part: str = "") -> list[str]:
    """A table row's own cells, without those of any table inside it. An empty cell is "-"."""
    cells = (cell for cell in row.iter() if class_part in (cell.attributes.get("class") or ""))
    return [node_text(cell) or "-" for cell in cells if cell.tag in ("td", "th")]


def first_link(within: LexborNode | LexborHTMLParser, selector: str) -> str | None:
    node = within.css_first(selector)
    return node.attributes.get("href") if node else None


def first_of(values: Iterable[Any]) -> Any:
    return next((value for value in values if value is not None), None)
