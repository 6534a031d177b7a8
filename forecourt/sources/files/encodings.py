"""Turns a file's bytes into text."""

import codecs
from dataclasses import dataclass

from bs4 import UnicodeDammit

from forecourt.errors import ForecourtError
from forecourt.sources.files.options import ImportOptions

# What Windows saves text in, by the currency of the country.
_WESTERN = "cp1252"
_CODE_PAGES = {
    **dict.fromkeys(("HUF", "PLN", "CZK", "RON", "RSD"), "cp1250"),
    **dict.fromkeys(("RUB", "UAH", "BGN", "BYN", "KZT", "MKD"), "cp1251"),
    **dict.fromkeys(("EGP", "IQD", "IRR"), "cp1256"),
    **{"TRY": "cp1254", "ILS": "cp1255", "VND": "cp1258", "THB": "cp874"},
    **{"JPY": "cp932", "CNY": "gb18030", "KRW": "cp949", "TWD": "cp950"},
}
_LOST = "\ufffd"
# More lines than this with a byte that does not fit show the wrong encoding, and not a slip.
_MOST_STRAY_LINES = 10
_FEW_STRAYS = 4


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    notes: tuple[str, ...] = ()


def decode(data: bytes, options: ImportOptions) -> Decoded:
    if options.encoding:
        return _as_told(data, codecs.lookup(options.encoding).name)
    found = UnicodeDammit(
        data, user_encodings=["utf-8", _CODE_PAGES.get(options.currency, _WESTERN), _WESTERN]
    )
    text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
    if encoding.startswith("utf"):
        return Decoded(text, encoding)
    _refuse_damaged_utf8(data)
    return Decoded(text, encoding, (f"It is read as {encoding}; if letters look wrong, give --encoding.",))


def _as_told(data: bytes, encoding: str) -> Decoded:
    text = data.decode(encoding, "replace").removeprefix("\ufeff")
    # The file may hold the mark for a lost character itself.
    if _LOST not in text or text.count(_LOST) == data.decode(encoding, "ignore").count(_LOST):
        return Decoded(text, encoding)
    lines = [number for number, line in enumerate(text.split("\n"), 1) if _LOST in line]
    if len(lines) > _MOST_STRAY_LINES:
        raise ForecourtError(
            f"line {lines[0]} and {len(lines) - 1:,} more are not {encoding}; give another --encoding."
        )
    where = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
    return Decoded(text, encoding, (f"What is not {encoding} on {where} is read as '{_LOST}'.",))


def _refuse_damaged_utf8(data: bytes) -> None:
    """A code page takes any byte, so one stray would turn every 'ä' of a UTF-8 file into 'Ã¤'."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        sound = data.decode(errors="ignore")
        letters, strays = len(sound) - len(sound.encode("ascii", "ignore")), len(data) - len(sound.encode())
        # Some pairs of a code page's letters are UTF-8 by chance, but then many others are not.
        if letters >= strays * (1 if strays <= _FEW_STRAYS else _FEW_STRAYS):
            line = data.count(b"\n", 0, error.start) + 1
            raise ForecourtError(
                f"line {line} has a byte that is not UTF-8, unlike the rest; mend that line, "
                "or give --encoding utf-8 to read past it."
            ) from error
