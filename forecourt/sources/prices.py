"""Reads a price: the amount, its currency, and small print such as '+ VAT' or 'a month'.

The cells of files, typed prices, JSON-LD and the sources of single sites all come here.
"""

import re
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from forecourt.listings.currencies import currencies_in, read_currency
from forecourt.listings.flags import read_badges, read_flags
from forecourt.listings.numbers import Amount, read_amounts, read_number
from forecourt.listings.record import Flag
from forecourt.listings.units import distance_unit, units_in
from forecourt.listings.vocabulary import is_rate
from forecourt.sources.files.headers import file_words
from forecourt.sources.values import text

# `own_text` reads at most this many nodes, which is several times the size of a real result card.
_CARD_ELEMENTS = 500
# Most prices are one number and perhaps a sign, with no small print to look for.
_PLAIN_SUM = re.compile(r"[$£€]? ?\d+(?:[.,]\d+)*(?: ?[$£€])?")
# A second amount is a reduced price if it is over this share of the first. A smaller one is a deposit or a
# rate.
_DEEPEST_CUT = 0.5


@dataclass(frozen=True, slots=True)
class Price:
    amount: float | None = None
    currency: str | None = None
    flags: tuple[Flag, ...] = ()


def read_price(written: str | None, usual: str | None = None, decimal: str | None = None) -> Price:
    """'Was £9,500, now £8,995 + VAT' gives 8,995 GBP, flagged as without VAT.

    `usual` is the site's currency. It serves where none is named, and says which dollar '$' is.
    `decimal` is the decimal mark, if the prices around this one have shown it.
    """
    written = text(written) or ""
    if _PLAIN_SUM.fullmatch(written):
        amount = read_number(written, decimal)
        return Price(amount, read_currency(written, usual) or usual) if amount else Price()
    flags = {*read_flags(written), *read_badges(written)}
    if not (sums := _sums_in(written, usual, decimal)):
        return Price(flags=tuple(sorted(flags)))
    first, currency = next((found for found in sums if found[1] == usual), sums[0])
    words_after = first.after.split()
    if is_rate(" ".join([_before_figures(written), *words_after[:3]])):
        return Price(flags=tuple(sorted({*flags, Flag.INSTALMENT})))
    if first.value <= 0 or (currency is None and distance_unit(units_in(" ".join(words_after[:1])))):
        return Price()
    near = [
        other.value for other, sign in sums if sign == currency and other.value > _DEEPEST_CUT * first.value
    ]
    if len(near) > 1 and file_words("two_amounts").find(written) == "side_amount":
        amount, flags = max(near), flags - {Flag.WITHOUT_VAT}
    else:
        amount = min(near)
    return Price(amount, currency or read_currency(written, usual) or usual, tuple(sorted(flags)))


def own_text(node: LexborNode | None) -> str | None:
    """An element's text without footnote marks and struck-out prices: 23.980¹ is not 239,801."""
    if node is None:
        return None
    parts = (part for part in islice(node.traverse(include_text=True), _CARD_ELEMENTS) if part.tag == "-text")
    return text(" ".join(part.text_content or "" for part in parts if not _is_aside(part.parent)))


def _sums_in(written: str, usual: str | None, decimal: str | None) -> list[tuple[Amount, str | None]]:
    """Return each amount with its currency. Signs are taken to stand all before or all after amounts."""
    amounts = list(read_amounts(written, decimal))
    around = [_before_figures(written), *(amount.after for amount in amounts)]
    signs = around[:-1] if currencies_in(around[0]) and not currencies_in(around[-1]) else around[1:]
    return [(amount, read_currency(sign, usual)) for amount, sign in zip(amounts, signs, strict=True)]


def _before_figures(written: str) -> str:
    return re.split(r"\d", written, maxsplit=1)[0]


def _is_aside(node: LexborNode | None) -> bool:
    nearest = (node, node.parent) if node else ()
    return any(part and part.tag in ("sup", "s", "del", "strike", "script", "style") for part in nearest)
