"""Numbers as adverts write them: '1 250 000 Ft', '5.700', '45k', '10.03 Lakh', '150万', '151 - 175 HP'."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from forecourt.listings.currencies import currencies_in
from forecourt.listings.names import plain_words

# Turns other scripts' digits and separators into ASCII, one character for one.
PLAIN_FORMS = str.maketrans("\xa0．，٫٬", " .,.,") | {
    zero + digit: ord(str(digit)) for zero in map(ord, "０٠۰०০๐") for digit in range(10)
}
# What gets typed for the Swiss apostrophe.
_APOSTROPHE = re.compile(r"(?<=\d)[´`‘ʼ′](?=\d)")
_NUMBER = re.compile(
    r"\d{1,3}(?:[\s'’]\d{3})+(?!\d)(?:[.,]\d+)?|(?:\d+|(?<![\w.,])(?=\.\d))(?:[.,]\d+)*(?:[eE][+-]?\d+\b)?"
)
# A number with a larger exponent, such as '1e999', is malformed. Arithmetic on it could overflow.
_LARGEST_EXPONENT = 99
_GROUPED = re.compile(r"(?!0)\d{1,3}(?:(?:_\d{3})+|(?:_\d\d)+_\d{3})")
# A number as programs write it.
_BARE = re.compile(r"[0-9]{1,15}(?:\.[0-9]{1,2})?")
# Most prices and mileages on a page, which are read ten times quicker: '£8,995', '98.000 km'.
_PLAIN = re.compile(r"[^\d.,−-]*+([1-9]\d{0,2}(?:([., ])\d{3}(?:\2\d{3}){0,3})?)(?: ?(?:km|€|Ft|TL|miles))?")
# A letter O typed for a zero, as in '7OOO', '9 9OO' and '2O18'. The digits before it are not the number.
MISTYPED = re.compile(r"\d[ .,]?[Oo]{2,}\b|\d[Oo]+\d|\dO\b")
_MINUS = re.compile(r"\s*[^\w\s]?[-−][^\w\s]?")
# These are matched against `plain_words` of the text after a number.
_MULTIPLIERS = (
    (
        1e3,
        re.compile(
            r"(?:k(?! m\b)|tkm|tsd|thousand|tukst|tys|tis|bin|ezer|eft|e ft|тыс|тис|хил|χιλ|ribu|rb|الف"
            r"|mil(?= (?:km|euro|kilo|quilo|reais|pesos)))\b"
        ),
    ),
    (1e5, re.compile(r"(?:lakhs?|lacs?)\b")),
    (
        1e6,
        re.compile(
            r"(?:mio|mln|mill?ion\w*|millones|milhao|milhoes|milyon|millio|mft|m ft|mil kc"
            r"|млн|مليون|میلیون)\b"
        ),
    ),
    (1e7, re.compile(r"(?:crores?|cr)\b")),
)
# In East and South-East Asia one number has several of these: '1億2000万', '1 tỷ 250 triệu'. They keep their
# accents, since 'vạn' is not a van.
_COUNTING_WORDS = {
    **dict.fromkeys(("千", "천", "nghìn", "ngàn", "พัน"), 1e3),
    **dict.fromkeys(("万", "萬", "만", "vạn", "หมื่น"), 1e4),
    "แสน": 1e5,
    **dict.fromkeys(("百万", "백만", "triệu", "trieu", "tr", "juta", "jt", "ล้าน"), 1e6),
    **dict.fromkeys(("千万", "천만"), 1e7),
    **dict.fromkeys(("億", "亿", "억"), 1e8),
    **dict.fromkeys(("tỷ", "tỉ", "miliar", "milyar"), 1e9),
}
# '千米' is a kilometre.
_COUNTING_WORD = re.compile(
    rf"\s*({'|'.join(sorted(_COUNTING_WORDS, key=len, reverse=True))})(?!米|(?<=[a-zỷỉ])[a-z])\s*"
)
# After a currency these are millions and thousands, and not miles: '₦4.5M', 'R$ 45 mil'.
_SHORT_SUM = re.compile(
    r"([^\W\d_]{0,3}[^\w\s]?) ?(?:(\d\d?(?:[.,]\d\d?)?) ?[Mm]|(\d{1,3}(?:,\d)?) mil)\b(?![/.]\w)"
)
_UP_TO = re.compile(
    r"\b(?:up to|under|below|less than|kadar|alti|bis|unter|hasta|do|lidz|alatt|ig|alle|tot|до)\b"
)
_AND_ABOVE = re.compile(r"\b(?:above|over|more|from|uzeri|ustu|ab|uber|desde|mas|od|powyzej|felett|yli|от)\b")
_RANGE_LINK = re.compile(r"[^\W\d]{0,4}\s*(?:[-–—~〜～]|to|bis|ile|a|do)\s*[^\w\s]?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Amount:
    value: float
    # The text from the number to the next one, which holds its unit.
    after: str
    # What a word such as "k" or "lakh" has multiplied the written number by.
    scale: float


def _value(digits: str, decimal: str | None) -> float | None:
    """Convert digits and separators to a number, or None if they are malformed.

    A separator that could be either, as in '5.700', is the decimal mark only if it equals `decimal`.
    """
    spaced = re.search(r"[\s'’]", digits)
    digits, _, exponent = re.sub(r"[\s'’]", "", digits).lower().partition("e")
    if abs(float(exponent or 0)) > _LARGEST_EXPONENT:
        return None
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


def _plain(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(PLAIN_FORMS)
    text = _APOSTROPHE.sub("'", text)
    return _SHORT_SUM.sub(_spelt_out, text) if "m" in text or "M" in text else text


def _spelt_out(found: re.Match[str]) -> str:
    if not (currencies := currencies_in(found[1])):
        return found[0]
    # Indonesia's M is a 'miliar'.
    word = "thousand" if found[3] else "miliar" if currencies == ("IDR",) else "million"
    return f"{found[1]} {found[2] or found[3]} {word}"


def _amount(digits: str, after: str, decimal: str | None) -> Amount | None:
    if counting := _COUNTING_WORD.match(after.lower()):
        scale = _COUNTING_WORDS[counting[1]]
        # '1,250만' and '1.250 triệu' group their thousands, but no car costs a thousand 'tỷ'.
        decimal = digits[-4:-3] if scale >= 1e8 else decimal if counting[1][0].isascii() else "."
    else:
        words = plain_words(after)
        scale = next((scale for scale, word in _MULTIPLIERS if word.match(words)), 1) if words else 1
        # Nobody groups thousands in front of "million": 1.250 million is one and a quarter.
        decimal = digits[-4:-3] if scale > 1e3 else decimal
    value = _value(digits, decimal)
    return None if value is None else Amount(round(value * scale, 6), after, scale)


def _continued(first: Amount, rest: Amount, digits: str) -> Amount | None:
    """Join two parts of one amount, or return None if they are separate numbers.

    '1億' and '2000万' add up to 120 million. In '1 tỷ 250' the bare number gives the decimals: 1.25 billion.
    """
    is_crore_and_lakh = (first.scale, rest.scale) == (1e7, 1e5) and first.after.strip().isalpha()
    if not (is_crore_and_lakh or _COUNTING_WORD.fullmatch(first.after.lower())) or rest.value >= first.scale:
        return None
    if rest.scale > 1:
        return Amount(first.value + rest.value, rest.after, rest.scale)
    # After a space, the number in '3万 2019' is another one.
    if first.scale < 1e8 and first.after[-1].isspace():
        return None
    places = len(re.sub(r"\D", "", digits))
    is_decimals = places == 1 or first.scale >= 1e6
    return Amount(
        round(first.value + rest.value * (first.scale / 10**places if is_decimals else 1), 6),
        rest.after,
        first.scale,
    )


def read_amounts(text: str, decimal: str | None = None) -> Iterator[Amount]:
    """Each number in the text, up to the first that is malformed."""
    text = _plain(text)
    numbers = [] if MISTYPED.search(text) else list(_NUMBER.finditer(text))
    last = None
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        amount = _amount(number[0], text[number.end() : following.start() if following else None], decimal)
        if amount is None:
            break
        if last is None:
            is_negative = _MINUS.fullmatch(text, 0, number.start())
            last = replace(amount, value=-amount.value) if is_negative else amount
        elif last.scale > 1 and (whole := _continued(last, amount, number[0])):
            last = whole
        else:
            yield last
            last = amount
    if last:
        yield last


def read_number(text: str, decimal: str | None = None) -> float | None:
    """The first number in the text.

    `decimal` ('.' or ',') settles only what is ambiguous, such as '5.700', which is otherwise 5700.
    """
    if _BARE.fullmatch(text):
        return float(text)
    if decimal is None and (plain := _PLAIN.fullmatch(text)):
        return float(plain[1].replace(plain[2] or " ", ""))
    return next((amount.value for amount in read_amounts(text, decimal)), None)


def decimal_mark(text: str) -> str | None:
    """The decimal mark that the text's first number proves, if it proves one."""
    number = _NUMBER.search(_plain(text))
    marks = re.findall(r"[.,]", number[0]) if number else []
    if not number or not marks or _value(number[0], ".") != _value(number[0], ","):
        return None
    if _value(number[0], None) is None:
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]


def is_range(amounts: Sequence[Amount]) -> bool:
    """Whether the first two amounts are the ends of a range, as in '151 - 175'."""
    is_linked = len(amounts) > 1 and _RANGE_LINK.fullmatch(amounts[0].after.strip()) is not None
    return is_linked and amounts[0].value <= amounts[1].value


def read_bounds(text: str, decimal: str | None = None) -> tuple[float | None, float | None]:
    """The ends of '151 - 175 HP', 'up to 50' or '601 and above'. A plain number is both ends."""
    text = re.sub(r"(?i)cm3", "cc", text)
    amounts = list(read_amounts(text, decimal))
    if not amounts:
        return None, None
    first = amounts[0]
    if is_range(amounts):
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
