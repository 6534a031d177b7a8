"""Turns a file's bytes into text."""

from dataclasses import dataclass

from bs4 import UnicodeDammit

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
_LOST = "\N{REPLACEMENT CHARACTER}"


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    notes: tuple[str, ...] = ()


def decode(data: bytes, options: ImportOptions) -> Decoded:
    if options.encoding:
        text = data.decode(options.encoding, "replace").removeprefix("\ufeff")
        note = f"Letters that are not {options.encoding} are read as '{_LOST}': {text.count(_LOST):,} in all."
        return Decoded(text, options.encoding, (note,) if _LOST in text else ())
    code_page = _CODE_PAGES.get(options.currency, _WESTERN)
    found = UnicodeDammit(data, user_encodings=["utf-8", code_page, _WESTERN])
    encoding = found.original_encoding or "utf-8"
    note = f"It is read as {encoding}; if letters look wrong, give --encoding."
    return Decoded(found.unicode_markup or "", encoding, () if encoding.startswith("utf") else (note,))
