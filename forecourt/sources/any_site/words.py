"""What the words beside a value say of it."""

import re
from functools import cache, lru_cache

from forecourt.listings.vocabulary import Vocabulary, load_vocabulary
from forecourt.sources.files.headers import header_words, read_header

_REGISTRATION = re.compile(r"regist|zulassung|rejestr|immatri|matricul|circulation")
# Fields that a longer name may end or start with, as in `vehicleCardPrice` or `mileageInKm`.
_FOUND_IN_NAMES = ("price", "mileage", "year")
# Shorter words, such as "ar" and "ev", turn up in class names by chance.
_SHORTEST_WORD = 4


@cache
def _vocabulary(table: str) -> Vocabulary:
    return Vocabulary(load_vocabulary("pages", "forecourt.sources.any_site")[table])


@lru_cache(maxsize=16_384)
def meanings(table: str, text: str) -> tuple[str, ...]:
    """The entries of a table in `vocabularies/pages.toml` that fit a label, a class name or a key."""
    return tuple(_vocabulary(table).find_all(header_words(text.replace("+", " plus ")))) if text else ()


@lru_cache(maxsize=16_384)
def field_named(label: str) -> str | None:
    """The field that a label or a key names, as a file's header would."""
    if not label:
        return None
    return read_header(label).field or ("year" if _REGISTRATION.search(label.lower()) else None)


@lru_cache(maxsize=16_384)
def fields_hinted(names: str) -> frozenset[str]:
    """Return which of price, mileage and year are named by any word of a class name or a key."""
    words = (word for word in header_words(names).split() if len(word) >= _SHORTEST_WORD)
    fields = ("price" if word == "pricing" else read_header(word).field for word in words)
    return frozenset(field for field in fields if field in _FOUND_IN_NAMES)
