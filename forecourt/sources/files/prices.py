"""What a whole column of prices settles for each cell: the decimal mark, the scale and the currency."""

import re

import numpy as np
import pandas as pd

from forecourt.listings.arrays import Columns
from forecourt.listings.currencies import currencies_in, read_currency
from forecourt.listings.numbers import read_amounts, read_number
from forecourt.listings.record import SEPARATOR
from forecourt.listings.units import scale_of, scaled
from forecourt.sources.files.cells import Parser, Sample, describe
from forecourt.sources.files.headers import file_words, header_words
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.quantities import decide_decimal, times
from forecourt.sources.files.wording import Wording, is_split_number
from forecourt.sources.prices import read_price

# A temporary field: the currencies that a cell's sign can mean. `with_foreign_signs` reads it.
SIGN = "sign"
# If the median prices under two signs differ more than this many times, the signs are different currencies.
_OTHER_SIZE = 8


def price_parser(sample: Sample, options: ImportOptions) -> Parser:
    decimal, how = decide_decimal(sample.counts)
    scale = options.scales.get("price", scale_of(sample.header.units))
    of_column = read_currency(f"{sample.header.name} {header_words(sample.header.name)}", options.currency)
    wording = Wording(sample, "price")

    def read(text: str) -> dict[str, object]:
        price, signs = read_price(text, options.currency, decimal), currencies_in(text)
        flags = SEPARATOR.join(price.flags) or None
        if price.amount is None and not flags and read_number(text) == 0:
            return {"price": 0.0}
        if price.amount is None:
            # "On request" is understood, although it is no price.
            is_understood = flags or "on_request" in file_words("cells").find_all(text)
            return {"flags": flags or ""} if is_understood else {}
        if not _is_one_sum(text, decimal, wording):
            return {"flags": flags} if flags else {}
        currency = price.currency if signs else of_column
        amount = scaled(price.amount, text, scale)
        return {"price": amount, "currency": currency, "flags": flags, SIGN: " ".join(signs) or None}

    return Parser(read, describe(times(scale), how))


def currency_parser(sample: Sample, options: ImportOptions) -> Parser:
    def read(text: str) -> dict[str, object]:
        currency = read_currency(text, options.currency) or text
        return {"currency": currency, SIGN: " ".join(currencies_in(text)) or None}

    return Parser(read)


def with_foreign_signs(values: Columns, currency: str) -> Columns:
    """Mark prices as foreign if their size shows that their sign is not the market's currency.

    Beside 'US$ 9,000', the sign in '$ 9,000,000' is a peso's.
    """
    if SIGN not in values or "price" not in values:
        return values
    usual = pd.Series(values["price"], dtype=float).groupby(values[SIGN]).median()
    ratios = usual / usual.get(currency, np.nan)
    foreign = ratios.index[(ratios > _OTHER_SIZE) | (ratios < 1 / _OTHER_SIZE)]
    is_foreign = pd.Series(values[SIGN]).isin(foreign).to_numpy()
    return values | {"currency": np.where(is_foreign, values[SIGN], values["currency"])}


def _is_one_sum(text: str, decimal: str | None, wording: Wording) -> bool:
    """Whether the cell is a sum of money, unlike '4 Grade' or '18. 900'."""
    if re.fullmatch(r"[\d.]+", text):
        return True
    amounts = list(read_amounts(text, decimal))
    return not is_split_number(amounts) and bool(
        currencies_in(text) or amounts[0].scale > 1 or wording.fits(text)
    )
