"""Brings listings from any source into one market's words, currency and unit."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from forecourt.dictionary import NUMBER, TEXT
from forecourt.listings.arrays import Cars, Columns, dates, each, is_known, numbers, objects, or_else, texts
from forecourt.listings.contacts import without_contacts
from forecourt.listings.flags import flags_in, join_flags
from forecourt.listings.names import plain_words
from forecourt.listings.record import (
    COLUMNS,
    EXTRA,
    PANELS,
    SEPARATOR,
    Flag,
    Unit,
    extra_columns,
    listing_frame,
)
from forecourt.listings.units import distance_factor
from forecourt.listings.vocabulary import is_unknown, read_make, read_word, words_for

# Control characters, and the invisible ones that hide or reorder text.
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
# The possible figures run from a microcar's to a Viper's or a Bugatti's. Others are fillers: sites put 0, 1
# or 9900 in a required field.
_POSSIBLE = {"engine_cc": (100, 8500), "power_hp": (4, 2000)}
# Counts that bear on price and that the canonical word would lose: "Manuális (6 fokozatú)", "Hatchback/3".
_COUNTS = {
    EXTRA + "gears": (
        "gearbox",
        re.compile(r"\b([3-9]|10) ?(?:speed|fokozat|gang|atrum|bieg|ileri|marchas|brzin)"),
    ),
    EXTRA + "doors": ("body", re.compile(r"^hatchback ([35])\b")),
}


def normalise(frame: pd.DataFrame, currency: str, unit: Unit) -> pd.DataFrame:
    """Normalise a frame of listings. The result has every listing column, and any extras."""
    return listing_frame(normalised_columns(frame, currency, unit), frame.index)


def normalised_columns(cars: Cars, currency: str, unit: Unit) -> Columns:
    """The cars' listing columns and extras. Normalising twice changes nothing.

    A column of text is left out if it was not given.
    An optional `unit` column names the unit of each mileage; the market's is assumed.
    """
    stated = [name for name in (*COLUMNS, *extra_columns(cars)) if name in cars]
    columns = {name: numbers(cars, name) for name, kind in COLUMNS.items() if kind == NUMBER}
    for name in stated:
        if COLUMNS.get(name, TEXT) == TEXT:
            columns[name] = each(cars, name, _TIDIERS.get(name, _plain_detail), None)
    if "posted" in stated:
        columns["posted"] = dates(cars, "posted")
    if "heavy_damage" in stated:
        columns["heavy_damage"] = objects(list(map({0: False, 1: True}.get, numbers(cars, "heavy_damage"))))
    for name, (field, pattern) in _COUNTS.items():
        if field in stated and pd.notna(counts := each(cars, field, partial(_count, pattern), None)).any():
            columns[name] = (
                np.where(is_known(cars, name), columns[name], counts) if name in columns else counts
            )

    own = currency.upper()
    is_foreign = each(cars, "currency", lambda text: _plain(text.upper()) not in (None, own), False).astype(
        bool
    )
    flags = [
        flags_in(cars[name], name == "title")
        for name in ("title", "trim", "condition")
        if is_known(cars, name).any()
    ]
    flags.append(np.where(is_foreign & ~np.isnan(columns["price"]), Flag.OTHER_CURRENCY.value, ""))
    if "condition" in stated:
        flags.append(np.where(columns["condition"] == "damaged", Flag.DAMAGED.value, ""))
    columns["flags"] = join_flags(each(cars, "flags", _plain, None), *flags)

    columns["price"] = np.where(~is_foreign & (columns["price"] > 0), columns["price"], np.nan)
    columns["currency"] = np.full(len(cars), own, object)
    other: Unit = "mi" if unit == "km" else "km"
    converted = (columns["mileage"] * distance_factor(other, unit)).round()
    columns["mileage"] = np.where(texts(cars, "unit") == other, converted, columns["mileage"])
    columns["month"] = _within(columns["month"], 1, 12)
    return columns | _engine(columns)


def _engine(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Drop impossible engine sizes and powers, and turn ranges into single figures.

    A power range gives its middle. A size range gives its top, since engines are built just under a round
    size.
    """
    sizes = {
        name: _within(columns[name], *possible)
        for field, possible in _POSSIBLE.items()
        for name in COLUMNS
        if name.startswith(field)
    }
    low, high = sizes["power_hp_low"], sizes["power_hp_high"]
    return sizes | {
        "engine_cc": or_else(sizes["engine_cc"], or_else(sizes["engine_cc_high"], sizes["engine_cc_low"])),
        "power_hp": or_else(sizes["power_hp"], (or_else(low, high) + or_else(high, low)) / 2),
    }


def _within(values: np.ndarray, least: float, most: float) -> np.ndarray:
    return np.where((values >= least) & (values <= most), values, np.nan)


def _count(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(plain_words(text))
    return found[1] if found else None


def _plain(text: str) -> str | None:
    visible = text if text.isprintable() else _CONTROL.sub("", text)
    return " ".join(unicodedata.normalize("NFC", visible).split()) or None


def _plain_detail(text: str) -> str | None:
    plain = _plain(text)
    return None if plain is None or is_unknown(plain) else plain


def _impersonal(text: str) -> str | None:
    kept = without_contacts(_plain(text) or "")
    return None if is_unknown(kept) else kept


def _url(text: str) -> str | None:
    url = _plain(text) or ""
    return url.replace(" ", "%20") if url.lower().startswith(("http://", "https://")) else None


def _word(field: str, text: str) -> str | None:
    plain = _plain_detail(text)
    if plain is None:
        return None
    word = read_word(field, plain)
    # A seller that is neither private nor a dealer may be somebody's name.
    if word or field in ("seller", "panel"):
        return word
    return words_for("other").find(plain) or _impersonal(plain.lower())


def _name(text: str) -> str | None:
    """'grandland_x' and 'GRANDLAND X' give 'Grandland X'. A name in mixed case is as its writer meant it."""
    name = _impersonal(text.replace("_", " "))
    if name is None or words_for("other").find(name):
        return None
    return re.sub(r"[^\W_]+", _name_word, name) if name.islower() or name.isupper() else name


def _name_word(match: re.Match[str]) -> str:
    word = match[0]
    if re.fullmatch(r"(?i)ix?\d\d?", word):
        return word.lower()
    if word[0].isdigit() or not word.isascii():
        return word if word.isupper() else word.capitalize()
    is_a_word = word.isalpha() and (len(word) > 3 or re.fullmatch(r"(?i)[^aeiou][aeiou].", word))
    return word.capitalize() if is_a_word else word.upper()


def _make(text: str) -> str | None:
    return read_make(text) or _name(text)


def _equipment(text: str) -> str | None:
    items = (_plain(item) for item in text.split(SEPARATOR))
    return SEPARATOR.join(dict.fromkeys(item for item in items if item)) or None


_TIDIERS: dict[str, Callable[[str], str | None]] = {
    "id": _plain,
    "url": _url,
    "title": _impersonal,
    "trim": _impersonal,
    "location": _impersonal,
    "make": _make,
    "model": _name,
    "equipment": _equipment,
    **{
        field: partial(_word, field)
        for field in ("fuel", "gearbox", "body", "drive", "colour", "condition", "seller")
    },
    **dict.fromkeys(PANELS, partial(_word, "panel")),
}
