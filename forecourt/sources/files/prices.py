"""Reads a column of money: the amount, its currency, and small print such as '+ VAT' or 'a month'."""

import re

from forecourt.errors import ForecourtError
from forecourt.listings.currencies import currencies_in, read_currency
from forecourt.listings.flags import read_badges, read_flags
from forecourt.listings.numbers import read_amounts
from forecourt.listings.record import SEPARATOR, Flag
from forecourt.listings.units import SCALES, scale_of, scaled
from forecourt.listings.vocabulary import is_rate
from forecourt.sources.files.columns import Column, Parsed, describe, parse_cells
from forecourt.sources.files.headers import file_words, header_words
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.quantities import decide_decimal

# In no currency does a typical car cost less, so such prices are in thousands or the like.
_LEAST_MEDIAN_PRICE = 100
# A cell's second amount is the reduced price if it is this near the first; less is a deposit or a rate.
_DEEPEST_CUT = 0.5


def read_price(column: Column, options: ImportOptions) -> Parsed:
    decimal, how = decide_decimal(column.cells)
    scale = scale_of(column.header.units)
    stated = read_currency(f"{column.header.name} {header_words(column.header.name)}", options.currency)

    def parse(scale: float) -> Parsed:
        values = parse_cells(
            column.cells, lambda text: _price(text, decimal, scale, stated, options.currency)
        )
        return Parsed(values, describe(f"times {scale:,.0f}" * (scale > 1), how))

    parsed = parse(scale)
    prices = parsed.values.reindex(columns=["price"])["price"].astype(float)
    # Placeholders of 1 may be most of a small file.
    prices = prices[prices > 1]
    if prices.median() < _LEAST_MEDIAN_PRICE and prices.nunique() > 2:
        if options.currency in ("INR", "PKR"):
            return parse(SCALES["lakh"])
        name = column.header.name
        raise ForecourtError(
            f"the prices in '{name}' are about {prices.median():g}, too small for cars; write them in full, "
            f"or rename the column '{name} (thousands)'."
        )
    return parsed


def _price(text: str, decimal: str | None, scale: float, stated: str | None, own: str) -> dict[str, object]:
    amounts = list(read_amounts(text, decimal))
    if re.fullmatch(r"[\d.]+", text):
        return {"price": scaled(amounts[0].value, text, scale), "currency": stated} if amounts else {}
    flags = sorted({*read_flags(text), *read_badges(text)})
    if not amounts:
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
    near = [other for other, sign, _ in offers if sign == currency and other > _DEEPEST_CUT * value] or [
        value
    ]
    if len(near) > 1 and file_words("two_amounts").find(text) == "side_amount":
        value, flags = max(near), [flag for flag in flags if flag != Flag.WITHOUT_VAT]
    else:
        value = min(near)
    currency = currency or read_currency(text, own) or stated
    return {"price": scaled(value, text, scale), "currency": currency, "flags": SEPARATOR.join(flags) or None}
