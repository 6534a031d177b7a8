"""What a page says of one advert: values, each with its place and the words beside it."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby

from forecourt.listings.record import Listing
from forecourt.listings.vocabulary import is_rate
from forecourt.sources.any_site.cards import Card
from forecourt.sources.any_site.figures import Kind, figures_in
from forecourt.sources.any_site.outline import HEADINGS, Box, Line, Outline, shared_box
from forecourt.sources.any_site.words import field_named, meanings
from forecourt.sources.values import text

_LONGEST_LABEL = 45
# How many boxes, from a line outwards, name its place.
_PLACE_DEPTH = 2
# A box of more lines is not about one figure.
_LINES_OF_A_FIGURE = 4
_ASIDE = re.compile(r"[(（]\D{1,20}[)）]")
_STRUCK = re.compile(r"line-through")
# Style tools add a hash to a class, and a new one with each release of the site.
_HASH = re.compile(r"(?:__|--|-|_)(?=[\w-]*(?:\d|[A-Z]{2}))[\w-]{4,8}$")
_PLAIN_CLASS = re.compile(r"[a-zA-Z][a-z_-]+(?:[A-Z]{1,3}[a-z_-]+)*")
# The attributes whose values may say what an element holds.
_NAMING = ("class", "id", "itemprop", "data-testid", "data-test", "data-qa", "data-cy", "data-parameter")
_SUFFIX = re.compile(r"(?:/|\+|per\b|pro\b|par\b|al? |im |p[./ ]?c?[mw]\b|mtl\b|away\b)", re.I)
_IDS = ("data-id", "data-guid", "data-adid", "data-ad-id", "data-listing-id", "data-vehicle-id", "id")
_LONG_NUMBER = re.compile(r"\d{5}|[0-9a-f]{8}-")
_DATA_FIELDS = {"price", "year", "mileage", "make", "model", "trim", "fuel", "gearbox", "body", "currency"}


@dataclass(frozen=True, slots=True)
class Cell:
    """One line of a card, or one value in the page's data."""

    # The same for this value on every advert of the list: a path of boxes, or of keys.
    place: str
    text: str
    # The label is its key, or the words shown before it. The suffix is the words shown after it.
    label: str = ""
    suffix: str = ""
    # The class names around it, or the keys above it.
    names: str = ""
    # False for a value that is only in the page's data.
    is_shown: bool = True
    is_struck: bool = False
    # The number of the heading's box that it stands in, or 0.
    heading: int = 0


@dataclass
class Entry:
    """All that a page says about one advert."""

    url: str | None = None
    # The site's own id for the advert, where its data gives one.
    id: str | None = None
    cells: list[Cell] = field(default_factory=list)
    # The car as the page's JSON-LD describes it.
    linked: Listing | None = None


class CardReader:
    """Reads the cells of one page's cards."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._headers: dict[Box, dict[int, str]] = {}

    def entry(self, card: Card) -> Entry:
        cells = self.cells(self._outline.lines[card.start : card.end], card.box)
        named = (box.attributes.get(name) for box in self._outline.within(card.box)[:3] for name in _IDS)
        own_id = next((text(name) for name in named if name and _LONG_NUMBER.search(name)), None)
        return Entry(card.url, own_id, [*cells, *self._attributes(card)])

    def cells(self, lines: list[Line], card: Box) -> list[Cell]:
        # A gallery repeats its buttons for each picture.
        shown = [
            next(same)
            for _, same in groupby((line for line in lines if _is_shown(line, card)), key=_repeat_key)
        ]
        shown = _with_asides_joined(shown)
        return _told_apart([self._cell(shown, at, card) for at in range(len(shown))])

    def _cell(self, lines: list[Line], at: int, card: Box) -> Cell:
        line = lines[at]
        boxes = [box for box in line.box.lineage() if box.depth >= card.depth] or [line.box]
        own = [box for box in boxes if box is line.box or self._is_of_one_figure(box)]
        label = _label(lines, at) or self._header(boxes)
        place = " > ".join(_box_name(box) for box in reversed(boxes[:_PLACE_DEPTH]))
        said = field_named(label) or next(iter(meanings("amount", label)), None)
        return Cell(
            f"{place} after {said}" if said else place,
            line.text,
            label,
            _suffix(lines, at),
            " ".join(filter(None, (box.attributes.get(name) for box in own for name in _NAMING)))[:300],
            is_struck=any(map(_is_struck, own)),
            heading=next((box.number for box in boxes if box.tag in HEADINGS or _is_title(box, line)), 0),
        )

    def _is_of_one_figure(self, box: Box) -> bool:
        figures = sum(self._outline.count(sign, box.start, box.end) for sign in ("price", "mileage", "year"))
        return box.end - box.start <= _LINES_OF_A_FIGURE and figures <= 1

    def _header(self, boxes: list[Box]) -> str:
        """The heading of a line's column, where the cards are the rows of a table."""
        cell = next((box for box in reversed(boxes) if box.tag == "td"), None)
        table = cell and next((box for box in cell.lineage() if box.tag == "table"), None)
        if cell is None or table is None or table.depth >= boxes[-1].depth:
            return ""
        if table not in self._headers:
            row = next(box for box in self._outline.within(table) if box.tag == "tr")
            self._headers[table] = {
                box.column: " ".join(line.text for line in self._outline.lines[box.start : box.end])
                for box in self._outline.within(row)
                if box.parent is row
            }
        return self._headers[table].get(cell.column, "")[:_LONGEST_LABEL]

    def _attributes(self, card: Card) -> list[Cell]:
        """Return cells for microdata, for `data-` attributes that name a field, and for captions."""
        cells: dict[str, Cell] = {}
        for box in self._outline.within(card.box) if card.box.parent else ():
            for name, value in box.attributes.items():
                key = box.attributes.get("itemprop") if name == "content" else _data_key(name)
                if key and (written := text(value)) and field_named(key) in _DATA_FIELDS:
                    cells.setdefault(key, Cell(f"[{key}]", written, key, is_shown=False))
                elif name in ("alt", "title") and box.tag in ("img", "a") and (written := text(value)):
                    cells.setdefault(written, Cell(f"[{name}]", written, is_shown=False))
        return list(cells.values())


