"""Brings listings from any source into one market's words, currency and unit."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from forecourt.listings.arrays import map_distinct
from forecourt.listings.contacts import mask_contacts
from forecourt.listings.flags import flag_where, flags_in, join_flags
from forecourt.listings.names import plain_words
from forecourt.listings.record import (
    COLUMNS,
    EXTRA,
    NUMBER,
    PANELS,
    SEPARATOR,
    TEXT,
    Flag,
    Unit,
    typed_columns,
)
from forecourt.listings.units import distance_factor
from forecourt.listings.vocabulary import is_unknown, read_make, read_word, words_for

# Control characters, and the invisible ones that hide or reorder text.
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
# From a microcar to a Viper or a Bugatti. Sites fill a required field with 0, 1 or 9900.
_POSSIBLE = {"engine_cc": (100, 8500), "power_hp": (4, 2000)}
_CONTACT_PARAMETER = re.compile(r"(?<=[?&])(?:phone|tel|mobile|e?mail|whatsapp)=[^&#]*&?", re.IGNORECASE)
# Counts that bear on price and that the canonical word would lose: "Manuális (6 fokozatú)", "Hatchback/3".
_COUNTS = {
    EXTRA + "gears": (
        "gearbox",
        re.compile(r"\b([3-9]|10) ?(?:speed|fokozat|gang|atrum|bieg|ileri|marchas|brzin)"),
    ),
    EXTRA + "doors": ("body", re.compile(r"^hatchback ([35])\b")),
}


def normalise(frame: pd.DataFrame, currency: str, unit: Unit) -> pd.DataFrame:
    """The listing columns and extras, row for row. Normalising twice changes nothing.

    An optional `unit` column names the unit of each mileage; the market's is assumed.
    """
    columns: dict[str, Any] = typed_columns(frame)

    def column(name: str) -> pd.Series:
        return pd.Series(columns[name], frame.index, copy=False)

    stated = {name for name, values in columns.items() if name in frame and not values.isna().all()}
    flags = [
        flags_in(column(name), name == "title") for name in ("title", "trim", "condition") if name in stated
    ]
    for name, (field, pattern) in _COUNTS.items():
        if field in stated and (counts := map_distinct(column(field), partial(_count, pattern))).count():
            columns[name] = (column(name).fillna(counts) if name in columns else counts).array
    for name, values in columns.items():
        if (kind := COLUMNS.get(name, TEXT)) == NUMBER:
            columns[name] = np.where(np.isfinite(values.to_numpy()), values.to_numpy(), np.nan)
        elif kind == TEXT and name in stated:
            columns[name] = map_distinct(column(name), _TIDIERS.get(name, _plain_detail)).array

    foreign = ~columns["currency"].isna() & (columns["currency"] != currency.upper())
    raised = {
        Flag.OTHER_CURRENCY: foreign & ~np.isnan(columns["price"]),
        Flag.DAMAGED: columns["condition"] == "damaged",
    }
    flags += [flag_where(pd.Series(rows, frame.index), flag) for flag, rows in raised.items() if rows.any()]
    columns["flags"] = join_flags(column("flags"), *flags).array
    columns["price"] = np.where(~foreign & (columns["price"] > 0), columns["price"], np.nan)
    columns["currency"] = pd.array([currency.upper()], dtype=TEXT).repeat(len(frame))
    if "unit" in frame:
        other: Unit = "mi" if unit == "km" else "km"
        converted = (columns["mileage"] * distance_factor(other, unit)).round()
        columns["mileage"] = np.where(frame["unit"] == other, converted, columns["mileage"])
    columns["month"] = _within(columns["month"], 1, 12)
    columns |= _engine(columns)
    order = [*COLUMNS, *sorted(set(columns) - set(COLUMNS))]
    return pd.DataFrame({name: columns[name] for name in order}, frame.index)


def _engine(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Engines are built just under a round size, so a size range gives its top; a power range, its middle."""
    sizes = {
        name: _within(columns[name], *possible)
        for field, possible in _POSSIBLE.items()
        for name in COLUMNS
        if name.startswith(field)
    }
    low, high = sizes["power_hp_low"], sizes["power_hp_high"]
    return sizes | {
        "engine_cc": _or(sizes["engine_cc"], _or(sizes["engine_cc_high"], sizes["engine_cc_low"])),
        "power_hp": _or(sizes["power_hp"], (_or(low, high) + _or(high, low)) / 2),
    }


def _within(values: np.ndarray, least: float, most: float) -> np.ndarray:
    return np.where((values >= least) & (values <= most), values, np.nan)


def _or(values: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), otherwise, values)


def _count(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(plain_words(text))
    return found[1] if found else None


def _plain(text: str) -> str | None:
    visible = text if text.isprintable() else _CONTROL.sub("", text)
    return " ".join(unicodedata.normalize("NFC", visible).split()) or None


def _plain_detail(text: str) -> str | None:
    plain = _plain(text)
    return None if plain is None or is_unknown(plain) else plain


def _masked(text: str) -> str | None:
    masked = mask_contacts(_plain(text) or "")
    return None if is_unknown(masked) else masked


def _url(text: str) -> str | None:
    url = _plain(text) or ""
    url = (_CONTACT_PARAMETER.sub("", url) if "=" in url else url).rstrip("?&")
    return url.replace(" ", "%20") if url.lower().startswith(("http://", "https://")) else None


def _word(field: str, text: str) -> str | None:
    plain = _plain_detail(text)
    if plain is None:
        return None
    word = read_word(field, plain)
    # A seller that is neither private nor a dealer may be somebody's name.
    if word or field in ("seller", "panel"):
        return word
    return words_for("other").find(plain) or _masked(plain.lower())


def _name(text: str) -> str | None:
    """'grandland_x' and 'GRANDLAND X' give 'Grandland X'. A name in mixed case is as its writer meant it."""
    name = _plain_detail(text.replace("_", " "))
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
    "flags": _plain,
    "url": _url,
    "currency": lambda text: _plain(text.upper()),
    "title": _masked,
    "trim": _masked,
    "location": _masked,
    "make": _make,
    "model": _name,
    "equipment": _equipment,
    **{
        field: partial(_word, field)
        for field in ("fuel", "gearbox", "body", "drive", "colour", "condition", "seller")
    },
    **dict.fromkeys(PANELS, partial(_word, "panel")),
}
