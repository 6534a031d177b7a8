"""Numbers as adverts write them: '1 250 000 Ft', '5.700', '45k', '10.03 Lakh', '151 - 175 HP'."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from forecourt.listings.names import plain_words

_NUMBER = re.compile(
    r"\d{1,3}(?:[\s'’]\d{3})+(?!\d)(?:[.,]\d+)?|(?:\d+|(?<![\w.,])(?=\.\d))(?:[.,]\d+)*(?:[eE][+-]?\d{1,2}\b)?"
)
_GROUPED = re.compile(r"(?!0)\d{1,3}(?:(?:_\d{3})+|(?:_\d\d)+_\d{3})")
# Most prices and mileages on a page, which are read ten times quicker: '£8,995', '98.000 km'.
_PLAIN = re.compile(r"[^\d.,−-]*+([1-9]\d{0,2}(?:([., ])\d{3}(?:\2\d{3}){0,3})?)(?: ?(?:km|€|Ft|TL|miles))?")
# A letter O typed for a zero, as in '7OOO', '9 9OO' and '2O18'. The digits before it are not the number.
MISTYPED = re.compile(r"\d[ .,]?[Oo]{2,}\b|\d[Oo]+\d|\dO\b")
_MINUS = re.compile(r"\s*[^\w\s]?[-−][^\w\s]?")
_MULTIPLIERS = (
    (
        1e3,
        re.compile(
            r"(?:k(?! m\b)|tkm|tsd|thousand|tukst|tys|tis|bin|ezer|eft|e ft|тыс"
            r"|mil(?= (?:km|euro|kilo)))\b"
        ),
    ),
    (1e5, re.compile(r"(?:lakhs?|lacs?)\b")),
    (1e6, re.compile(r"(?:mio|mln|mill?ion\w*|millones|milyon|millio|mft|m ft|млн)\b")),
    (1e7, re.compile(r"(?:crores?|cr)\b")),
)
_UP_TO = re.compile(
    r"\b(?:up to|under|below|less than|kadar|alti|bis|unter|hasta|do|lidz|alatt|ig|alle|tot|до)\b"
)
_AND_ABOVE = re.compile(r"\b(?:above|over|more|from|uzeri|ustu|ab|uber|desde|mas|od|powyzej|felett|yli|от)\b")
_RANGE_LINK = re.compile(r"[^\W\d]{0,4}\s*(?:[-–—~]|to|bis|ile|a|do)\s*[^\w\s]?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Amount:
    value: float
    # The text from the number to the next one, which holds its unit.
    after: str
    # What a word such as "k" or "lakh" has multiplied the written number by.
    scale: float


def _value(digits: str, decimal: str | None) -> float | None:
    """A separator that could be either is the decimal mark only if it equals `decimal`."""
    spaced = re.search(r"[\s'’]", digits)
    digits, _, exponent = re.sub(r"[\s'’]", "", digits).lower().partition("e")
    marks = re.findall(r"[.,]", digits)
    whole, fraction = digits, ""
    if marks and marks.count(marks[-1]) == 1:
        could_group = len(marks) == 1 and _GROUPED.fullmatch(digits.replace(marks[0], "_"))
        if spaced or exponent or marks[-1] == decimal or not could_group:
            whole, _, fraction = digits.rpartition(marks[-1])
    whole = re.sub(r"[.,]", "_", whole)
    if "_" in whole and not _GROUPED.fullmatch(whole):
        return None
    value = float(f"{whole or 0}.{fraction}e{exponent or 0}")
    return value if math.isfinite(value) else None


def read_amounts(text: str, decimal: str | None = None) -> Iterator[Amount]:
    """Each number in the text, up to the first that is malformed."""
    numbers = [] if MISTYPED.search(text) else list(_NUMBER.finditer(text))
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        after = text[number.end() : following.start() if following else None]
        words = plain_words(after)
        scale = next((scale for scale, word in _MULTIPLIERS if word.match(words)), 1) if words else 1
        # Nobody groups thousands in front of "million": 1.250 million is one and a quarter.
        value = _value(number[0], number[0][-4:-3] if scale > 1e3 else decimal)
        if value is None:
            return
        if number is numbers[0] and _MINUS.fullmatch(text, 0, number.start()):
            value = -value
        yield Amount(round(value * scale, 6), after, scale)


def read_number(text: str, decimal: str | None = None) -> float | None:
    """The first number in the text.

    `decimal` ('.' or ',') settles only what is ambiguous, such as '5.700', which is otherwise 5700.
    """
    if decimal is None and (plain := _PLAIN.fullmatch(text)):
        return float(plain[1].replace(plain[2] or " ", ""))
    return next((amount.value for amount in read_amounts(text, decimal)), None)


def decimal_mark(text: str) -> str | None:
    """The decimal mark that the text's first number proves, if it proves one."""
    number = _NUMBER.search(text)
    marks = re.findall(r"[.,]", number[0]) if number else []
    if not number or not marks or _value(number[0], ".") != _value(number[0], ","):
        return None
    if _value(number[0], None) is None:
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]


def read_bounds(text: str, decimal: str | None = None) -> tuple[float | None, float | None]:
    """The ends of '151 - 175 HP', 'up to 50' or '601 and above'. A plain number is both ends."""
    text = re.sub(r"(?i)cm3", "cc", text)
    amounts = list(read_amounts(text, decimal))
    if not amounts:
        return None, None
    first = amounts[0]
    if len(amounts) > 1 and _RANGE_LINK.fullmatch(first.after.strip()) and first.value <= amounts[1].value:
        high = amounts[1]
        # In '45-50k' one multiplier serves both ends.
        return (
            first.value * high.scale if first.value * high.scale <= high.value else first.value
        ), high.value
    if _UP_TO.search(plain_words(text)) or "<" in text:
        return None, first.value
    if _AND_ABOVE.search(plain_words(text)) or ">" in text or "+" in first.after:
        return first.value, None
    return first.value, first.value
