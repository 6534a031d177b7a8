"""Keeps a file's other facts about the car, and nothing that is personal or gives the price away."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from forecourt.dictionary import NUMBER
from forecourt.listings.arrays import map_distinct
from forecourt.listings.contacts import mask_contacts
from forecourt.listings.currencies import currencies_in
from forecourt.listings.dates import read_date
from forecourt.listings.names import plain_words
from forecourt.listings.numbers import read_number
from forecourt.listings.record import EXTRA
from forecourt.listings.vocabulary import read_answer, read_word
from forecourt.sources.files.cells import Parser, Sample, describe
from forecourt.sources.files.columns import Column
from forecourt.sources.files.headers import file_words, header_words
from forecourt.sources.files.quantities import decide_decimal

# A fact about a car is a few words; more is an advert's prose.
_LONGEST_FACT = 60
# Fewer rows than this can look like anything by chance.
_LEAST_ROWS = 30
# Numbers whose rank correlation with the price reaches this are a valuation in disguise. Power and age, the
# best honest predictors, stay below it.
_RESTATING_CORRELATION = 0.95
_QUANTITY = re.compile(r"[^\w\s]?\s?-?\d[\d\s.,'’]*(?:e[+-]?\d+)?(?P<unit>[^\d]{0,12}(?:100 ?km)?)")
_PERSON = re.compile(r"[^\W\d_]+(?:[-'’.,_ ]{1,2}[^\W\d_]+){1,3}\.?")
# "4x4", "225/45 R17" or "A+": digits with at most two letters in a row, or one letter.
_CODE = re.compile(r"(?!.*[^\W\d_]{3}).*\d.*|\w\W*")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::[\d.]+)?")
_MAY_BE_A_PERSON = "it may identify a person"


def extra_name(column: Column) -> str:
    return EXTRA + header_words(column.header.name).replace(" ", "_").removeprefix(EXTRA)


def is_prose(column: Column) -> bool:
    return column.share(lambda text: len(text) > _LONGEST_FACT and text.count(" ") > 5) > 0.2


def extra_parser(sample: Sample) -> Parser:
    """Make a parser that keeps text as it is, and writes quantities such as '1 393 kg' as plain numbers."""
    units = {
        text: plain_words(found["unit"]) for text in sample.counts if (found := _QUANTITY.fullmatch(text))
    }
    usual = Counter(units.values()).most_common(1)
    if usual and sample.share(lambda text: units.get(text) in (usual[0][0], "")) >= 0.9:
        decimal, how = decide_decimal(sample.counts)

        def plain_number(text: str) -> dict[str, object]:
            number = read_number(text, decimal) if text in units else None
            return {sample.field: None if number is None else f"{number:.12g}"}

        return Parser(plain_number, describe("numbers", how))

    def plain_text(text: str) -> dict[str, object]:
        is_prose_or_name = len(text) > _LONGEST_FACT or _mentions_a_name(text)
        return {sample.field: None if is_prose_or_name else mask_contacts(text)}

    return Parser(plain_text)


def read_extra(column: Column) -> tuple[pd.Series, str]:
    """The column's values, and how they were read."""
    sample = column.sample()
    parser = extra_parser(sample)
    return map_distinct(column.cells, lambda text: parser.parse(text)[sample.field]), parser.how


def reason_to_ignore(column: Column, prices: pd.Series) -> str | None:
    """Why the column cannot be an extra, by its name or by its cells."""
    words = header_words(column.header.name)
    if not column.cells.count():
        return "it is empty"
    if not words:
        return "it has no name"
    if words in ("eur", "usd", "gbp") or (column.header.currencies and "tax" not in words):
        return "it restates the price"
    return file_words("never_extra").find(words) or _reason_in_cells(column, prices, is_tax="tax" in words)


