"""Units of distance, power and engine size, as files and pages state them."""

import re
from functools import cache, lru_cache
from typing import Any

from forecourt.listings.names import plain_words
from forecourt.listings.numbers import read_amounts
from forecourt.listings.record import Unit
from forecourt.listings.vocabulary import load_vocabulary, spellings

KM_PER_MILE = 1.609344
KM_PER_SWEDISH_MILE = 10
# Metric horsepower (PS, CV, LE), which adverts outside Britain and America mean by "hp".
HP_PER_KW = 1.35962
# No car's engine has this many litres, or so few cc.
MOST_LITRES = 20
SCALES = {"thousand": 1e3, "ten_thousand": 1e4, "lakh": 1e5, "million": 1e6}
# The unit in '2019 km 45000' is the next number's.
_MEASURE = re.compile(
    r"(?<![\d.,])\d++(?:[.,]\d++)*+ ?([^\W\d_]++|[€£$])(?!:? ?(?:0\b|\d{5}|\d{1,3}[., ]\d{3}))"
)


@cache
def _unit_words() -> dict[str, set[str]]:
    units: dict[str, set[str]] = {}
    for unit, listed in load_vocabulary("units")["units"].items():
        for word in spellings(listed):
            units.setdefault(plain_words(word), set()).add(unit)
    return units


@lru_cache(maxsize=1_024)
def units_in(text: str) -> frozenset[str]:
    """The units and multipliers that the words name, as `vocabularies/units.toml` calls them."""
    return frozenset(unit for word in plain_words(text).split() for unit in _unit_words().get(word, ()))


def units_beside(text: str) -> frozenset[str]:
    """`units_in` for text that holds the amount too: '45000km'."""
    return units_in(re.sub(r"\d+", " ", text))


@cache
def scale_of(units: frozenset[str]) -> float:
    return max((SCALES.get(unit, 1) for unit in units), default=1)


def scaled(number: float, text: str, scale: float) -> float:
    """The number read from the text, times `scale` unless the text has a multiplier of its own."""
    if scale == 1 or any(amount.scale > 1 for amount in read_amounts(text)):
        return number
    return round(number * scale, 6)


def distance_unit(units: frozenset[str]) -> Unit | None:
    if "mi" in units:
        return "mi"
    return "km" if units & {"km", "swedish_mile"} else None


def distance_factor(source: Unit, target: Unit) -> float:
    if source == target:
        return 1.0
    return KM_PER_MILE if source == "mi" else 1 / KM_PER_MILE


def is_in_swedish_miles(text: str, currency: str | None) -> bool:
    """Whether the text says 'mil' in a Swedish market. Elsewhere that word is a thousand or a mile."""
    return currency == "SEK" and "mil" in re.findall(r"[a-z]+", text.lower())


def in_cc(size: float | None) -> float | None:
    """Convert an engine's size to cc. Its magnitude shows whether it is in litres, whatever its unit says."""
    return round(size * 1000) if size is not None and size < MOST_LITRES else size


def engine_measures(text: str, decimal: str | None = None) -> dict[str, float]:
    """The first number for each unit in '96 kW, 131 LE' or '300.0HP 3.7L V6'. In Polish, KM is horsepower."""
    found: dict[str, float] = {}
    for amount in read_amounts(re.sub(r"(?i)cm[3³]", "cc", text), decimal):
        first_word = re.match(r"[\s-]*([^\W\d_]*)", amount.after)
        word = first_word[1] if first_word else ""
        for unit in {"hp"} if word.lower() == "km" else units_in(word):
            found.setdefault(unit, amount.value)
    return found


def without_measures(text: str) -> str:
    """The text without its engine sizes, distances and sums, such as '1998 cm³', which are no years."""

    def blank(found: re.Match[str]) -> str:
        is_measure = units_in(found[1]) & {"cc", "km", "mi", "kw"}
        is_sum = found[1].lower() in ("€", "£", "$", "eur", "euro")
        return " " if is_measure or is_sum else found[0]

    return _MEASURE.sub(blank, re.sub(r"(?i)cm[3³]|см[3³]|c\.c\b|cmc\b", "cc", text))


def horsepower(measures: dict[str, float]) -> float | None:
    return measures.get("hp") or round(measures.get("kw", 0) * HP_PER_KW) or None


def size_fields(field: str, bounds: tuple[float | None, float | None]) -> dict[str, Any]:
    """The listing's fields for an engine's size or power. Of a range, both ends are kept."""
    low, high = bounds
    return {field: low} if low == high else {f"{field}_low": low, f"{field}_high": high}
