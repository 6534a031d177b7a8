"""What a whole column of prices settles for each cell: the decimal mark, the scale and the currency."""

import re
from collections import defaultdict

from forecourt.listings.currencies import currencies_in, read_currency, ruled_out_by_size
from forecourt.listings.numbers import read_amounts, read_number
from forecourt.listings.record import SEPARATOR
from forecourt.listings.units import scale_of, scaled
from forecourt.sources.files.cells import Parser, Sample, describe
from forecourt.sources.files.headers import file_words, header_words
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.quantities import decide_decimal, times
from forecourt.sources.files.wording import Wording, is_torn
from forecourt.sources.prices import read_price


def price_parser(sample: Sample, options: ImportOptions) -> Parser:
    decimal, how = decide_decimal(sample.counts)
    scale = options.scales.get("price", scale_of(sample.header.units))
    of_column = read_currency(f"{sample.header.name} {header_words(sample.header.name)}", options.currency)
    wording, foreign_signs = Wording(sample, "price"), _foreign_signs(sample, decimal, options.currency)

    def read(text: str) -> dict[str, object]:
        price, signs = read_price(text, options.currency, decimal), currencies_in(text)
        flags = SEPARATOR.join(price.flags) or None
        if price.amount is None:
            # A zero, or "on request", is understood although it is no price.
            is_understood = (
                flags or read_number(text) == 0 or "on_request" in file_words("cells").find_all(text)
            )
            return {"flags": flags or ""} if is_understood else {}
        if not _is_one_sum(text, decimal, wording):
            return {"flags": flags} if flags else {}
        currency = foreign_signs.get(signs, price.currency) if signs else of_column
        return {"price": scaled(price.amount, text, scale), "currency": currency, "flags": flags}

    of_signs = f"the plain sign is not {options.currency}, by the size of its sums" if foreign_signs else ""
    return Parser(read, describe(times(scale), how, of_signs))


def _foreign_signs(sample: Sample, decimal: str | None, currency: str) -> dict[tuple[str, ...], str]:
    """The signs that could mean the market's currency but here do not, each with one that it may be."""
    sums = defaultdict(list)
    for text in sample.counts:
        if (signs := currencies_in(text)) and (amount := read_number(text, decimal)):
            sums[signs].append(amount)
    return {
        signs: next(code for code in signs if code != currency)
        for signs, ruled_out in ruled_out_by_size(sums).items()
        if currency in ruled_out and len(signs) > 1
    }


def _is_one_sum(text: str, decimal: str | None, wording: Wording) -> bool:
    """Not '4 Grade' or '18. 900'."""
    if re.fullmatch(r"[\d.]+", text):
        return True
    amounts = list(read_amounts(text, decimal))
    return not is_torn(amounts) and bool(currencies_in(text) or amounts[0].scale > 1 or wording.fits(text))
