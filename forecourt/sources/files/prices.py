"""Parses money: the amount, its currency, and small print such as '+ VAT' or 'a month'."""

import re

from forecourt.listings.currencies import currencies_in, read_currency
from forecourt.listings.flags import read_badges, read_flags
from forecourt.listings.numbers import read_amounts
from forecourt.listings.record import SEPARATOR, Flag
from forecourt.listings.units import distance_unit, scale_of, scaled, units_in
from forecourt.listings.vocabulary import is_rate
from forecourt.sources.files.cells import Parser, Sample, describe
from forecourt.sources.files.headers import file_words, header_words
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.quantities import decide_decimal, times
from forecourt.sources.files.wording import Wording, is_torn

# A cell's second amount is the reduced price if it is this near the first; less is a deposit or a rate.
_DEEPEST_CUT = 0.5


def price_parser(sample: Sample, options: ImportOptions) -> Parser:
    decimal, how = decide_decimal(sample.counts)
    scale = options.scales.get("price", scale_of(sample.header.units))
    stated = read_currency(f"{sample.header.name} {header_words(sample.header.name)}", options.currency)
    wording = Wording(sample, "price")
    how = describe(times(scale), how)
    return Parser(lambda text: _price(text, decimal, scale, stated, options.currency, wording), how)


def _price(
    text: str, decimal: str | None, scale: float, stated: str | None, own: str, wording: Wording
) -> dict[str, object]:
    amounts = list(read_amounts(text, decimal))
    if re.fullmatch(r"[\d.]+", text):
        return {"price": scaled(amounts[0].value, text, scale), "currency": stated} if amounts else {}
    flags = sorted({*read_flags(text), *read_badges(text)})
    is_sum = bool(amounts) and (
        currencies_in(text) or amounts[0].scale > 1 or is_rate(text) or wording.fits(text)
    )
    if not is_sum or is_torn(amounts):
        says_why = flags or "on_request" in file_words("cells").find_all(text)
        return {"flags": SEPARATOR.join(flags)} if says_why else {}
    before = re.split(r"\d", text, maxsplit=1)[0]
    around = [before, *(amount.after for amount in amounts)]
    # Signs stand before every amount or after every amount.
    signs = around[:-1] if currencies_in(before) and not currencies_in(around[-1]) else around[1:]
    offers = [
        (amount.value, read_currency(sign, own), amount.after)
        for amount, sign in zip(amounts, signs, strict=True)
    ]
    value, currency, after = next((offer for offer in offers if offer[1] == own), offers[0])
    if is_rate(f"{before} {' '.join(after.split()[:3])}"):
        return {"flags": SEPARATOR.join([*flags, Flag.INSTALMENT])}
    if currency is None and distance_unit(units_in(" ".join(after.split()[:1]))):
        return {}
    near = [other for other, sign, _ in offers if sign == currency and other > _DEEPEST_CUT * value] or [
        value
    ]
    if len(near) > 1 and file_words("two_amounts").find(text) == "side_amount":
        value, flags = max(near), [flag for flag in flags if flag != Flag.WITHOUT_VAT]
    else:
        value = min(near)
    currency = currency or read_currency(text, own) or stated
    return {"price": scaled(value, text, scale), "currency": currency, "flags": SEPARATOR.join(flags) or None}
