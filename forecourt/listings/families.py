"""Splits a car's name into make, model family and version, by rules that hold in any market.

The exceptions are listed in `vocabularies/families.toml`, since no outside catalogue suits. VehiclesDB
(CC BY 4.0) is well kept, but its client fetches the data over the network when it runs.
`vehicle-makes-models` is under the ODbL, whose share-alike terms would bind a derived list.
"""

import re
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from forecourt.listings.names import LONGEST_KEY, folded, name_key
from forecourt.listings.titles import name_after_make, read_title
from forecourt.listings.vocabulary import load_vocabulary, read_make, read_word, spellings, split_make

_LONGEST_NAME_WORDS = 4
# A version is cut to this many characters. Its facts come first, and sales talk after them.
LONGEST_VERSION = 120
_WORD = re.compile(r"\d+(?:\.\d+)+[a-z]*|[^\W_]+\+?")
_ENGINE_OR_YEAR = re.compile(r"\d\. ?\d|(?:19|20)\d\d\b")
_YEARS = re.compile(r"^\(?(?:19|20)\d\d(?:-\d{4})?\b(?! ?cc)\)?")
_SERIES = re.compile(r"^ *(?:series?|serisi|reihe|ailesi)\b")
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii")
_MARKED_GENERATION = re.compile(r"(?i)\(?\b(?:mk|gen)\.? ?([1-9](?:\.5)?)\b\)?")
# A lone digit is a generation unless it counts something.
_COUNTED = (
    r"door|dr|[dp]\b|port|puert|tur|seat|sitz|pla[cz]|post|[cz]yl|speed|gang|x|wd|motion|matic|\d+\b(?!\.)"
)
_GENERATION = re.compile(
    r" *(?:mk *)?(?P<roman>v?i{2,3}|iv|vi|[iv](?= *$| +\d))\b"
    rf"| *(?P<digit>[1-8])(?= *$| +(?! |{_COUNTED}))"
)
_REPEATED_BADGE = re.compile(r"(?i)^(\d{3}) ?(?=m?\1)")
# These Cyrillic letters look like Latin ones, and get typed for them in a name such as A6 or X5.
_AS_LATIN = str.maketrans("\u0410\u0412\u0421\u0415\u041a\u041c\u0422\u0425", "ABCEKMTX")
_CYRILLIC_BADGE = re.compile(r"^[\u0400-\u04ff](?=\d)")
_EDGES = " -_,:;/|.*"


class Name(NamedTuple):
    """Each part is empty where it is unknown."""

    make: str
    family: str
    version: str
    # Whether the family is only the name's first word, which a market's own names may know better.
    is_guess: bool = False


class _Family(NamedTuple):
    name: str
    version: str
    # Where the words that name it end in the text.
    end: int
    is_guess: bool = False


@lru_cache(maxsize=65_536)
def read_name(make: str, model: str, trim: str = "", title: str = "") -> Name:
    """Split a name into make, family and version, however it is spread over the fields.

    ('BMW', '320d Touring') gives ('BMW', '3 Series', '320d Touring').
    """
    model = model.strip()
    if not make:
        found, rest = split_make(model)
        make, model = (found, rest) if found and (rest or trim) else (read_title(title).make, model)
    make = read_make(make) or make
    model, titled = without_make(model, make), name_after_make(title, make)
    if not model:
        return _split(make, titled, trim) if titled else Name(make, "", trim[:LONGEST_VERSION])
    # A scraper that searched for '5' may cut the title 'BMW 530i' into the model '5' and the trim '30i'. The
    # name is then read from the title.
    is_cut = (
        model.isdigit() and title.endswith(trim) and titled[len(model) :][:1].isdigit() and len(model) == 1
    )
    if name_key(titled).startswith(name_key(model)) and (is_cut or not trim):
        from_title, stated = _split(make, titled), _split(make, model)
        if not from_title.is_guess or name_key(from_title.family) == name_key(stated.family):
            return from_title
    return _split(make, model, trim)


def makes_with_patterns() -> list[str]:
    """The makes that have naming rules of their own, such as BMW, whose '320d' is a 3 Series."""
    return list(_patterns())


@lru_cache(maxsize=65_536)
def split_model(make: str, text: str) -> tuple[str, str]:
    """The words that name the family, as written, and the rest: ('Range Rover Sport', '3.0 HSE')."""
    end = max(_family(read_make(make) or make, text[:LONGEST_KEY]).end, 1)
    rest_of_word, _, rest = text[end - 1 :].partition(" ")
    return (text[: end - 1] + rest_of_word).strip(" ,:;"), rest.strip(" -–,:/")


def without_make(model: str, make: str) -> str:
    """Remove the make from a model that repeats it, as 'Mazda3' and 'Ford Focus' do."""
    found, rest = split_make(model)
    return rest if found == make and rest else model


def _sub_brand(make: str, text: str) -> tuple[str, str] | None:
    """The make and the name in a SEAT's 'Cupra Formentor'. Hyundai's 'Genesis 3.8' is a model of its own."""
    brands = load_vocabulary("makes")["sub_brands"].get(make)
    brand, rest = split_make(text) if brands else (None, "")
    if not (brand and rest and brand in spellings(brands)) or _ENGINE_OR_YEAR.match(folded(rest)):
        return None
    return None if _key(" ".join(text.split()[:2])) in _names() else (brand, rest)


