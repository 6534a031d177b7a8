"""An advert's headline, and its make, model and trim."""

import re

from forecourt.listings.names import name_key
from forecourt.listings.vocabulary import read_make, split_make, split_model
from forecourt.sources.any_site.cells import Cell
from forecourt.sources.any_site.claims import has_words
from forecourt.sources.any_site.figures import Kind, figures_in
from forecourt.sources.any_site.titles import (
    LONGEST_TITLE,
    NO_HEADLINE,
    Names,
    make_in,
    names_in,
    names_in_address,
    names_without_make,
    split_names,
    starts_with_make,
)
from forecourt.sources.any_site.words import field_named, meanings

# How many lines may follow a headline's first.
_MORE_LINES = 2
_ENGINE_FIRST = re.compile(r"\d[.,]\d ?[^\W\d]+ \S")
# "Mazda 3" and "MG ZS" are the names of models.
_SHORT_MODEL = 2


def find_headline(cells: list[Cell]) -> tuple[str, str] | None:
    """Its text and place. One that names a make comes first, although a dealer's name may have one too."""
    possible = [at for at, cell in enumerate(cells) if _may_be_headline(cell)]

    def merit(at: int) -> tuple[bool, ...]:
        cell = cells[at]
        return (
            make_in(cell.text) is not None,
            _is_set_as_headline(cell),
            cell.is_shown,
            starts_with_make(cell.text),
        )

    at = max(possible, key=merit, default=None)
    if at is None or not any(merit(at)[:2]):
        return None
    first, parts = cells[at], [cells[at].text]
    for cell in cells[at + 1 : at + 1 + _MORE_LINES] if first.is_shown else ():
        named = make_in(" ".join(parts))
        goes_on = (named and _lacks(named[1], cell)) or (first.heading and cell.heading == first.heading)
        has_figure = any(figure.kind in (Kind.MONEY, Kind.DISTANCE) for figure in figures_in(cell.text))
        if not (goes_on and cell.is_shown) or has_figure or cell.text in parts:
            break
        parts.append(cell.text)
    return " ".join(parts)[:LONGEST_TITLE], first.place


def _lacks(after_make: str, following: Cell) -> bool:
    """Whether the next line is the headline's model or, by its engine or its class, its trim."""
    is_trim = _ENGINE_FIRST.match(following.text) or "trim" in meanings("part", following.names)
    return not after_make or bool(is_trim and not split_model(after_make)[1])


def _may_be_headline(cell: Cell) -> bool:
    is_other_field = field_named(cell.label) in ("body", "colour", "location", "seller") and not cell.heading
    is_only_make = not cell.is_shown and read_make(cell.text)
    is_sellers = "seller" in meanings("part", cell.names)
    is_brief = len(cell.text) <= LONGEST_TITLE or make_in(cell.text)
    is_other = is_other_field or is_only_make or is_sellers or NO_HEADLINE.search(cell.text)
    return bool(is_brief) and has_words(cell.text) and not is_other


def _is_set_as_headline(cell: Cell) -> bool:
    return bool(cell.heading) or field_named(cell.label) == "title" or cell.label == "name"


def complete_names(stated: Names, headline: str, url: str) -> Names:
    """What labels and keys leave out is cut from the headline, or else from the address."""
    make, model, trim = stated
    # A label may head more than its word says: "Make: Ford Focus", "Model: Ford Focus 1.6 Zetec".
    if model and (whole := _whole_name(model)):
        return whole
    in_make = _whole_name(make) if make else None
    cut = in_make or names_in(headline) or names_in_address(url) or names_without_make(headline)
    make = cut[0] if in_make else make
    if make and cut[0] not in (None, make, read_make(make)):
        return stated
    if model and cut[1]:
        rest = _after_model(model, f"{cut[1]} {cut[2] or ''}")
        if rest is not None:
            return make or cut[0], model, _joined(rest, trim)
        model = None if _is_order_code(model, headline) else model
    return make or cut[0], model or cut[1], trim or cut[2]


def _joined(after_model: str, trim: str | None) -> str | None:
    """A word or two may belong to the model, as Sport does to Bronco Sport."""
    if not trim or name_key(trim) in name_key(after_model):
        return after_model or None
    return (
        f"{after_model} {trim}"
        if len(after_model.split()) <= 2 and name_key(after_model) not in name_key(trim)
        else trim
    )


def _whole_name(text: str) -> Names | None:
    make, rest = split_make(text)
    return split_names(make, rest) if make and len(rest) > _SHORT_MODEL else None


def _after_model(model: str, words: str) -> str | None:
    rest = words.split()
    ends = (end for end in range(1, len(rest) + 1) if name_key(" ".join(rest[:end])) == name_key(model))
    return next((" ".join(rest[end:]) for end in ends), None)


def _is_order_code(model: str, headline: str) -> bool:
    """Dealers' systems keep the maker's code, such as U9M, under the name of model."""
    return " " not in model and any(map(str.isdigit, model)) and name_key(model) not in name_key(headline)