def _reason_in_cells(column: Column, prices: pd.Series, is_tax: bool) -> str | None:
    if column.share(lambda text: re.search(r"://|www\.|^/\w|\.(?:jpe?g|png|webp)\b", text)) > 0.2:
        return "it is a link or a picture"
    if column.share(lambda text: read_date(text) or _TIME_OF_DAY.fullmatch(text)) > 0.5:
        return "it holds dates of an unknown kind"
    if column.share(_is_contact) > 0.2 or column.share(_names_business) > 0.2:
        return _MAY_BE_A_PERSON
    if not is_tax and column.share(lambda text: currencies_in(text) and _QUANTITY.fullmatch(text)) > 0.5:
        return "it is a sum of money, which may restate the price"
    values = read_extra(column)[0]
    numbers = pd.to_numeric(map_distinct(values, str), errors="coerce").astype(NUMBER)
    if numbers.count() < values.count() and (doubt := _doubt_about_text(column)):
        return doubt
    if values.count() < _LEAST_ROWS:
        return None
    if numbers.count() < values.count() and values.nunique() > values.count() / 2:
        return "nearly every row has its own value, as with names and codes"
    if (numbers.diff().dropna() == 1).mean() > 0.9:
        return "it counts the rows"
    return "its values follow the price" if _follows_price(values, numbers, prices) else None


def _is_contact(text: str) -> bool:
    return not re.fullmatch(r"-?\d+[.,]\d+", text) and mask_contacts(text) != text


def _mentions_a_name(text: str) -> bool:
    """Whether two capitalised words follow one in lower case, as in 'Full, ask Anna Kovács'."""
    words = text.split()
    return any(
        a.islower() and b.istitle() and c.istitle()
        for a, b, c in zip(words, words[1:], words[2:], strict=False)
    )


def _names_business(text: str) -> bool:
    return "business" in file_words("cells").find_all(text)


def _doubt_about_text(column: Column) -> str | None:
    """Why a column of text may hold people's names, or None if it is safe to keep.

    No test tells every name from other words. So text is kept only if the user asks for it, or if the
    column's name or cells have a word for a car's facts, such as upholstery.
    """
    words = header_words(column.header.name)
    if column.chosen or words.startswith(plain_words(EXTRA) + " "):
        return None
    if "fact" in file_words("car_facts").find_all(words):
        is_name = (
            column.share(lambda text: _PERSON.fullmatch(text) and not _is_fact(text, in_part=True)) > 0.5
        )
        doubt = _MAY_BE_A_PERSON if is_name else None
    else:
        doubt = None if column.share(_is_fact) >= 0.9 else f"its words are unknown, so {_MAY_BE_A_PERSON}"
    return doubt and f"{doubt}; if not, keep it with --map '{column.header.name[:40]}={extra_name(column)}'"


def _is_fact(text: str, in_part: bool = False) -> bool:
    """Whether the text is a word for a car's facts, a code, a colour, or yes or no.

    Unless `in_part` is set, a colour or an answer must be the whole text, since Black is a surname too.
    """
    if file_words("car_facts").find(text) or _CODE.fullmatch(text):
        return True
    is_known = read_word("colour", text) or read_answer(text) is not None
    return bool(is_known) and (in_part or " " not in plain_words(text))


def _follows_price(values: pd.Series, numbers: pd.Series, prices: pd.Series) -> bool:
    known = values.notna() & (prices > 0)
    values, numbers, prices = values[known], numbers[known], prices[known]
    if len(values) < _LEAST_ROWS or values.nunique() < 2 or prices.nunique() < _LEAST_ROWS / 2:
        return False
    if numbers.nunique() > 1 and abs(numbers.rank().corr(prices.rank())) >= _RESTATING_CORRELATION:
        return True
    # Price bands, whatever they are called, do not overlap.
    bands = prices.groupby(values).agg(["min", "max", "size"]).sort_values(["min", "max"])
    several = bands[bands["size"] > 2]
    return len(several) > 1 and bool(np.all(bands["max"].to_numpy()[:-1] <= bands["min"].to_numpy()[1:]))
