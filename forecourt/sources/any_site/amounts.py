"""Decides whether an amount on an advert may be its price, by the words, classes and keys around it."""

import re
from dataclasses import replace

from forecourt.listings.vocabulary import is_rate
from forecourt.sources.any_site.cells import Cell
from forecourt.sources.any_site.claims import (
    Claim,
    Confidence,
    is_alone,
    is_bare,
    is_named,
    is_prose,
    label_of,
)
from forecourt.sources.any_site.figures import Kind
from forecourt.sources.any_site.words import field_named, fields_hinted, meanings
from forecourt.sources.files.headers import header_words

# A smaller number with no sign counts photos or stars.
_LEAST_BARE_PRICE = 100
_CENTS = re.compile(r"\b(?:cents?|pence|minor)\b")
# Keys that have "price" in them and hold something else. `priceInclVat` is a price.
_NOT_AN_AMOUNT = re.compile(
    r"\b(?:id|type|code|count|percent\w*|date|time|score|index|rank|level|range|nanos)$"
    r"|^(?!.*\b(?:incl?|with)).*\b(?:vat|tax)$"
)
# In any language, a slash and a word after an amount ("/mo") suggest a rate, and a plus and a word ("+ VAT")
# a price before tax.
_PER = re.compile(r" ?/ ?[^\W\d_]")
_PLUS_TAX = re.compile(r" ?\+ ?[^\W\d_]")
# Instalments are written "48 x €199", or "€2,000 + 48 x €199" with their deposit.
_TIMES = re.compile(r"\d\d ?[x×](?: de)? ?$")
_PLUS_RATES = re.compile(r"\d \+ ?\d\d ?[x×]")
# A leading minus or plus marks a discount or a surcharge.
_CHANGE = re.compile(r"[-−–+] ?")


def as_price(cell: Cell, claim: Claim) -> Claim | None:
    """Return the claim with its confidence as a price, or None if the figure is no amount of money."""
    if claim.value <= 0:
        return None
    return _shown_price(cell, claim) if cell.is_shown else _price_in_data(cell, claim)


def _shown_price(cell: Cell, claim: Claim) -> Claim | None:
    """Judge an amount that the page shows.

    Words in the amount's own line can rule it out. Most words in the lines beside it only cast doubt, since
    they may belong to another amount.
    """
    figure = claim.figure
    is_amount = figure.kind is Kind.MONEY or (
        claim.value >= _LEAST_BARE_PRICE and is_bare("price", cell, figure)
    )
    if not is_amount or is_prose(cell, figure):
        return None
    before, after = meanings("amount", figure.before), meanings("after_amount", figure.after)
    suffix = "" if figure.after.strip() else cell.suffix
    is_counted = _TIMES.search(figure.before)
    if (
        is_counted
        or is_rate(figure.after)
        or is_rate(figure.before)
        or (suffix.startswith("/") and is_rate(suffix))
    ):
        return _ruled_out(claim, "rate")
    if cell.is_struck or before[:1] == ("former",):
        return _ruled_out(claim, "former")
    if (
        "paid" in meanings("amount", label_of(cell, figure))
        or before[:1] == ("side",)
        or "side" in after
        or _CHANGE.fullmatch(figure.before)
    ):
        return _ruled_out(claim, "side")
    if _PLUS_RATES.search(cell.text):
        return _ruled_out(claim, "side")
    if _PER.match(figure.after) or any(map(is_rate, (suffix, cell.label, header_words(cell.names)))):
        return replace(claim, confidence=Confidence.DOUBTED, doubt="rate")
    said = [*before, *after, *(["net"] if _PLUS_TAX.match(figure.after) else [])]
    said += [*meanings("amount", label_of(cell, figure)), *meanings("after_amount", suffix)]
    classes = meanings("amount", cell.names)
    if "former" in classes and "financed" not in said:
        return _with_meaning(claim, "former")
    # Many sites give the asking price a class such as "regular", so that alone does not lower its confidence.
    if not said and classes[:1] == ("listed",):
        return replace(claim, doubt="listed")
    # Any words beside the amount, understood or not, outweigh a class such as "special".
    meant = [*said, *(name for name in classes if not (claim.has_words and name == "asked"))]
    return _with_meaning(claim, meant[0]) if meant else claim


def _price_in_data(cell: Cell, claim: Claim) -> Claim | None:
    """Judge an amount in the page's data, by its key and the keys above it."""
    figure, key = claim.figure, header_words(cell.label)
    meant = [*meanings("amount", cell.label), *meanings("amount", cell.names)]
    # Such as `prices.current`.
    is_under_price = "price" in fields_hinted(cell.names) and meanings("amount", cell.label) == ("asked",)
    is_price = is_under_price or is_named("price", cell, figure)
    if figure.kind is Kind.MONEY:
        is_amount = is_price or (is_alone(cell, figure) and bool(cell.label))
    else:
        is_amount = is_bare("price", cell, figure) or (is_under_price and is_alone(cell, figure))
    if not is_amount or _NOT_AN_AMOUNT.search(key):
        return None
    if is_in_cents := _CENTS.search(key):
        claim = replace(claim, figure=replace(figure, value=figure.value / 100))
    if is_rate(f"{header_words(cell.names)} {key} {figure.after}"):
        return _ruled_out(claim, "rate")
    if doubt := next((name for name in meant if name in ("former", "paid", "side", "financed")), None):
        return _ruled_out(claim, doubt)
    if meant:
        return _with_meaning(claim, meant[0])
    return (
        claim
        if is_in_cents or field_named(cell.label) == "price"
        else replace(claim, confidence=Confidence.DOUBTED)
    )


def _ruled_out(claim: Claim, doubt: str) -> Claim:
    return replace(claim, confidence=Confidence.RULED_OUT, doubt=doubt)


def _with_meaning(claim: Claim, meant: str) -> Claim:
    """Set the claim's confidence from `meant`, an entry of the vocabulary's `amount` table."""
    if meant == "asked":
        return replace(claim, confidence=Confidence.LABELLED)
    confidence = Confidence.PLAIN if meant == "sum" else Confidence.DOUBTED
    return replace(claim, confidence=confidence, doubt="side" if meant == "paid" else meant)
