"""Whether a cell is one figure, or a number among words that mean something else, as in '4 Grade'."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from forecourt.listings.currencies import currencies_in
from forecourt.listings.dates import read_date
from forecourt.listings.names import plain_words
from forecourt.listings.numbers import Amount
from forecourt.listings.units import units_in
from forecourt.sources.files.cells import Sample
from forecourt.sources.files.headers import file_words, read_header

# The units that can stand beside each field's figure.
_UNITS = {"price": set(), "mileage": {"km", "mi"}}
# Unknown words are accepted as a column's unit or label if most of its cells, and at least this many, have
# the same ones.
_LEAST_ALIKE = 5


class Wording:
    """The words that may stand beside a figure in a column of prices or of mileages."""

    def __init__(self, sample: Sample, field: str) -> None:
        self._sample, self._field = sample, field

    def fits(self, text: str) -> bool:
        """Whether the words beside the figure are known ones, or are usual in this column."""
        if not (words := _words(text)):
            return len(re.findall(r"\d[-/]\d", text)) < 2 or read_date(text) is None
        if units_in(words) & {"km", "mi", "kw", "hp", "cc", "litre", "economy"} - _UNITS[self._field]:
            return False
        return words == self._usual or all(
            map(self._is_known, file_words("beside_figures").without(words).split())
        )

    def _is_known(self, word: str) -> bool:
        return bool(
            units_in(word)
            or read_header(word).field == self._field
            or file_words("cells").find(word) == "on_request"
        )

    @cached_property
    def _usual(self) -> str | None:
        wordings: Counter[str] = Counter()
        for text, rows in self._sample.commonest():
            if re.search(r"\d", text):
                wordings[_words(text)] += rows
        for words, count in wordings.most_common(1):
            # In '28.xxx' the letters stand for digits.
            if count >= _LEAST_ALIKE and 2 * count > wordings.total() and "xx" not in words:
                return words
        return None


def _words(text: str) -> str:
    return plain_words(re.sub(r"\d(?:[eE][+-]?\d)?", " ", text))


def is_split_number(amounts: Sequence[Amount]) -> bool:
    """Whether the first two amounts are pieces of one number, as in '18. 900' and '18_900'."""
    if len(amounts) < 2 or abs(amounts[0].value) >= 1000:
        return False
    gap = amounts[0].after
    return len(gap) <= 3 and not plain_words(gap) and not currencies_in(gap) and "(" not in gap
