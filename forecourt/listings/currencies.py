"""Which currency a sign, word or code stands for, and how large its sums are."""

import re
from functools import cache

from babel.core import get_global
from babel.numbers import get_territory_currencies

from forecourt.listings.names import plain_words
from forecourt.listings.vocabulary import load_vocabulary, spellings

# Currency codes that adverts use as words.
_NOT_CURRENCIES = {"ALL", "TOP", "CUP", "PEN", "SOS", "BOB", "MOP", "SSP"}
# Replaced by the euro, and still in old files.
_FORMER_CURRENCIES = {"BGN", "HRK"}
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
    """The currency that the text names, or None if its sign could mean several, as '$' and 'kr' can."""
    possible = currencies_in(text)
    return possible[0] if len(possible) == 1 else None


def per_euro(currency: str) -> float | None:
    """Roughly what a euro buys: enough to tell whether a sum can be a car's price, and no more."""
    return load_vocabulary("currencies")["per_euro"].get(currency)


def customary_scale(currency: str) -> float | None:
    """What prices are commonly counted in: 10,000 for yen, a lakh for rupees."""
    scales = load_vocabulary("currencies")["counted_in"]
    return next((float(scale) for scale, listed in scales.items() if currency in spellings(listed)), None)


def usual_currencies() -> list[str]:
    """The currencies of the larger car markets, for a user to choose among."""
    return list(load_vocabulary("currencies")["per_euro"])
