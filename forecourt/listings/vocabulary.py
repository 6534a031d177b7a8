"""Words for makes, fuels and the like, from the data files in `vocabularies/`."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import islice
from typing import Any

from forecourt.listings.names import name_key, plain_words

_LONGEST_NAME_WORDS = 4
_LONGEST_UNKNOWN = 24
_DIGITS = re.compile(r"\d+")
# Runs of letters and runs of digits are separate words, since 'Mazda3' has no space.
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|\d+")
_IDEOGRAPHS = re.compile(r"[\u4e00-\u9fff]{2,6}")
# Punctuation, or an engine's size.
_BETWEEN_FUELS = re.compile(r"[+/&,;()]| [-–] |\d[\d.,]*(?: ?(?:[lL]|cc)\b)?")
_TWO_FUELS = re.compile(r"([^\W\d]{2,}) ?[+/&] ?([^\W\d]{2,})")
_ANY_WORD = re.compile(r"[^\W_]")


@cache
def load_vocabulary(name: str, package: str = "forecourt.listings") -> dict[str, Any]:
    return tomllib.loads((files(package) / "vocabularies" / f"{name}.toml").read_text(encoding="utf-8"))


def spellings(listed: str) -> list[str]:
    """The items of a vocabulary entry, which commas separate."""
    return [spelling.strip() for spelling in listed.split(",")]


class Vocabulary:
    """Finds canonical words in text. `vocabularies/words.toml` explains how spellings are written."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self._patterns = {
            word: re.compile("|".join(map(_pattern, spellings(listed)))) for word, listed in entries.items()
        }
        self._canonical = {plain_words(word): word for word in entries}

    def find_all(self, text: str) -> list[str]:
        words = plain_words(text)
        if words in self._canonical:
            return [self._canonical[words]]
        return [word for word, pattern in self._patterns.items() if pattern.search(words)]

    def find(self, text: str) -> str | None:
        return next(iter(self.find_all(text)), None)

    def without(self, text: str) -> str:
        """The text's plain words, less those that are listed."""
        words = plain_words(text)
        for pattern in self._wholes:
            words = pattern.sub(" ", words)
        return words

    @cached_property
    def _wholes(self) -> list[re.Pattern[str]]:
        return [re.compile(rf"(?:{pattern.pattern})\w*") for pattern in self._patterns.values()]


def _pattern(spelling: str) -> str:
    if spelling.startswith("="):
        return f"^{plain_words(spelling)}$"
    start, end = ("" if is_open else r"\b" for is_open in (spelling[0] == "*", spelling[-1] == "*"))
    return start + plain_words(spelling) + end


@cache
def words_for(field: str) -> Vocabulary:
    return Vocabulary(load_vocabulary("words")[field])


def is_unknown(text: str) -> bool:
    """Whether the text only says that nothing is stated: '', '-', 'n/a', 'Belirtilmemiş'."""
    if len(text) > _LONGEST_UNKNOWN:
        return not _ANY_WORD.search(text)
    return not plain_words(text) or words_for("unknown").find(text) is not None


def read_answer(text: str) -> bool | None:
    answer = words_for("answer").find(text)
    return None if answer is None else answer == "yes"


@lru_cache(maxsize=1_024)
def _has_rate_word(words: str) -> bool:
    return words_for("price").find(words.replace("/", " per ")) is not None


def is_rate(text: str) -> bool:
    """Whether the words beside an amount say that it is paid by the month, week or day."""
    return _has_rate_word(_DIGITS.sub(" ", text))


def read_fuel(text: str) -> str | None:
    """The canonical fuel that the text names, if any.

    Many sites write a hybrid as its two fuels: 'El + Bensin'. If one of two such words is unknown, so is the
    car's fuel.
    """
    fuels = words_for("fuel")
    found = fuels.find_all(text)
    for part in _BETWEEN_FUELS.split(text):
        # A single letter is a site's code only if it is the whole cell.
        if part != text and len(part.strip()) > 1:
            found += fuels.find_all(part)
    if certain := next(
        (fuel for fuel in ("plug_in_hybrid", "mild_hybrid", "hydrogen") if fuel in found), None
    ):
        return certain
    if "hybrid" in found or ("electric" in found and len(set(found)) > 1):
        return "diesel_hybrid" if "diesel" in found else "hybrid"
    pair = _TWO_FUELS.fullmatch(text)
    if pair and set(found) <= {"petrol", "diesel", "electric"} and not all(map(fuels.find, pair.groups())):
        return None
    return next(iter(found), None)


@lru_cache(maxsize=4_096)
def read_word(field: str, text: str) -> str | None:
    """The canonical word for a field such as fuel, gearbox or colour, if the text has one."""
    return read_fuel(text) if field == "fuel" else words_for(field).find(text)


@cache
def _makes() -> dict[str, str]:
    listed = load_vocabulary("makes")
    makes = {name_key(make): make for make in spellings(listed["plain"])}
    for make, others in listed["spellings"].items():
        makes |= {name_key(spelling): make for spelling in (make, *spellings(others))}
    return makes


@lru_cache(maxsize=4_096)
def read_make(text: str) -> str | None:
    return _makes().get(name_key(text))


@cache
def _starts_of_makes() -> frozenset[str]:
    return frozenset(key[:end] for key in _makes() for end in range(1, len(key) + 1))


def may_start_make(word: str) -> bool:
    return name_key(word) in _starts_of_makes() or bool(_IDEOGRAPHS.match(word))


def split_make(text: str) -> tuple[str | None, str]:
    """'VW Golf 3' gives ('Volkswagen', 'Golf 3'). Text that starts with no known make is returned whole."""
    if not (first := _LETTERS_OR_DIGITS.search(text)) or not may_start_make(first[0]):
        return None, text.strip()
    ends = [word.end() for word in islice(_LETTERS_OR_DIGITS.finditer(text), _LONGEST_NAME_WORDS)]
    # Chinese puts no space after the make.
    if ideographs := _IDEOGRAPHS.match(text):
        ends = sorted({*ends, *range(2, ideographs.end() + 1)})
    for end in reversed(ends):
        if make := read_make(text[:end]):
            return make, text[end:].lstrip(" -_,:/)").rstrip()
    return None, text.strip()
