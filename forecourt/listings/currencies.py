"""Which currency a sign, word or code stands for, and how large its sums are."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import median

from babel.core import get_global
from babel.numbers import get_territory_currencies

from forecourt.listings.names import plain_words
from forecourt.listings.vocabulary import load_vocabulary, spellings

# Currency codes that adverts use as words.
_NOT_CURRENCIES = {"ALL", "TOP", "CUP", "PEN", "SOS", "BOB", "MOP", "SSP"}
# Replaced by the euro, and still in old files.
_FORMER_CURRENCIES = {"BGN", "HRK"}
# Two groups of cars in one list do not differ so many times in their usual price.
_OTHER_SIZE = 8
_SIGN = re.compile(r"u\$[sd]|(?:us|r|ca?|au?|nz|hk|nt|mx|\bs)\$|[^\W\d_]+|[^\w\s]")


@cache
def _signs() -> dict[str, tuple[str, ...]]:
    codes = {code for land in get_global("territory_currencies") for code in get_territory_currencies(land)}
    signs = {code.lower(): (code,) for code in (codes | _FORMER_CURRENCIES) - _NOT_CURRENCIES}
    own = {sign: tuple(spellings(listed)) for sign, listed in load_vocabulary("currencies")["signs"].items()}
    # A column's name is compared without its accents.
    folded = {plain_words(sign): codes for sign, codes in own.items() if sign.isalpha()}
    return {sign: codes for sign, codes in folded.items() if len(sign) > 1} | signs | own


def currencies_in(text: str) -> tuple[str, ...]:
    """The currencies that the text's sign or code can mean. A code is more exact than a sign."""
    return min(filter(None, map(_signs().get, _SIGN.findall(text.lower()))), key=len, default=())


def read_currency(text: str, usual: str | None = None) -> str | None:
    """The currency that the text names. '$' or 'kr' is the `usual` currency if it can be."""
    possible = currencies_in(text)
    return usual if usual in possible else next(iter(possible), None)


def only_currency(text: str) -> str | None:
    """On an unknown site, '$' or 'kr' is left for the advert or the market to settle."""
    possible = currencies_in(text)
    return possible[0] if len(possible) == 1 else None


def ruled_out_by_size(sums: Mapping[tuple[str, ...], Sequence[float]]) -> dict[tuple[str, ...], set[str]]:
    """For each sign of a list of prices, the currencies that it cannot mean there.

    `sums` has the amounts under each sign, which goes by `currencies_in`. Beside 'US$ 9,000', the sign of
    '$ 9,000,000' is not the US dollar's.
    """
    usual = {signs: median(amounts) for signs, amounts in sums.items() if amounts}
    return {
        signs: {
            code
            for code in signs
            if (code,) in usual and not 1 / _OTHER_SIZE < size / max(usual[code,], 1) < _OTHER_SIZE
        }
        for signs, size in usual.items()
    }


def per_euro(currency: str) -> float | None:
    """Roughly what a euro buys: enough to tell whether a sum can be a car's price, and no more."""
    return load_vocabulary("currencies")["per_euro"].get(currency)


def customary_scale(currency: str) -> float | None:
    """What prices are commonly counted in: 10,000 for yen, a lakh for rupees."""
    scales = load_vocabulary("currencies")["counted_in"]
    return next((float(scale) for scale, listed in scales.items() if currency in spellings(listed)), None)


def usual_currencies() -> list[str]:
    """Those of the larger car markets, to choose among."""
    return list(load_vocabulary("currencies")["per_euro"])
