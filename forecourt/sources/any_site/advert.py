"""What one advert's own page says of its car, apart from the similar cars and the loans shown with it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from forecourt.listings.titles import make_in
from forecourt.sources.advert_ids import card_id
from forecourt.sources.any_site.cards import Card
from forecourt.sources.any_site.cells import CardReader, Cell
from forecourt.sources.any_site.figures import Kind, figures_in
from forecourt.sources.any_site.outline import Box, Line, Outline
from forecourt.sources.any_site.records import RecordList
from forecourt.sources.any_site.words import field_named, fields_hinted, meanings

# Lines around the headline in which the price and the key facts stand. Further off, a fact needs a label.
_BEFORE, _AFTER = 12, 45
_MOST_LINES = 3_000
_LONGEST_FACT = 60
_NOT_THE_ADVERT = ("nav", "footer", "form")


def headline(outline: Outline, cards: list[Card]) -> int | None:
    """Return the index of the line that names the page's own car.

    That is its main heading or, without one, the first line outside the cards that names a make and a model.
    """
    in_cards = {at for card in cards for at in range(card.start, card.end)}
    free = [at for at, line in enumerate(outline.lines) if line.text and at not in in_cards]
    named = [at for at in free if outline.count("make", at, at + 1)]

    def headings(places: list[int], tag: str) -> Iterator[int]:
        return (at for at in places if any(box.tag == tag for box in outline.lines[at].box.lineage()[:3]))

    plain = (at for at in named if _names_model(outline.lines[at]))
    return next(chain(headings(named, "h1"), headings(free, "h1"), headings(named, "h2"), plain), None)


def _names_model(line: Line) -> bool:
    return bool((found := make_in(line.text)) and found.after) and not any(
        box.tag in (*_NOT_THE_ADVERT, "a") for box in line.box.lineage()
    )


def says_gone(outline: Outline, title: int) -> bool:
    """Whether a visible notice near the headline says that the advert is no longer on offer."""
    near = outline.lines[max(title - _AFTER, 0) : title + _BEFORE]
    return any(
        "gone" in meanings("notice", line.text)
        and not any(box.is_hidden or "unseen" in meanings("part", box.classes) for box in line.box.lineage())
        for line in near
    )


def advert_cells(outline: Outline, title: int, others: list[Card]) -> list[Cell]:
    """Return the advert's cells: the headline, the lines near it, and labelled lines further off."""
    page, heading = outline.boxes[0], outline.lines[title].box
    elsewhere = {at for card in others for at in range(card.start, card.end)}

    def own(start: int, end: int) -> list[Cell]:
        places = (at for at in range(max(start, 0), end) if at not in elsewhere)
        lines = [outline.lines[at] for at in places if not _is_furniture(outline.lines[at].box, heading)]
        return [replace(cell, heading=0) for cell in CardReader(outline).cells(lines, page)]

    last = min(title + _MOST_LINES, len(outline.lines))
    # Plain text has no cards by which to tell where the similar cars start.
    notices = (
        at for at in range(title + 1, last) if heading is page and introduces_suggestions(outline.lines[at])
    )
    after = own(title, next(notices, last))
    if not after:
        return []
    near, far = [*after[1:_AFTER], *own(title - _BEFORE, title)], after[_AFTER:]
    if any(map(_is_amount, near)):
        far = [cell for cell in far if _is_labelled(cell) and not _is_amount(cell)]
    else:
        # A side column with the price comes late in the markup.
        far = [cell for cell in far if _is_labelled(cell) or "price" in fields_hinted(cell.names)]
    return [replace(after[0], heading=1, label="", names=""), *near, *far]


def introduces_suggestions(line: Line) -> bool:
    return len(line.text) <= _LONGEST_FACT and "suggested" in meanings("notice", line.text)


def _is_amount(cell: Cell) -> bool:
    return len(cell.text) <= _LONGEST_FACT and any(
        figure.kind is Kind.MONEY for figure in figures_in(cell.text)
    )


def _is_furniture(box: Box, title: Box) -> bool:
    """Whether the box is in a menu, a footer or a form that does not also hold the headline."""
    return any(part.tag in _NOT_THE_ADVERT and not part.holds(title) for part in box.lineage())


def _is_labelled(cell: Cell) -> bool:
    return bool(field_named(cell.label) or (":" in cell.text and field_named(cell.text.partition(":")[0])))


def own_record(lists: list[RecordList], address: str) -> list[Cell]:
    """Return the cells of the embedded record that describes the advert at this address."""
    own = [
        entry
        for records in lists
        for entry in records.entries
        if address
        and ((entry.url and card_id(entry.url) == card_id(address)) or entry.id == card_id(address))
    ]
    # The innermost, since the records around it also hold other cars.
    return min(
        (entry.cells for entry in own),
        key=lambda cells: sum(cell.place.count(".") for cell in cells) / max(len(cells), 1),
        default=[],
    )
