"""An asking price in a page's markup, told apart from old prices, footnotes and monthly rates."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from selectolax.lexbor import LexborNode

from forecourt.listings.currencies import currencies_in, only_currency, read_currency
from forecourt.listings.record import Flag
from forecourt.listings.vocabulary import is_rate
from forecourt.sources.values import number, text

# Several times the size of a real result card.
_CARD_ELEMENTS = 500
_BARE_AMOUNT = re.compile(r"[^\d ]{0,4} ?\d[\d .,']{0,18}(?:[,.]-+)? ?[^\d ]{0,4}")
_NOT_ASKED = re.compile(
    r"\b(?:old|was|previous|original|strike\w*|crossed|rrp|msrp|uvp|statt|sav(?:e|ing)s?|off|discount|deposit"
    r"|financ\w*|leas\w*|rate|payment|tax|fees?|delivery|from|ab)\b",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Price:
    amount: float | None = None
    currency: str | None = None
    flags: tuple[Flag, ...] = ()


def read_price(written: str | None, usual: str | None = None) -> Price:
    """`usual` is the site's currency. It serves where none is named, and says which dollar '$' is."""
    if written and is_rate(written):
        return Price(flags=(Flag.INSTALMENT,))
    amount = number(written)
    return Price(amount, read_currency(written or "", usual) or usual) if amount else Price()


def own_text(node: LexborNode | None) -> str | None:
    """An element's text without footnote marks and struck-out prices: 23.980¹ is not 239,801."""
    if node is None:
        return None
    parts = (part for part in islice(node.traverse(include_text=True), _CARD_ELEMENTS) if part.tag == "-text")
    return text(" ".join(part.text_content or "" for part in parts if not _is_aside(part.parent)))


def _is_aside(node: LexborNode | None) -> bool:
    nearest = (node, node.parent) if node else ()
    return any(part and part.tag in ("sup", "s", "del", "strike", "script", "style") for part in nearest)


def card_price(card: LexborNode) -> Price:
    """The price on a result card of an unknown site, if exactly one amount on it can be the price."""
    for name, selector in (("data-price", "[data-price]"), ("content", "[itemprop=price][content]")):
        if marked := card.css_first(selector):
            return _unambiguous(text(marked.attributes.get(name)) or "")
    prices = set()
    for node in islice(card.traverse(), _CARD_ELEMENTS):
        written = text(node.text(deep=False)) or ""
        if _BARE_AMOUNT.fullmatch(written) and currencies_in(written) and _is_asked(node, card):
            prices.add(_unambiguous(written))
    return prices.pop() if len(prices) == 1 else Price()


def _unambiguous(written: str) -> Price:
    price = read_price(written)
    return replace(price, currency=price.currency and only_currency(written))


def _is_asked(node: LexborNode, card: LexborNode) -> bool:
    """Judges an amount by its class and by the words around it, unless those stand by another amount."""
    wrapper = node if node.parent is None or node.parent.mem_id == card.mem_id else node.parent
    classes = " ".join(part.attributes.get("class") or "" for part in (node, wrapper))
    words = [re.sub(r"[-_]|(?<=[a-z])(?=[A-Z])", " ", classes), own_text(node) or ""]
    if len(re.findall(r"\d[\d .,']*", around := own_text(wrapper) or "")) == 1:
        words.append(around)
    for sibling in (node.prev, node.next):
        if sibling is not None and sibling.tag in ("-text", "span", "small", "dt"):
            label = text(sibling.text()) or ""
            words += [] if currencies_in(label) else [label]
    return not _is_aside(node) and not any(is_rate(line) or _NOT_ASKED.search(line) for line in words)
