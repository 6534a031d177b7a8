"""The facts that a title or a version holds: '2.0 TDI 150 DSG 4x4'."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from forecourt.listings.arrays import Cars, each, read_each, texts
from forecourt.listings.names import folded
from forecourt.listings.record import SEPARATOR
from forecourt.listings.units import HP_PER_KW
from forecourt.listings.vocabulary import load_vocabulary, spellings

WORD_FACTS = ("fuel", "gearbox", "body", "drive")
FACTS = (*WORD_FACTS, "engine_cc", "power_hp", "battery_kwh")
# Outside these, a figure is something else: French fiscal horsepower, a charger's kilowatts, a price.
_BELIEVED = {"engine_cc": (600, 8500), "power_hp": (40, 1200), "battery_kwh": (5, 220)}
# Two figures within this ratio are the same one rounded differently, as 1,968 cc and 2.0 litres are.
SAME_FIGURE = 1.035
# If a version implies the key, a site may state any of these values without contradicting it.
ALSO_CALLED = {
    "hybrid": ("plug_in_hybrid", "diesel_hybrid", "mild_hybrid"),
    "plug_in_hybrid": ("hybrid",),
    "diesel": ("diesel_hybrid",),
    "automatic": ("semi_automatic",),
}
# A battery of this many kWh means an electric car, since plug-in hybrids have smaller ones.
_ELECTRIC_KWH = 40
# These fuels override any other that the text names, in this order. A 'TFSI e' names petrol too.
_ELECTRIFIED = ("plug_in_hybrid", "hybrid")
_MILD = re.compile(r"\b(?:mild|micro|light|smart) *hybri[dt]e?\b|\bmhev\b")
# Not a Mk7.5, a T6.1, a van of 3.5 t or a pickup's bed.
_LITRES = re.compile(
    r"(?<![\d.])(?<!mk)(?<!\bt)(?!3\.5 *t\b)(\d\. ?\d\d?)"
    r"(?![\d.]| *(?:kwh?|ft|bed|stars?\b|l 100|m\b(?! sport)))(?: ?l\b)?"
)
_CC = re.compile(r"(?<![\d.])(\d{3,4}) *(?:ccm?|cm3)\b")
_KW = re.compile(r"(?<![\d.])(\d{2,3}) *kw\b(?! *(?:ps|ch|cv)\b)")
_KWH = re.compile(r"(?<![\d.])(\d{1,3}(?:\.\d)?) *kwh\b(?! *100)")
_AUDI_S = re.compile(r"s\d")
_BADGE = re.compile(r"\d{2,4}|mk\d.*")
_WORD = re.compile(r"\d+\.\d+|\d+|mk\d(?:\.5)?|[^\W\d_]+")


class Version(NamedTuple):
    facts: dict[str, str | float]
    # The remaining words, which give no fact. Letters and digits are split apart.
    words: tuple[str, ...]


@lru_cache(maxsize=65_536)
def read_version(make: str, text: str) -> Version:
    """Read the facts in a version's text. A fact with two conflicting values is left unknown."""
    # A percentage is no engine.
    plain = _MILD.sub(" ", folded(re.sub(r"[\d.,]+ ?%", " ", text)).replace("+", " "))
    found: dict[str, list] = defaultdict(list)
    rest = list(plain)

    def note(fact: str, value: str | float, match: re.Match[str], group: int = 0) -> None:
        if isinstance(value, str) or _BELIEVED[fact][0] <= value <= _BELIEVED[fact][1]:
            found[fact].append(value)
            rest[slice(*match.span(group))] = " " * len(match[group])

    words, meanings = _words(make)
    for match in words.finditer(plain):
        note(*meanings[match.lastindex or 0], match)
    if any(map(str.isdigit, plain)):
        for pattern, fact, factor in _figures():
            for match in pattern.finditer(plain):
                is_bare = "bare" in pattern.groupindex
                note(fact, float(match[1].replace(" ", "")) * factor, match, group=int(is_bare))
    facts = {fact: value for fact, values in found.items() if (value := _agreed(fact, values))}
    if max(found["battery_kwh"], default=0) >= _ELECTRIC_KWH or text.lower().startswith("electric"):
        facts["fuel"] = "electric"
    if facts.get("fuel") == "electric":
        facts.pop("engine_cc", None)
    return Version(facts, version_words("".join(rest)))


def version_words(text: str) -> tuple[str, ...]:
    """Split a version into plain words, so that '320d xDrive' and '320 d XDRIVE' give the same."""
    return tuple(_WORD.findall(folded(text)))


@lru_cache(maxsize=65_536)
def car_words(text: str) -> tuple[str, ...]:
    """A version's words without the sales talk: '320d, 12 months warranty' gives those of '320d'."""
    return version_words(_sales_talk().sub(" ", folded(text)))


