"""The places that a page's adverts have in common, as columns that a user can check and correct."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from forecourt.listings.contacts import without_contacts
from forecourt.listings.record import Listing
from forecourt.sources.any_site.cells import Cell, Entry
from forecourt.sources.any_site.claims import columns_in
from forecourt.sources.any_site.details import unlabelled_facts
from forecourt.sources.any_site.figures import Figure
from forecourt.sources.any_site.words import field_named, fields_hinted, meanings
from forecourt.sources.layout import CHOICES, INCLUDE, SET_ASIDE, Layout
from forecourt.sources.page import PageColumn, Reading
from forecourt.sources.privacy import storable

_EXAMPLES, _LONGEST_EXAMPLE = 3, 60
_MOST_COLUMNS = 40
# An unused figure is offered if this share of the adverts show it.
_COMMON_SHARE = 0.25
# A page needs this many adverts before a missing figure shows that the site has changed. A few new cars may
# well lack a mileage.
_MIN_ADVERTS_FOR_CHANGE = {"price": 3, "mileage": 10, "year": 10}


def page_columns(
    entries: Sequence[Entry], used: Mapping[str, str], chosen: Collection[str]
) -> tuple[PageColumn, ...]:
    """Return the columns to show the user, with examples.

    `used` maps each column that gave a field to that field. Those and the `chosen` ones come first.
    """
    named = {*used, *chosen}
    examples = defaultdict(list)
    for entry in entries:
        found: dict[str, str] = {}
        for cell in entry.cells:
            figures = (
                column for column, figure in columns_in(cell) if column in named or _may_matter(cell, figure)
            )
            words = (cell.place, *(column for column, _, _ in unlabelled_facts(cell)))
            for column in (*filter(named.__contains__, words), *figures):
                found.setdefault(column, cell.text)
        for column, written in found.items():
            examples[column].append(written)
    shown = [
        name
        for name, found in examples.items()
        if name in named or len(found) >= _COMMON_SHARE * len(entries)
    ]
    shown.sort(
        key=lambda name: (name not in named, CHOICES.index(used.get(name, "ignore")), -len(examples[name]))
    )
    return tuple(
        PageColumn(name, used.get(name), _examples(examples[name])) for name in shown[:_MOST_COLUMNS]
    )


def with_set_aside(reading: Reading, suggested: Sequence[Listing]) -> Reading:
    """Add the "set aside" column, which shows the cars left out and lets the user include them."""
    set_aside = tuple(map(storable, (*suggested, *reading.set_aside)))
    is_included = reading.layout.includes_all
    if not set_aside and SET_ASIDE not in reading.layout.chosen:
        return reading
    titles = _examples([listing.title for listing in set_aside if listing.title])
    column = PageColumn(SET_ASIDE, INCLUDE if is_included else None, titles)
    return replace(reading, columns=(*reading.columns, column), set_aside=set_aside)


def _may_matter(cell: Cell, figure: Figure) -> bool:
    """Whether an unused figure could be a fact about the car, and so is worth offering as a column."""
    is_figure = figure.sign or figure.value >= 1_000 or (cell.is_shown and cell.label)
    is_other = "seller" in meanings("part", cell.names) or (
        not cell.is_shown and field_named(cell.label) is None and not fields_hinted(cell.place)
    )
    return bool(is_figure) and len(cell.text) <= _LONGEST_EXAMPLE and not is_other


def _examples(examples: list[str]) -> tuple[str, ...]:
    return tuple(
        without_contacts(written)[:_LONGEST_EXAMPLE] for written in list(dict.fromkeys(examples))[:_EXAMPLES]
    )


def moved_figures(entries: Sequence[Entry], known: Layout) -> tuple[str, ...]:
    """Return the fields that no advert has in the columns where earlier pages had them."""
    checked = [
        field
        for field, fewest in _MIN_ADVERTS_FOR_CHANGE.items()
        if len(entries) >= fewest and known.columns.get(field)
    ]
    cells = (cell for entry in entries for cell in entry.cells if checked)
    present = {column for cell in cells for column, _ in columns_in(cell)}
    return tuple(field for field in checked if present.isdisjoint(known.columns[field]))
