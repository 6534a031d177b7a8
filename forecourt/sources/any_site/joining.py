"""Joins what a page's cards, its embedded data and its JSON-LD say of each advert."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import multimode

from forecourt.listings.record import Listing
from forecourt.sources import urls
from forecourt.sources.advert_ids import card_id
from forecourt.sources.any_site.cells import Cell, Entry
from forecourt.sources.any_site.figures import figures_in
from forecourt.sources.any_site.judging import claims_of
from forecourt.sources.any_site.records import RecordList

# A shorter word of an address may equal an id by chance.
_ID_IN_ADDRESS = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z0-9]{5,}|\d{5,}")
_FEWEST_OWN_RECORDS = 2


def linked_entry(car: Listing) -> Entry:
    """Turn a JSON-LD car into an entry, so that its figures are judged with those of the cards."""
    stated = {"price": (car.price, car.currency), "mileage": (car.mileage, car.unit), "year": (car.year, "")}
    cells = [
        Cell(
            f"JSON-LD {name}",
            f"{value:.2f}".removesuffix(".00") + f" {sign or ''}".rstrip(),
            name,
            is_shown=False,
        )
        for name, (value, sign) in stated.items()
        if value is not None
    ]
    return Entry(car.url, car.id, cells, car)


def linked_entry_with_gaps_filled(car: Listing, page: Entry) -> Entry:
    """Return an entry for an advert's JSON-LD, with the page's cells for what that leaves out.

    A whole page has many other figures, so it may not compete with those that the JSON-LD states.
    """
    own = linked_entry(car)

    def is_about_the_rest(cell: Cell) -> bool:
        claims = claims_of([cell], {})
        return bool(cell.heading) or not any(claims[stated.label] for stated in own.cells)

    return replace(own, cells=[*own.cells, *filter(is_about_the_rest, page.cells)])


def with_data(
    cards: list[Entry], suggested: list[Entry], lists: Sequence[RecordList]
) -> tuple[list[Entry], RecordList | None]:
    """Join the cards to the embedded list that overlaps them most, and return the entries and that list.

    Records without a card are added at the end, since a script may have yet to draw them.
    """
    lists = [records for records in lists if records.entries]
    index, elsewhere = _Index(cards), _Index(suggested)

    def overlap(records: RecordList, of: _Index) -> int:
        return len({id(card) for entry in records.entries if (card := of.find(entry))})

    own = [
        records
        for records in lists
        if not records.is_suggested and overlap(records, index) >= overlap(records, elsewhere)
    ]
    main = max(
        own,
        key=lambda records: (
            overlap(records, index),
            len(records.entries),
            sum(len(entry.cells) for entry in records.entries),
        ),
        default=None,
    )
    if main is None:
        return cards, None
    shared = overlap(main, index)
    if not shared and len(main.entries) < max(len(cards) + 1, _FEWEST_OWN_RECORDS):
        return cards, None
    # With nothing in common, only one of the two is the search's list.
    entries = list(cards) if shared else []
    for entry in main.entries:
        if card := index.find(entry):
            card.url, card.id = card.url or entry.url, entry.id or card.id
            card.cells += entry.cells
        elif not elsewhere.find(entry):
            entries.append(entry)
    return entries, main


def with_linked(entries: list[Entry], suggested: list[Entry], linked: list[Entry]) -> list[Entry]:
    """Join each JSON-LD car to its entry, and add those that have none and are not suggestions."""
    index, elsewhere = _Index(entries), _Index(suggested)
    rest = []
    for entry in linked:
        if (own := index.find(entry)) and not own.linked:
            own.url, own.linked = own.url or entry.url, entry.linked
            own.cells = [*entry.cells, *own.cells]
        elif not elsewhere.find(entry):
            rest.append(entry)
    # With nothing in common, only one of the two is the search's list. Bare links never outweigh cards.
    if len(rest) == len(linked) and sum(bool(entry.cells) for entry in linked) >= len(entries):
        return linked
    # A car without an address that fits no card is most likely one of them, described another way.
    return entries + [entry for entry in rest if (entry.url and len(rest) < len(linked))]


def merged(entries: list[Entry]) -> list[Entry]:
    """Merge the entries of an advert that is shown twice, such as once for phones and once for desktops."""
    by_name: dict[object, Entry] = {}
    for entry in entries:
        name = (card_id(entry.url), urls.path_of(entry.url)) if entry.url else entry.id or tuple(entry.cells)
        first = by_name.setdefault(name, entry)
        if first is not entry and len(entry.cells) > len(first.cells):
            by_name[name] = replace(entry, linked=entry.linked or first.linked)
    return list(by_name.values())


class _Index:
    """Finds an advert by its address, by its id within an address, or by figures that only it has."""

    def __init__(self, entries: list[Entry]) -> None:
        names = [(name, entry) for entry in entries for name in set(_names(entry, widely=True))]
        times = Counter(name for name, _ in names)
        self._named = {name: entry for name, entry in names if times[name] == 1}

    def find(self, entry: Entry) -> Entry | None:
        if not self._named:
            return None
        names = [name for name in _names(entry, widely=False) if name in self._named]
        if named := next((name for name in names if isinstance(name, str)), None):
            return self._named[named]
        # Two different addresses are two adverts, however alike.
        fitting = [other for name in names if not ((other := self._named[name]).url and entry.url)]
        best = multimode(map(id, fitting))
        found = next((other for other in fitting if [id(other)] == best), None)
        return found if found and _shares_figures(entry, found) else None


def _names(entry: Entry, widely: bool) -> Iterator[str | float]:
    """Yield the keys by which an entry may be matched. `widely` adds the id-like parts of each."""
    if entry.url:
        yield card_id(entry.url).lower()
        # One copy of an address may carry tracking parameters that the other lacks.
        yield from [path] if re.search(r"\d{5}", path := urls.path_of(entry.url).lower()) else ()
        yield from _ID_IN_ADDRESS.findall(entry.url.lower()) if widely else ()
    if entry.id:
        yield entry.id.lower()
        yield from _ID_IN_ADDRESS.findall(entry.id.lower()) if widely else ()
    yield from _large_figures(entry)


def _large_figures(entry: Entry) -> set[float]:
    return {
        figure.value
        for cell in entry.cells
        if len(cell.text) < 80
        for figure in figures_in(cell.text)
        if figure.value >= 1_000
    }


def _shares_figures(one: Entry, other: Entry) -> bool:
    return len(_large_figures(one) & _large_figures(other)) >= min(2, len(_large_figures(one)))