@lru_cache(maxsize=65_536)
def badge(version: str) -> str:
    """Any number that leads a version: the 320 of '320d', the 1500 of a Silverado, a generation."""
    words = car_words(version)
    return next(filter(_BADGE.fullmatch, (*words[:2], *(word for word in words if word[:2] == "mk"))), "")


@lru_cache(maxsize=65_536)
def sporting_word(version: str) -> str:
    """Any word, such as GTI, that marks a far dearer version."""
    found = _sporting().search(folded(version))
    return found[1].replace(" ", "") if found else ""


def sporting_words(cars: Cars) -> np.ndarray:
    """Each car's sporting word, or ''. The cars must have been through `resolver.resolve`."""
    words = each(cars, "version", sporting_word, "")
    # S3 or S4 is a sporting version only at Audi. Other makes number their series so, as in a Fiat 500 S4.
    is_numbered = read_each(words, lambda word: bool(_AUDI_S.fullmatch(word)), False).astype(bool)
    if is_numbered.any():
        words[is_numbered & (texts(cars, "make") != "Audi")] = ""
    if (is_st := words == "st").any():
        plain = listed_words("makes_with_plain_st")
        words[is_st & each(cars, "make", plain.__contains__, False).astype(bool)] = ""
    return words


def are_top_trims(cars: Cars) -> np.ndarray:
    """Whether each car is a Sportline or the like. Some sources list the trim among the equipment."""
    in_version = each(cars, "version", lambda text: bool(_top_trims().search(folded(text))), False)
    return in_version.astype(bool) | lists_top_trim(cars)


def lists_top_trim(cars: Cars) -> np.ndarray:
    """Whether an item of each car's equipment is a top trim. 'M Sport steering wheel' does not count."""
    listed = each(cars, "equipment", lambda text: any(map(_is_top_trim, text.split(SEPARATOR))), False)
    return listed.astype(bool)


@lru_cache(maxsize=65_536)
def _is_top_trim(item: str) -> bool:
    return bool(_top_trims().fullmatch(folded(item).strip()))


def listed_words(entry: str) -> list[str]:
    return spellings(load_vocabulary("versions")["words"][entry])


def _agreed(fact: str, values: list) -> str | float | None:
    if fact == "fuel" and (plugs := [fuel for fuel in _ELECTRIFIED if fuel in values]):
        return plugs[0]
    if fact in WORD_FACTS:
        return values[0] if len(set(values)) == 1 else None
    return (
        round(values[0], 1 if fact == "battery_kwh" else 0)
        if max(values) < SAME_FIGURE * min(values)
        else None
    )


def _any_of(listed: str) -> str:
    return "|".join(spelling.replace(" ", " *") for spelling in spellings(listed))


def _listed(entry: str) -> str:
    return _any_of(load_vocabulary("versions")["words"][entry])


@lru_cache(maxsize=256)
def _words(make: str) -> tuple[re.Pattern[str], dict[int, tuple[str, str]]]:
    """One pattern for all words, and the fact and value that each of its groups stands for."""
    common = load_vocabulary("versions")
    entries = [
        (fact, value, listed)
        for vocabulary in (common, common["makes"].get(make, {}))
        for fact in WORD_FACTS
        for value, listed in vocabulary.get(fact, {}).items()
    ]
    groups = "|".join(f"({_any_of(listed)})" for *_, listed in entries)
    meanings = {place: (fact, value) for place, (fact, value, _) in enumerate(entries, 1)}
    # A word may touch a figure, as in '35TFSI' and 'xDrive20d'.
    return re.compile(f"(?<![a-z])(?:{groups})(?![a-z])"), meanings


@cache
def _figures() -> list[tuple[re.Pattern[str], str, float]]:
    """Each way to write a figure, with its fact and the factor to that fact's unit. The surest come first."""
    horsepower = re.compile(rf"(?<![\d.])(\d{{2,4}}) *(?:{_listed('horsepower')})(?![a-z])")
    # From 250 up, such a number is a van's weight.
    bare = re.compile(
        rf"(?<![a-z])(?:{_listed('engines')}) *"
        r"(?P<bare>[6-9]\d|1\d\d|2[0-4]\d)\b(?![.]| *(?:\d{3}|k[mw]|e\b))"
    )
    return [
        (_CC, "engine_cc", 1),
        (_LITRES, "engine_cc", 1000),
        (horsepower, "power_hp", 1),
        (bare, "power_hp", 1),
        (_KW, "power_hp", HP_PER_KW),
        (_KWH, "battery_kwh", 1),
    ]


@cache
def _sporting() -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z\d])({_listed('sporting')})(?![a-z\d])(?! *(?:{_listed('looks')})\b)")


@cache
def _top_trims() -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{_listed('top_trims')})(?![a-z])")


@cache
def _sales_talk() -> re.Pattern[str]:
    duration = rf"(?<![\d.])\d\d? *(?:{_listed('durations')})"
    return re.compile(rf"(?:{duration}|(?<![a-z])(?:{_listed('sales_talk')}))(?![a-z])")
