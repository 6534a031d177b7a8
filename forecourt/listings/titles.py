"""Finds the make, the year and the car's own name in a title such as 'Used 2015 Ford Focus 1.6, £5,995'."""

import re
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from forecourt.listings.names import name_key
from forecourt.listings.units import without_measures
from forecourt.listings.vocabulary import load_vocabulary, may_start_make, read_make, spellings, split_make

LONGEST_TITLE = 160
# How far into a title its make may stand: "Price cut! Clean 2015 Ford Focus".
_WORDS_BEFORE_MAKE = 8
_WORD = re.compile(r"([^\W\d_]+)[^\W_]*")
# What may stand before a make that still leads its title. "(19)" is a British registration plate's year.
_LEAD_IN = re.compile(r"(?i)(?:used|new|certified|car|auto|xe|mobil|vendo|vends|продам|[\W\d_])*+")
_AFTER_YEAR = re.compile(r"(?:19|20)\d\d\W+$")
# Not part of a code, a longer number or a sum. Two-litre engines are called 2000 too.
_YEAR = re.compile(
    r"(?<![A-Za-z\d_€£$])(?<!\d[.,])(?:19[5-9]|20[0-4])\d(?![A-Za-z\d_]|[.,]\d{3}| ?c[cm])"
    r"(?!(?<=2000) ?(?i:[a-z]{1,3}di?|[tcd]ci|jtd\w*|[tf]si|turbo|benzina|16v|[di]|ie)\b)"
)
_YEAR_IN_NAME = re.compile(rf"\(?(?:\d\d?/)?{_YEAR.pattern}(?:[-/](?:\d\d?|\d{{4}})\b)?\)?(?: \(\d\d\))?")
# A number in a title up to this may be an engine's size in cc, as 1998 often is, and not a year.
TWO_LITRES = 2000
# From here on a title is about the sale, and no longer about the car.
_SALES_PART = re.compile(
    r"(?i)\bfor sale\b|[$£€¥₹] ?\d|(?<![\w.,])(?:\d{1,3}(?:[., ]\d{3})+|\d{3,})(?:,-)? ?(?:[$£€]|eur|kr\b|zł)"
    r"|, \d[\d,. ]{3,}k?m"
)
_DISCOUNT = re.compile(r"-?(?<![\d.,])\d\d? ?%")
_EDGES = " -–_,:;/|•·("


class FoundMake(NamedTuple):
    before: str
    make: str
    after: str


class Title(NamedTuple):
    """Each part is empty where the title does not give it."""

    make: str
    # What follows the make, without years and without the part about the sale: 'Focus 1.6'.
    name: str
    # The years that it mentions, and whether one of them comes before the car's name.
    years: tuple[int, ...]
    is_led_by_year: bool


@lru_cache(maxsize=65_536)
def make_in(line: str) -> FoundMake | None:
    """The make that a line names among its first words."""
    # A title that a dealer has filled with equipment still starts with its year or its make.
    if len(line) > LONGEST_TITLE:
        found = make_in(line[:LONGEST_TITLE])
        return found if found and (_YEAR.match(line) or not found.before) else None
    for word in islice(_WORD.finditer(line), _WORDS_BEFORE_MAKE):
        if make := _make_of_family(line, word):
            return FoundMake(line[: word.start()], make, line[word.start() :])
        # Most words start no make, and this spares them the search for a longer name.
        if may_start_make(word[1]):
            before, (make, after) = line[: word.start()], split_make(line[word.start() :])
            if make and (make not in _everyday() or _LEAD_IN.fullmatch(before) or _AFTER_YEAR.search(before)):
                return FoundMake(before, make, after)
    return None


def starts_with_make(line: str) -> bool:
    """Whether a make starts the line, apart from a year or a word such as 'Used'."""
    found = make_in(line)
    return found is not None and _LEAD_IN.fullmatch(found.before) is not None


def read_title(title: str, make: str = "") -> Title:
    """Split a title into its make, the car's name and the years that it mentions.

    A given `make` overrides the one in the title. If there is no make, the whole title is the name.
    """
    return _read_title(title.replace("_", " "), read_make(make) or make)


@lru_cache(maxsize=65_536)
def _read_title(title: str, make: str) -> Title:
    after, found = after_name(title, make), make_in(title)
    if found and make in ("", found.make) and not (after and found.before):
        before, make, name = found
    else:
        before, name = "", after or title
    name = without_repeated_make(_DISCOUNT.sub(" ", name).strip(_EDGES), make)
    model = name[:4] if is_model_number(make, name) else ""
    name = name.removeprefix(model)
    rest = f"{before} | {name}"
    years = tuple(map(int, _YEAR.findall(without_measures(rest)))) if _YEAR.search(rest) else ()
    is_led = bool(_YEAR.search(before) or (not model and _YEAR.match(name)))
    name = _SALES_PART.split(model + (_YEAR_IN_NAME.sub(" ", name) if years else name), maxsplit=1)[0]
    return Title(make, " ".join(name.split()).strip(_EDGES), years, is_led)


def name_after_make(title: str, make: str) -> str:
    """The car's name, or nothing if the title lacks that make, and so may be about anything."""
    found = make_in(title.replace("_", " "))
    has_make = (found and found.make == (read_make(make) or make)) or after_name(title, make)
    return read_title(title, make).name if has_make else ""


def title_year(title: Title, latest: int) -> int | None:
    """The car's year, if the title mentions only one that a car can have."""
    years = {year for year in title.years if year <= latest}
    if len(years) > 1:
        years.discard(TWO_LITRES)
    return years.pop() if len(years) == 1 else None


def is_model_number(make: str, following: str) -> bool:
    """Whether what follows the make starts with a model that looks like a year, as Peugeot's 2008 does."""
    pattern = load_vocabulary("makes")["numbered_like_years"].get(make)
    return bool(pattern and re.match(rf"(?i){pattern}(?!\d)", following))


def without_repeated_make(name: str, make: str) -> str:
    """Remove the make from a name such as 'Ford Focus', but not from 'Mazda 3', 'MG ZS' or 'MG4'."""
    again, rest = split_make(name)
    is_apart = not name.removesuffix(rest)[-1:].isalnum()
    return rest if again and again == read_make(make) and len(rest) > 2 and is_apart else name


def after_name(text: str, name: str) -> str | None:
    """What follows the name at the start of the text, even with no space between: 'AudiA1Sportback'."""
    if text.startswith(name):
        return text[len(name) :] if name else None
    wanted, seen = name_key(name), ""
    for at, letter in enumerate(text):
        seen += name_key(letter)
        if not wanted or not wanted.startswith(seen):
            break
        if seen == wanted:
            return text[at + 1 :]
    return None


def _make_of_family(line: str, word: re.Match[str]) -> str | None:
    two_words = " ".join(line[word.start() :].split(" ", 2)[:2])
    return load_vocabulary("makes")["families_without_make"].get(two_words.lower())


@cache
def _everyday() -> frozenset[str]:
    return frozenset(spellings(load_vocabulary("makes")["everyday"]))
