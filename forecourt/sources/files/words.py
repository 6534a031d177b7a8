"""Reads columns of words: answers, equipment, places and remarks. `normalise` unifies them afterwards."""

import re

import pandas as pd

from forecourt.listings.arrays import map_distinct
from forecourt.listings.contacts import mask_contacts
from forecourt.listings.currencies import read_currency
from forecourt.listings.dates import read_date
from forecourt.listings.flags import flag_where, flags_in, join_flags, read_flags
from forecourt.listings.names import plain_words
from forecourt.listings.plausibility import FLAG_REASONS
from forecourt.listings.record import EXTRA, PANELS, SEPARATOR, Flag
from forecourt.listings.units import distance_unit, units_in
from forecourt.listings.vocabulary import read_answer, read_word
from forecourt.sources.files.columns import Column, Parsed, parse_cells
from forecourt.sources.files.headers import file_words, header_words
from forecourt.sources.files.options import ImportOptions

# Longer items are an advert's prose.
_LONGEST_EQUIPMENT = 80
_MOST_STATES, _LONGEST_STATE = 12, 30
_POSTCODE = re.compile(r"\b(?:[A-Z]{1,2}-)?\d\d-?\d{2,4}\b|\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b")


def _one(column: Column, values: pd.Series, how: str = "") -> Parsed:
    return Parsed(values.to_frame(column.field), how)


def read_text(column: Column, options: ImportOptions) -> Parsed:
    return _one(column, column.cells)


def read_category(column: Column, options: ImportOptions) -> Parsed:
    """A number here is a neighbour's value or a private code, unless the column is in a site's codes."""
    field = str(column.field)
    has_junk = column.share(lambda text: text.isdigit() and not read_word(field, text)) > 0.01
    cells = map_distinct(column.cells, lambda text: None if _is_junk(field, text, has_junk) else text)
    if field == "fuel" and _nafta_is_petrol(cells, options):
        return _one(column, cells.str.replace("(?i)nafta", "petrol", regex=True), "'nafta' is petrol")
    return _one(column, cells)


def _nafta_is_petrol(fuels: pd.Series, options: ImportOptions) -> bool:
    """It is diesel in Czech and petrol on the River Plate, where cars are often priced in dollars."""
    words = set(map(plain_words, fuels.dropna().unique()))
    others = {read_word("fuel", word) for word in words if "nafta" not in word}
    is_only_petrol = options.currency == "USD" and "diesel" in others and "petrol" not in others
    return "nafta" in words and (options.currency in ("ARS", "UYU", "PYG") or is_only_petrol)


def _is_junk(field: str, text: str, has_junk: bool) -> bool:
    return not re.search(r"[^\W\d_]", text) and (has_junk or not read_word(field, text))


def read_yes_no(column: Column, options: ImportOptions) -> Parsed:
    return _one(column, map_distinct(column.cells, read_answer, "boolean"))


def read_flag_answer(column: Column, options: ImportOptions) -> Parsed:
    def is_yes(text: str) -> bool:
        answer = read_answer(text)
        return answer if answer is not None else text.lower() in ("x", column.field) or bool(read_date(text))

    said = map_distinct(column.cells, is_yes, "boolean").fillna(False)
    how = "'yes', 'x' or a date raises the flag"
    return Parsed(flag_where(said, Flag(str(column.field))).to_frame("flags"), how)


def read_remarks(column: Column, options: ImportOptions) -> Parsed:
    is_rate = map_distinct(column.cells, _is_not_for_sale, "boolean").fillna(False)
    flags = join_flags(flags_in(column.cells), flag_where(is_rate & is_state(column), Flag.INSTALMENT))
    if _is_named_a_state(column):
        flags = join_flags(flags, flag_where(_says_removed(column), Flag.TAKEN_DOWN))
    return Parsed(flags.to_frame("flags"), "read for flags such as 'sold', and not stored")


def read_condition(column: Column, options: ImportOptions) -> Parsed:
    """Some languages have one word for the car's condition and the advert's state, and so one column."""
    removed = _says_removed(column)
    values = {"condition": column.cells.mask(removed), "flags": flag_where(removed, Flag.TAKEN_DOWN)}
    return Parsed(pd.DataFrame(values), f"{removed.sum():,} adverts are removed" if removed.any() else "")


def _is_named_a_state(column: Column) -> bool:
    return "name" in file_words("advert_state").find_all(header_words(column.header.name))


