"""The make, model and trim in an advert's headline or address."""

import re
from functools import lru_cache
from urllib.parse import unquote

from forecourt.listings.vocabulary import find_make, split_make, split_model
from forecourt.sources import urls

LONGEST_TITLE = 160
# How far into a headline its make may stand: "Price cut! Clean 2015 Ford Focus".
_WORDS_BEFORE_MAKE = 8
_WORD = re.compile(r"[^\W\d_][^\W_]*")
# Makes that are also everyday words count only at the start, or after the year.
_EVERYDAY = {
    "SEAT",
    "Smart",
    "MINI",
    "RAM",
    "Force",
    "Alpine",
    "Genesis",
    "Land Rover",
    "DS",
    "Lotus",
    "Triumph",
}
_AFTER_YEAR = re.compile(r"(?:19|20)\d\d\W+$")
_YEAR = re.compile(r"(?<![\w.])\(?(?:19|20)\d\d(?:[-/]\d\d?)?\)?(?![\w.]| ?(?:cc|cm))")
# "Ford (120)" is a filter, "Ford offers:" a label, and "Kia of Leeds" a dealer.
NO_HEADLINE = re.compile(r"^\D*\((?!(?:19|20)\d\d\))\d[\d,.]*\)$|:$|^\S+ [oO]f ")
_TRAILER = re.compile(r"(?i)\s(?:for sale\b|[|•·] ).*|, \d[\d,. ]{3,}k?m.*")

Names = tuple[str | None, str | None, str | None]


@lru_cache(maxsize=65_536)
def make_in(line: str) -> tuple[str, str] | None:
    """The make that a headline names, and what follows it."""
    # A headline that a dealer has filled with equipment still starts with its year.
    if len(line) > LONGEST_TITLE:
        return make_in(line[:LONGEST_TITLE]) if _YEAR.match(line) else None
    for place, word in enumerate(_WORD.finditer(line)):
        if place >= _WORDS_BEFORE_MAKE:
            break
        make, rest = _make_at(line[word.start() :])
        if make and (
            make not in _EVERYDAY
            or "rover" in line.lower()
            or find_make(line)[0] == make
            or _AFTER_YEAR.search(line[: word.start()])
        ):
            return make, rest
    return None


def starts_with_make(line: str) -> bool:
    """After any year, or word such as "Used"."""
    return find_make(re.sub(r"^[\W\d]+", "", line))[0] is not None


def _make_at(text: str) -> tuple[str | None, str]:
    # Most words start no make, and this spares them the search for a longer name.
    return split_make(text) if _may_start_make(" ".join(text.split(" ", 2)[:2])) else (None, "")


@lru_cache(maxsize=65_536)
def _may_start_make(two_words: str) -> bool:
    """With "co", for the one make of three words."""
    return split_make(f"{two_words} co")[0] is not None


def split_names(make: str, rest: str) -> Names:
    """`rest` is what follows the make in a headline."""
    rest = _TRAILER.sub("", rest)
    if (again := split_make(rest))[0] == make and len(again[1]) > 2:
        rest = again[1]
    # Peugeot's 2008 is a model.
    kept = 4 if make == "Peugeot" and rest.startswith("2008") else 0
    model, trim = split_model((rest[:kept] + _YEAR.sub(" ", rest[kept:])).strip(" -–,:/"))
    return make, model.strip(",:;") or None, trim.strip(" -–,:/") or None


def names_in(headline: str) -> Names | None:
    found = make_in(headline)
    return split_names(*found) if found else None


def names_without_make(headline: str) -> Names:
    """After a leading year comes the model, by which the market may know the make: '04 Mustang GT'."""
    year = re.match(r"(?:19|20)?\d\d (?=[^\W\d])", headline)
    return (None, *split_names("", headline[year.end() :])[1:]) if year else (None, None, None)


def names_in_address(url: str) -> Names | None:
    """'/used/ford/focus/17' and '/ford-focus-17' give the make and model, but no trim."""
    folders = [re.sub(r"[-_+]+", " ", folder) for folder in unquote(urls.path_of(url)).split("/")]
    for folder, following in zip(folders, [*folders[1:], ""], strict=True):
        if found := make_in(folder):
            make, rest = found
            return make, split_names(make, rest or re.sub(r"\d{5,}", "", following))[1], None
    return None