@lru_cache(maxsize=1_024)
def _data_key(attribute: str) -> str | None:
    return (
        re.sub(r"^data-(?:(?:listing|ad|item)-)?", "", attribute) if attribute.startswith("data-") else None
    )


def _is_shown(line: Line, card: Box) -> bool:
    box: Box | None = line.box
    while box and box.depth > card.depth:
        if box.is_hidden:
            return False
        box = box.parent
    return bool(line.text)


def _with_asides_joined(lines: list[Line]) -> list[Line]:
    """Join a line in brackets to the label before it: 'Total price' and '(with tax)' are one label."""
    joined: list[Line] = []
    for line in lines:
        if joined and _ASIDE.fullmatch(line.text) and not figures_in(joined[-1].text):
            joined[-1] = replace(joined[-1], text=f"{joined[-1].text} {line.text}")
        else:
            joined.append(line)
    return joined


def _told_apart(cells: list[Cell]) -> list[Cell]:
    """Number the cells that share a place and a kind of figure, as '2 of 3', so that each has a column."""
    keys: list[tuple[str, object]] = [
        (cell.place, next((f.kind for f in figures_in(cell.text) if f.kind is not Kind.BARE), None))
        for cell in cells
    ]
    times, seen = Counter(keys), Counter[object]()

    def numbered(cell: Cell, key: tuple[str, object]) -> Cell:
        seen[key] += 1
        return (
            replace(cell, place=f"{cell.place}, {seen[key]} of {times[key]}")
            if key[1] and times[key] > 1
            else cell
        )

    return list(map(numbered, cells, keys))


def _repeat_key(line: Line) -> object:
    return (line.text, line.box.classes) if not figures_in(line.text) else id(line)


def _is_title(box: Box, line: Line) -> bool:
    is_near = box is line.box or (box is line.box.parent and box.end - box.start <= 2)
    return is_near and "title" in meanings("part", box.classes)


def _is_struck(box: Box) -> bool:
    style = f"{box.attributes.get('style') or ''} {box.classes}"
    return box.tag in ("s", "del", "strike") or bool(_STRUCK.search(style))


def _box_name(box: Box) -> str:
    return f"td {box.column + 1}" if box.tag == "td" and box.column else _name(box.tag, box.classes)


@lru_cache(maxsize=4_096)
def _name(tag: str, classes: str) -> str:
    plain = [
        name for name in (_HASH.sub("", name) for name in classes.split()[:6]) if _PLAIN_CLASS.fullmatch(name)
    ]
    return f"{tag}.{max(plain, key=len)[:60]}" if plain else tag


def _is_words(line: Line) -> bool:
    """Whether it can be a label. '1. registration' is one, although it has a number."""
    return len(line.text) <= _LONGEST_LABEL and all(
        figure.value < 40 and not figure.sign for figure in figures_in(line.text)
    )


def _depth_shared(lines: list[Line], first: int) -> int:
    """Return the depth of the innermost box that holds line `first` and the next, or -1 at either end.

    The deeper that box, the more closely the two lines belong together.
    """
    is_inside = first >= 0 and first + 1 < len(lines)
    return shared_box(lines[first].box, lines[first + 1].box).depth if is_inside else -1


def _label(lines: list[Line], at: int) -> str:
    """Return the line before this one if it is this line's label, and not the previous line's suffix."""
    if not at or not _is_words(before := lines[at - 1]):
        return ""
    ahead, behind = _depth_shared(lines, at - 1), _depth_shared(lines, at - 2)
    is_ours = ahead > behind or (ahead == behind and not _SUFFIX.match(before.text))
    # A label heads its value, and not a whole group that the value starts.
    return (
        before.text if is_ours and (ahead >= _depth_shared(lines, at) or _is_last_of_few(lines, at)) else ""
    )


def _is_last_of_few(lines: list[Line], at: int) -> bool:
    group = shared_box(lines[at].box, lines[at + 1].box)
    return group.end - group.start <= _LINES_OF_A_FIGURE


def _suffix(lines: list[Line], at: int) -> str:
    """Return the line after this one if it belongs to it, as 'per month' does to '€199'."""
    if at + 1 == len(lines) or not _is_words(after := lines[at + 1]):
        return ""
    behind, ahead = _depth_shared(lines, at), _depth_shared(lines, at + 1)
    if behind == ahead and not _SUFFIX.match(after.text):
        # Words that are equally close to two figures belong to the one after them.
        leads = at + 2 < len(lines) and not _is_words(lines[at + 2])
        return after.text if is_rate(after.text) and not leads else ""
    return after.text if behind >= ahead and behind >= _depth_shared(lines, at - 1) - 1 else ""
