"""Reads an advert's name and lesser facts, such as fuel and power, by their labels or their words."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from forecourt.listings import units
from forecourt.listings.flags import is_sold_badge, read_flags
from forecourt.listings.record import Flag
from forecourt.listings.titles import LONGEST_TITLE
from forecourt.listings.vocabulary import is_unknown, read_word
from forecourt.sources.any_site.cells import Cell, Entry
from forecourt.sources.any_site.claims import has_words
from forecourt.sources.any_site.figures import Kind, figures_in
from forecourt.sources.any_site.names import find_headline, name_on_page
from forecourt.sources.any_site.words import field_named, meanings
from forecourt.sources.files.words import says_only
from forecourt.sources.layout import DETAILS, WORDS
from forecourt.sources.values import number

_NAMES = ("make", "model", "trim")
# Towns are named like colours, and "New" may be said of the advert, so other words need a label.
_UNLABELLED = ("fuel", "gearbox", "body", "drive")
_WORDS_OF_AN_ITEM = 4
_ITEM_END = re.compile(r"[|•·;,](?!\d)| [-–] ")
_LONGEST_ITEMS, _LONGEST_WORD = 150, 40
# Everyday words that mean a fuel or a drive only under such a label.
_EVERYDAY = re.compile(r"(?i)premium|super|regular|total|avant|front|rear")
_FACTS_KEY = re.compile(r"(?i)attrib|spec|detail|tags|param|fact|engine|subtitle")
# A site's own code or slug.
_CODE = re.compile(r"_|[a-z]-[a-z0-9]+-")
# Only in capitals, and with nothing after it, is KM horsepower.
_DISTANCE = re.compile(r"[kK]m\w*|KM(?= ?/)")
# A street address must never be stored, so only a key for a town gives the location.
_TOWN_KEY = re.compile(r"(?i)city|town|locality|municipal")
_DAMAGE = (Flag.DAMAGED, Flag.FOR_PARTS)

# For each field, its value and the place that gave it.
Found = dict[str, tuple[Any, str]]


def read_details(entry: Entry, chosen: Mapping[str, str]) -> Found:
    """Read every field but price, mileage and year.

    The user's `chosen` columns come first, then labelled cells, then words that speak for themselves.
    """
    free = [cell for cell in entry.cells if cell.place not in chosen]
    found: Found = {}

    def keep(field: str, value: Any, place: str) -> None:
        if value is not None:
            found.setdefault(field, (value, place))

    for cell in entry.cells:
        if (field := chosen.get(cell.place, "")) in DETAILS:
            keep(field, _value(field, cell), cell.place)
    if headline := found.get("title") or find_headline(free):
        found["title"] = headline
    for cell in free:
        if (field := _labelled_as(cell)) and not (field in WORDS and _is_code(field, cell.text)):
            keep(field, _value(field, cell), cell.place)
    title, place = headline or ("", "address")
    for cell in (cell for cell in free if cell.text not in title):
        for column, field, value in unlabelled_facts(cell):
            if chosen.get(column, field) == field:
                keep(field, value, column)
    make, model, trim = (found.get(field, (None, place)) for field in _NAMES)
    names = name_on_page(make[0], model[0], trim[0], title, entry.url or "")
    for field, name, stated in zip(_NAMES, names, (make, model, trim), strict=True):
        found.pop(field, None)
        keep(field, name, stated[1] if name == stated[0] else place)
    return found


def unlabelled_facts(cell: Cell) -> list[tuple[str, str, Any]]:
    """Return (column, field, value) for each fact in a line such as 'Diesel | Manual | 150 hp'.

    The items of one line share a place, so the column's name includes the field.
    """
    facts = _facts_in(cell.text) if _may_hold_facts(cell) else ()
    return [(f"{cell.place} ({field})", field, value) for field, value in facts if value is not None]


def flags_of(entries: Sequence[Entry]) -> list[tuple[Flag, ...]]:
    """Return each advert's flags, from its badges and from the seller's own words on damage."""
    lines = [
        {cell.text for cell in entry.cells if cell.is_shown or field_named(cell.label) == "remarks"}
        for entry in entries
    ]
    # A sentence that most adverts share is the site's own.
    times = Counter(line for own in lines for line in own if len(line) > _LONGEST_WORD)
    shared = {line for line, count in times.items() if count > max(len(entries) / 2, 1)}
    return [tuple(sorted({flag for line in own - shared for flag in _flags_in_line(line)})) for own in lines]


@lru_cache(maxsize=16_384)
def _flags_in_line(line: str) -> tuple[Flag, ...]:
    if is_sold_badge(line):
        return (Flag.SOLD,)
    believed = (*_DAMAGE, Flag.WANTED) if len(line) <= _LONGEST_WORD else _DAMAGE
    return tuple(flag for flag in read_flags(line) if flag in believed)


def _labelled_as(cell: Cell) -> str:
    field = field_named(cell.label)
    if field == "location":
        return field if not cell.is_shown and _TOWN_KEY.search(cell.label) else ""
    is_sellers = not cell.is_shown and field != "seller" and "seller" in meanings("part", cell.names)
    return field if field and field in DETAILS and field != "title" and not is_sellers else ""


def _is_code(field: str, written: str) -> bool:
    """Whether the value is unusable: one character, which is a site's own code, or no known word."""
    return len(written) == 1 or len(written) > _LONGEST_WORD or not read_word(field, written)


def _value(field: str, cell: Cell) -> Any:
    written = cell.text
    if field == "power_hp":
        in_key = " ".join(units.units_in(cell.place) & {"hp", "kw"})
        return units.horsepower(
            units.engine_measures(written) or units.engine_measures(f"{written} {in_key}")
        )
    if field == "engine_cc":
        return units.in_cc(number(written)) or None
    # A model may be a number, such as 320 or 5008.
    is_number = written.isdecimal() and (
        field != "model" or len(written) > 4 or cell.place.lower().endswith("id")
    )
    is_slug = field == "trim" and _CODE.search(written)
    return None if is_number or is_slug or len(written) > LONGEST_TITLE or is_unknown(written) else written


def _may_hold_facts(cell: Cell) -> bool:
    if len(cell.text) > _LONGEST_ITEMS or "seller" in meanings("part", cell.names):
        return False
    return cell.is_shown or (bool(_FACTS_KEY.search(cell.place)) and not _CODE.search(cell.text))


@lru_cache(maxsize=16_384)
def _facts_in(line: str) -> tuple[tuple[str, Any], ...]:
    items = (item for item in map(str.strip, _ITEM_END.split(line)) if len(item) > 1)
    return tuple(fact for item in items for fact in _item_facts(item))


def _item_facts(item: str) -> Iterator[tuple[str, Any]]:
    label, colon, rest = item.partition(":")
    if colon and (field := field_named(label) or "") in WORDS and not _is_code(field, rest.strip()):
        yield field, rest.strip()
        return
    if any(figure.kind is not Kind.BARE and not figure.is_horsepower for figure in figures_in(item)):
        return
    words = sum(map(has_words, item.split()))
    for field in _UNLABELLED:
        if 0 < words <= _WORDS_OF_AN_ITEM and says_only(field, item) and not _EVERYDAY.fullmatch(item):
            yield field, item
    if words <= _WORDS_OF_AN_ITEM and (measures := units.engine_measures(_DISTANCE.sub("", item))):
        yield "power_hp", units.horsepower(measures)
        yield "engine_cc", measures.get("cc")