def _says_removed(column: Column) -> pd.Series:
    def is_removed(text: str) -> bool:
        return len(text) <= _LONGEST_STATE and "removed" in file_words("advert_state").find_all(text)

    return map_distinct(column.cells, is_removed, "boolean").fillna(False).astype(bool)


def papers_flags(column: Column) -> pd.Series:
    """The flags of a column of a few values, of whatever name, that says 'salvage' or 'parts only'."""
    # A warranty may cover parts only.
    has_few = column.cells.nunique() <= 2 * _MOST_STATES and not re.search(
        "(?i)warrant|garant", column.header.name
    )
    return map_distinct(column.cells.where(pd.Series(has_few, column.cells.index)), file_words("papers").find)


def is_state(column: Column) -> bool:
    """Whether a column, of whatever name, has a few short values that say if and how each car is on offer."""
    states = column.cells.dropna().unique()
    if len(states) > _MOST_STATES or any(len(state) > _LONGEST_STATE for state in states):
        return False
    # "Lease" and "rental" also tell of a car's past, and of how it can be paid for.
    is_offer = any(map(_is_not_for_sale, states)) and any(map(_is_for_sale, states))
    is_sold = any(Flag.SOLD in read_flags(state) for state in states)
    return is_offer or is_sold or (_is_named_a_state(column) and bool(_says_removed(column).any()))


def _is_not_for_sale(text: str) -> bool:
    return "not_for_sale" in file_words("cells").find_all(text)


def _is_for_sale(text: str) -> bool:
    return "for_sale" in file_words("cells").find_all(text)


def read_exclusions(column: Column, options: ImportOptions) -> Parsed:
    flags = {reason: flag.value for flag, reason in FLAG_REASONS.items()}
    return Parsed(
        map_distinct(column.cells, flags.get).to_frame("flags"), "read for flags, and judged afresh"
    )


def read_currencies(column: Column, options: ImportOptions) -> Parsed:
    return _one(
        column, map_distinct(column.cells, lambda text: read_currency(text, options.currency) or text)
    )


def read_unit(column: Column, options: ImportOptions) -> Parsed:
    return _one(column, map_distinct(column.cells, lambda text: distance_unit(units_in(text))))


def read_equipment(column: Column, options: ImportOptions) -> Parsed:
    marks = (mark for mark in (SEPARATOR, ";") if column.cells.str.contains(mark, regex=False).any())
    separator = next(marks, ",")
    items = column.cells.str.split(separator, regex=False).explode().astype("str")
    kept = {item: _equipment_item(item) for item in items.dropna().unique().tolist()}
    return _one(
        column,
        map_distinct(
            column.cells,
            lambda text: SEPARATOR.join(filter(None, map(kept.get, text.split(separator)))) or None,
        ),
    )


def _equipment_item(item: str) -> str | None:
    item = item.strip(" \t\r\n[]'\"")
    is_furniture = item.isdigit() or "not_equipment" in file_words("cells").find_all(item)
    return None if is_furniture or len(item) > _LONGEST_EQUIPMENT or mask_contacts(item) != item else item


def read_location(column: Column, options: ImportOptions) -> Parsed:
    return _one(column, map_distinct(column.cells, _town))


def _town(text: str) -> str | None:
    """A place with a number in it may be an address, of which only the town is kept."""
    if not re.search(r"\d", text):
        return text
    parts = (_POSTCODE.sub("", part).replace("()", "").strip(" -") for part in reversed(text.split(",")))
    return next((part for part in parts if part and not re.search(r"\d", part)), None)


def read_paintwork(column: Column, options: ImportOptions) -> Parsed:
    """Turkish summaries: 'Tamamı orjinal' (all original) or '1 değişen, 2 boyalı' (1 changed, 2 painted)."""

    def read(text: str) -> dict[str, object]:
        counts = {
            read_word("panel", words): count
            for count, words in re.findall(r"\b(\d+) (\D+)", plain_words(text))
        }
        if plain_words(text).startswith("tamami"):
            counts = {read_word("panel", text): str(len(PANELS))}
        if not set(counts) - {None}:
            return {}
        return {
            f"{EXTRA}{state}_panels": counts.get(state, "0")
            for state in ("changed", "painted", "local_paint")
        }

    return Parsed(parse_cells(column.cells, read), "counts of changed, painted and locally painted panels")
