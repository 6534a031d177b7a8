"""How names are compared: without case, accents, spaces or punctuation."""

import re
import unicodedata
from functools import lru_cache, reduce

import pandas as pd

# Letters that Unicode does not split into a base letter and an accent.
_PLAIN_LETTERS = str.maketrans({"ı": "i", "ł": "l", "ø": "o", "đ": "d", "æ": "ae", "œ": "oe"})
# No real name is longer, and the database cannot index a key of many times this length.
LONGEST_KEY = 200
_RUN = re.compile(r"\S+")
_NO_POINT = re.compile(r"(?<!\d)[.,]|[.,](?! ?\d)|,(?= )")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=65_536)
def plain_words(text: str) -> str:
    """Lower-case words without accents, one space apart: 'Škoda  C-HR' gives 'skoda c hr'."""
    plain = text.lower() if text.isascii() else _RUN.sub(lambda run: _plain(run[0]), text)
    return " ".join(_WORD.findall(plain))


@lru_cache(maxsize=4_096)
def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code)
        self[code] = letter if letter in ".,+" else (name_key(letter) or " ")[0]
        return self[code]


_FOLDING = _Folding()


def folded(text: str) -> str:
    """Lower the case and drop accents one letter for one, so that positions match the original text.

    Punctuation becomes spaces, except for a plus and a decimal point.
    """
    return _NO_POINT.sub(" ", text.translate(_FOLDING)).replace(",", ".")


@lru_cache(maxsize=65_536)
def name_key(text: str) -> str:
    """The same key for 'C-HR', 'c hr' and 'CHR'."""
    return plain_words(text).replace(" ", "")


def name_keys(names: pd.Series) -> pd.Series:
    """`name_key` for a column. An unknown name has the empty key."""
    return _keys(names)


@lru_cache(maxsize=65_536)
def model_key(*names: str) -> str:
    """The make 'Škoda' and the family 'Octavia' give 'skoda/octavia'."""
    return "/".join(name_key(name)[:LONGEST_KEY] for name in names)


def model_keys(cars: pd.DataFrame) -> pd.Series:
    """One key for each make and model family. The cars must have been through `resolver.resolve`."""
    return _keys(cars["make"], cars["family"])


def label_keys(cars: pd.DataFrame) -> pd.Series:
    """One key for each make and model as the source labels it, which is what its searches go by."""
    return _keys(cars["make"], cars["model"])


def _keys(*names: pd.Series) -> pd.Series:
    keys = []
    for column in names:
        codes, distinct = column.array.factorize()
        spelt = [*(model_key(str(name)) for name in distinct.tolist()), ""]
        keys.append(pd.Series(pd.array(spelt, dtype="str").take(codes), column.index))
    return reduce(lambda first, second: first + "/" + second, keys)