def _split(make: str, model: str, trim: str = "") -> Name:
    model, trim = model[:LONGEST_KEY], _YEARS.sub("", trim[:LONGEST_KEY]).lstrip()
    # A trim often repeats some of the model: 'Model 3' and '3 Long Range', or 'C 220' and 'C 220 CDI'.
    if " " in model:
        trim = _after(trim, model.split()[-1])
    whole = _CYRILLIC_BADGE.sub(
        lambda badge: badge[0].upper().translate(_AS_LATIN), f"{model} {trim}".strip()
    )
    if sub_brand := _sub_brand(make, whole):
        return _split(*sub_brand)
    family = _family(make, whole)
    version = family.version
    if trim and name_key(family.name) == name_key((again := _family(make, trim)).name):
        own = _family(make, model).version
        version = (
            again.version if name_key(again.version).startswith(name_key(own)) else f"{own} {again.version}"
        )
    return Name(make, family.name, tidy_version(_after(version.strip(), family.name)), family.is_guess)


def tidy_version(text: str) -> str:
    """Tidy a version's text, and write its generation in one way: 'VII', '7' and 'Mk 7' become 'Mk7'."""
    version = _MARKED_GENERATION.sub(r"Mk\1", _REPEATED_BADGE.sub("", text.strip(_EDGES)))
    # Škoda's iV marks a plug-in car, and is not the Roman numeral.
    if not version.startswith("iV") and (generation := _GENERATION.match(folded(version))):
        number = generation["digit"] or _ROMAN.index(generation["roman"]) + 1
        version = f"Mk{number}{version[generation.end() :]}"
    return " ".join(version[:LONGEST_VERSION].split())


def _after(text: str, word: str) -> str:
    first, _, rest = text.partition(" ")
    return rest if first.lower() == word.lower() else text


def _family(make: str, text: str) -> _Family:
    """The family that the text starts with."""
    plain = folded(text)
    words = list(islice(_WORD.finditer(plain), _LONGEST_NAME_WORDS))
    if not words:
        return _Family("", "", 0)
    for word in reversed(words):
        if family := _names().get(_key(plain[: word.end()])):
            return _Family(family, text[word.end() :], word.end())
    if words[0][0] in _listed("lead_words") and len(words) > 1:
        following = _family(make, text[words[1].start() :])
        return following._replace(end=words[1].start() + max(following.end, 1))
    for pattern, template in _patterns().get(make, ()):
        if found := pattern.match(plain, words[0].start()):
            family = re.sub(r"\\(\d)", lambda group: found[int(group[1])].upper(), template)
            kept = text[slice(*found.span("version"))] if "version" in pattern.groupindex else ""
            return _Family(family, f"{kept} {text[found.end() :].strip()}", len(text[: found.end()].rstrip()))
    if len(words) > 1 and make in _patterns() and read_word("body", words[0][0]):
        # 'Touring 320d' names the body first.
        following = _family(make, text[words[1].start() :])
        if not following.is_guess:
            version = f"{following.version} {text[: words[0].end()]}"
            return _Family(following.name, version, words[1].start() + max(following.end, 1))
    length = 1
    while length < len(words) and _goes_on(text, plain, words[length - 1], words[length], length):
        length += 1
    end = words[length - 1].end() - words[length - 1][0].endswith("+")
    series = _SERIES.match(plain[end:])
    after_series = end + (series.end() if series else 0)
    return _Family(text[words[0].start() : end], text[after_series:], after_series, is_guess=length == 1)


def _goes_on(text: str, plain: str, word: re.Match[str], following: re.Match[str], place: int) -> bool:
    """Whether the following word is still part of the family's name."""
    this, then = word[0], following[0]
    if then in _listed("last_words") or (place == 1 and this in _listed("first_words")):
        return True
    is_figure = _ENGINE_OR_YEAR.match(plain, following.start()) is not None
    if place > 1 or (is_figure and not (len(this) == 1 and then.isdigit() and len(then) == 4)):
        return False
    # C-HR, Cee'd and Verso-S, but not the octavia-combi of an address.
    if text[word.end() : following.start()] in ("-", ".", "'", "´", "’", ":") and not this.isdigit():
        return len(this) <= 3 or (len(then) == 1 and not then.isdigit())
    if this.isdigit():
        # Saab's 9-3 and 9-5.
        return this == "9" and then.isdigit()
    is_short = this.isalpha() and len(this) <= 2 and this not in _listed("unnumbered")
    return len(this) == 1 or (
        then.isdigit() and (is_short or (this in _listed("numbered") and len(then) != 2))
    )


def _key(text: str) -> str:
    return name_key(text.replace("+", "plus"))


@cache
def _listed(entry: str) -> frozenset[str]:
    return frozenset(spellings(load_vocabulary("families")[entry]))


@cache
def _names() -> dict[str, str]:
    others = load_vocabulary("families")["also"]
    names = {_key(name): name for name in (*_listed("names"), *others)}
    return names | {_key(other): name for name, listed in others.items() for other in spellings(listed)}


@cache
def _patterns() -> dict[str, list[tuple[re.Pattern[str], str]]]:
    return {
        make: [(re.compile(pattern.replace(" ", " *")), family) for pattern, family in patterns]
        for make, patterns in load_vocabulary("families")["patterns"].items()
    }
