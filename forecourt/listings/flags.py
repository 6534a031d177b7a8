"""What is kept of an advert's free text: flags such as "sold" or "for parts"."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecourt.listings.arrays import read_each
from forecourt.listings.names import plain_words
from forecourt.listings.record import SEPARATOR, Flag
from forecourt.listings.vocabulary import load_vocabulary, spellings

# "Not an accident damaged car", "modifiye kesinlikle yoktur": how far a negation reaches, in words.
_NEGATION_BEFORE = 4
_NEGATION_AFTER = 2
# The full stop of an abbreviation ends no clause: "zzgl. MwSt".
_ABBREVIATION = re.compile(r"\b(zzgl|exkl|excl|ex)\.", re.IGNORECASE)
_BADGE_WORD = re.compile(r"[^\W_]+|[€£$₺]")
_PRICE_WORD = re.compile(r"\d{3,}|[€£$₺]|EUR|GBP|USD|TL|Ft|zł|kr")
_LONE_WORD = re.compile(r">\s{0,80}([^\W\d_]{4,10})!?\s{0,80}<")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_CLAUSE_END = re.compile(r"[.,;!?|*/()\[\]\n•]|\s[-–]+\s")


def _any_of(listed: str) -> str:
    # Other scripts are listed as they are written, and folded here like the text.
    return _NOT_ASCII.sub(lambda run: plain_words(run[0]), "|".join(spellings(listed)))


@cache
def _patterns(table: str) -> dict[str, re.Pattern[str]]:
    entries = load_vocabulary("flags")[table]
    return {name: re.compile(rf"\b(?:{_any_of(listed)})\b") for name, listed in entries.items()}


def _words(text: str) -> str:
    return plain_words(text.replace("+", " plus "))


def _is_negated(match: re.Match[str]) -> bool:
    negation = _patterns("negation")
    before = match.string[: match.start()].split()[-_NEGATION_BEFORE:]
    after = match.string[match.end() :].split()[:_NEGATION_AFTER]
    # "Non runner no MOT" is not negated, but the form's answer in "Unfallfahrzeug: no" is.
    if len(after) > 1 and after[0] in ("no", "non", "nem", "nie", "ei", "free"):
        after = []
    return bool(negation["before"].search(" ".join(before)) or negation["after"].search(" ".join(after)))


def read_flags(text: str) -> tuple[Flag, ...]:
    """The flags that a title or description raises, in alphabetical order."""
    found = set()
    for clause in map(_words, _CLAUSE_END.split(_ABBREVIATION.sub(r"\1 ", text))):
        for name, pattern in _patterns("flags").items():
            match = pattern.search(clause)
            if match and not _is_negated(match) and not _patterns("negation")["services"].search(clause):
                found.add(Flag(name))
    return tuple(sorted(found))


def read_badges(text: str) -> tuple[Flag, ...]:
    """Return the SOLD flag if a title or price begins or ends with that word as a badge.

    A badge stands apart from the rest: it is in capitals, beside a figure, or before a colon.
    """
    words = _BADGE_WORD.findall(text)
    ends = [(words[0], words[1:]), (words[-1], words[-2::-1])] if words else []
    for word, inward in ends:
        is_beside_price = bool(inward) and _PRICE_WORD.fullmatch(inward[0]) is not None
        # "Must be SOLD" only stresses the end of a sentence.
        is_stress = word is words[-1] and bool(inward) and inward[0].islower()
        is_apart = (
            (word.isupper() and not text.isupper() and not is_stress)
            or is_beside_price
            or text.startswith(f"{word}:")
        )
        if is_apart and is_sold_badge(word) and not _is_phrase(word, text):
            return (Flag.SOLD,)
    return ()


def is_sold_badge(text: str) -> bool:
    """Whether the text is just a word for sold."""
    return len(words := text.split()) == 1 and bool(
        _patterns("flags")["sold"].fullmatch(plain_words(words[0]))
    )


def may_say_sold(markup: str) -> bool:
    return any(map(is_sold_badge, set(_LONE_WORD.findall(markup))))


def _is_phrase(word: str, text: str) -> bool:
    """Whether the word is part of one such as "sold as seen" or "not sold"."""
    found = re.search(rf"\b{plain_words(word)}\b", _words(text))
    return found is None or _is_negated(found) or bool(_patterns("badge")["phrases"].search(found.string))


@cache
def _any_flag() -> str:
    return re.sub(r"[$^]", "", _any_of(",".join(load_vocabulary("flags")["flags"].values())))


def flags_in(texts: np.ndarray | pd.Series, are_titles: bool = False) -> np.ndarray:
    """Find each text's flags, joined into one string, or '' for none. Titles are checked for badges too."""
    # Few texts raise a flag, and one vectorised search finds those that might.
    words = pa.array(read_each(texts, _words, ""), pa.large_string())
    might = np.asarray(pc.match_substring_regex(words, _any_flag()))

    def read(text: str) -> str:
        return SEPARATOR.join(sorted({*read_flags(text), *(read_badges(text) if are_titles else ())}))

    flags = np.full(len(texts), "", object)
    flags[might] = read_each(texts[might], read, "")
    return flags


def tidy_flags(joined: str) -> str | None:
    """Each flag once, and in order. Other words are dropped."""
    return SEPARATOR.join(sorted(set(joined.split(SEPARATOR)) & set(Flag))) or None


def join_flags(*columns: np.ndarray) -> np.ndarray:
    """Each row's flags from several `flags` columns."""
    joined, *others = (read_each(column, str, "") for column in columns)
    for column in others:
        joined = joined + SEPARATOR + column
    return read_each(joined, tidy_flags, None)
