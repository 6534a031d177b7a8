"""Which currency a sign, word or code stands for."""

import re
from functools import cache

from babel.core import get_global
from babel.numbers import get_territory_currencies

from forecourt.listings.vocabulary import load_vocabulary, spellings

# Currency codes that adverts use as words.
_NOT_CURRENCIES = {"ALL", "TOP", "CUP", "PEN", "SOS", "BOB", "MOP", "SSP"}
# Replaced by the euro, and still in old files.
_FORMER_CURRENCIES = {"BGN", "HRK"}
_SIGN = re.compile(r"(?:us|r|ca?|au?|nz)\$|[^\W\d_]+|[^\w\s]")


@cache
def _signs() -> dict[str, tuple[str, ...]]:
    codes = {code for land in get_global("territory_currencies") for code in get_territory_currencies(land)}
    signs = {code.lower(): (code,) for code in (codes | _FORMER_CURRENCIES) - _NOT_CURRENCIES}
    return signs | {
        sign: tuple(spellings(listed)) for sign, listed in load_vocabulary("currencies")["signs"].items()
    }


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
