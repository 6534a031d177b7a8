"""An asking price in a page's markup, told apart from old prices, footnotes and monthly rates."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from forecourt.listings.record import Flag
from forecourt.sources.values import number, text

_SYMBOLS = {
    "€": "EUR", "£": "GBP", "₺": "TRY", "TL": "TRY", "Ft": "HUF", "zł": "PLN", "Kč": "CZK", "₴": "UAH",
    "грн": "UAH", "₹": "INR", "R$": "BRL", "US$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "NZ$": "NZD",
}  # fmt: skip
_CODES = {*_SYMBOLS.values(), "AED", "BGN", "CHF", "DKK", "MXN", "NOK", "RON", "RSD", "SEK", "ZAR"}
_DOLLARS = ("USD", "CAD", "AUD", "NZD", "MXN")
_SIGN = "|".join(map(re.escape, sorted({*_SYMBOLS, *_CODES, "$"}, key=len, reverse=True)))
_CURRENCY = re.compile(rf"(?<![^\W\d])(?:{_SIGN})(?![^\W\d])")
_DIGITS = r"\d[\d .,']{0,18}(?:[,.]-+)?"
_ONLY_MONEY = re.compile(rf"(?:{_SIGN}) ?{_DIGITS}\*?|{_DIGITS} ?(?:{_SIGN}|kr\.?)\*?")

RATE = re.compile(
    r"month|\bmo\b|\bp/?m\b|\bpcm\b|\bp/?w\b|week|/ ?day|per day|monat|\bmtl\b|\bmois\b|\bmaand|\bmnd\b"
    r"|\bmese?\b|mēn|dienā|/ ?hó|\bhavi\b|aylık|taksit|/ ?ay\b|mies|/ ?kk\b",
    re.I,
)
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


def read_currency(written: str | None, usual: str | None = None) -> str | None:
    """`usual` is the site's currency. It serves where none is named, and says which dollar '$' is."""
    found = _CURRENCY.search(written or "")
    if not found:
        return usual
    if found[0] == "$":
        return usual if usual in _DOLLARS else "USD"
    return _SYMBOLS.get(found[0], found[0])


def read_price(written: str | None, usual: str | None = None) -> Price:
    if written and RATE.search(written):
        return Price(flags=(Flag.INSTALMENT,))
    amount = number(written)
    return Price(amount, read_currency(written, usual)) if amount else Price()


def own_text(node: LexborNode | None) -> str | None:
    """An element's text without footnote marks and struck-out prices: 23.980¹ is not 239,801."""
    if node is None:
        return None
    parts = (part for part in node.traverse(include_text=True) if part.tag == "-text")
    return text(" ".join(part.text_content or "" for part in parts if not _is_aside(part.parent)))


def _is_aside(node: LexborNode | None) -> bool:
    nearest = (node, node.parent) if node else ()
    return any(part and part.tag in ("sup", "s", "del", "strike", "script", "style") for part in nearest)


def card_price(card: LexborNode, usual: str | None = None) -> Price:
    """The price on a result card of an unknown site, if exactly one amount on it can be the price."""
    for name, selector in (("data-price", "[data-price]"), ("content", "[itemprop=price][content]")):
        if marked := card.css_first(selector):
            return read_price(text(marked.attributes.get(name)), usual)
    prices = set()
    for node in card.traverse():
        written = text(node.text(deep=False))
        if written and _ONLY_MONEY.fullmatch(written) and not _is_aside(node) and _is_asked(node, card):
            prices.add(read_price(written, usual))
    return prices.pop() if len(prices) == 1 else Price()


def _is_asked(node: LexborNode, card: LexborNode) -> bool:
    """Judges an amount by its class and the words next to it, unless those stand by another amount."""
    around = [node] if node.parent is None or node.parent.mem_id == card.mem_id else [node, node.parent]
    words = [re.sub(r"[-_]|(?<=[a-z])(?=[A-Z])", " ", part.attributes.get("class") or "") for part in around]
    beside = [own_text(node), own_text(around[-1])]
    for sibling in (node.prev, node.next):
        if sibling is not None and sibling.tag in ("-text", "span", "small", "dt"):
            beside.append(text(sibling.text()))
    words += [line for line in beside if line and len(_CURRENCY.findall(line)) <= (line in beside[:2])]
    return not any(RATE.search(line) or _NOT_ASKED.search(line) for line in words)
